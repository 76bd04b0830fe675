defaults: [threshold, _self_]
per_pitch: true
