defaults: [_common, _self_]
name: maestro
root: null
