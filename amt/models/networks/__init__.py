"""The networks that learn by gradient descent, one to a file."""
