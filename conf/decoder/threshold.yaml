# Lists are the values that tuning tries. It always tries every Multi-F0 threshold.
per_pitch: false
from_onsets: false
frames: {}
notes:
  onset_threshold: [0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7]
  restrike_threshold: [0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
  start_threshold: [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99]
  hold_threshold: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
  offset_threshold: [0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0]
  gap_s: [0.0, 0.035, 0.09]
  min_note_s: [0.0, 0.03, 0.05, 0.07]
