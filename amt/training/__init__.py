"""Training. This is the only code that imports Lightning."""
