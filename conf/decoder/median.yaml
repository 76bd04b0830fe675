defaults: [threshold, _self_]
frames:
  median_s: [0.0, 0.08, 0.16]
  gap_s: [0.0, 0.06, 0.12]
  prune_s: [0.0, 0.06]
