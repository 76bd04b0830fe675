cache_dir: null  # $AMT_CACHE, or the user's cache folder
folds: null  # divide the recordings into this many folds, in place of any splits
fold: null  # the test fold, from 0
keep_groups: null  # keep each group in one split or fold; null: only a manifest's groups
weight: 1.0  # its share of a mix
epoch_steps: 1000
default_limit: {max_epochs: 100}
