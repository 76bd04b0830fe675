defaults: [_common, _self_]
name: folder
root: null
labels: null  # a folder of label files, where they are not beside the audio
manifest: null  # a table of audio, labels, and optionally split and group
pitch_unit: null  # midi or hz, for label files that leave it open
time_unit: null  # s, ms or a sample rate, likewise
label_suffix: null  # such as .mid, where a recording has several label files that disagree
