"""Side-by-side timings: `python -m benchmarks [--json] [NAME...]`."""
