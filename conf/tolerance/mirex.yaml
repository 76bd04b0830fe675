# How far an estimate may be off and still count.
onset_s: 0.05
offset_ratio: 0.2  # of the note's length
offset_s: 0.05  # the least, for short notes
pitch_cents: 50.0
velocity: 0.1  # of the range of the true velocities
beat_s: 0.07
drum_s: 0.05
