cross_entropy: 1.0
mirex: 0.0
positive: 1.0
onset: 1.0
onset_positive: 1.0
offset: 1.0
offset_positive: 1.0
velocity: 0.01
heads: {}  # the weight of each head of your own, if not 1
