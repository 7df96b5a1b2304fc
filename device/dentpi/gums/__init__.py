"""Gum features and the grading cascade."""
