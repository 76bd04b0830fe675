defaults: [threshold, _self_]
frames:
  hmm_switch: [0.01, 0.03, 0.1, 0.2, 0.35]
