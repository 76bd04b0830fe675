"""Model files, the names in them, and running them in PyTorch or on ONNX Runtime."""
