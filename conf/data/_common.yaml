cache_dir: null  # $AMT_CACHE, or the user's cache folder
weight: 1.0  # its share of a mix
epoch_steps: 1000
default_limit: {max_epochs: 100}
