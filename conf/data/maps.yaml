defaults: [_common, _self_]
name: maps
root: null
