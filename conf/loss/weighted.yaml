defaults: [cross_entropy, _self_]
positive: 1.5
onset: 2.0
onset_positive: 2.0
offset_positive: 2.0
