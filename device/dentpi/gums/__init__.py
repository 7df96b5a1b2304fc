"""Gum features and the grading cascade."""

from dentpi.gums.paper_features import crop_features

__all__ = ["crop_features"]
