"""Networks, and the `Model` that joins one to a frontend."""
