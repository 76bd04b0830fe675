"""Data sets, the audio cache, batches and augmentation. A data set is a function that returns a list of pieces."""
