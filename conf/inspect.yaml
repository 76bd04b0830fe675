defaults:
  - _self_
  - data: synthetic
