defaults: [_common, _self_]
name: slakh
root: null
