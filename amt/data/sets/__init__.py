"""The data sets. Each is a function from its config's keys to a list of pieces."""
