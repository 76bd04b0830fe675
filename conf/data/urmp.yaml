defaults: [_common, _self_]
name: urmp
root: null
