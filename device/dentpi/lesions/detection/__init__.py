"""Finds white spots tooth by tooth with a small network, and measures them against sound enamel."""

from dentpi.lesions.detection.detector import LesionDetector
from dentpi.lesions.detection.light import light_problem, stray_light_problem

__all__ = ["LesionDetector", "light_problem", "stray_light_problem"]
