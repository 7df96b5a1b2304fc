"""Each result, defined once, for --json, the API, the store and the hub."""
