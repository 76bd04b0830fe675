defaults: [grid, _self_]
search: optuna
trials: 20
seed: 0
