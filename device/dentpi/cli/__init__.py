"""The command line: thin adapters that import their implementation when called."""
