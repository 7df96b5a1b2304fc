"""One module for each area of scripts/benchmark.py. Each has `rows()`, which yields its timings."""
