"""Builds a station from its configuration; only this module chooses real or simulated devices."""
