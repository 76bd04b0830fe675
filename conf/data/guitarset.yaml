defaults: [_common, _self_]
name: guitarset
root: null
test_player: 5
valid_player: 4
