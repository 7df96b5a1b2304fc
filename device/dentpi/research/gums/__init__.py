"""Trains a gum cascade from graded photos."""
