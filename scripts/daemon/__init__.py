"""A station in a process of its own, for the soak and the benchmarks."""
