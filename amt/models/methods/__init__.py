"""The classical methods, which need no gradient training, one to a file."""
