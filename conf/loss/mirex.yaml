# A little cross-entropy keeps a gradient on cells whose scores have saturated.
defaults: [cross_entropy, _self_]
mirex: 0.2
cross_entropy: 0.2
