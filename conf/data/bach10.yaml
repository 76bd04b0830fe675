defaults: [_common, _self_]
name: bach10
root: null
