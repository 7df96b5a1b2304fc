"""The hub's client."""
