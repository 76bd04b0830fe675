"""Frontends: samples in, a spectrogram out, on the model's device and always in float32."""
