"""Prepares and measures the shipped gum cascade."""
