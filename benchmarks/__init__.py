"""Speed, memory and quality measurements. Run them from a clone, as `python -m benchmarks`."""
