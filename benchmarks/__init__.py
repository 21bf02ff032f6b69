"""Speed and memory, measured on whole processes. `python -m benchmarks` runs them all."""
