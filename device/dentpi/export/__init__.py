"""Overlays, reports and tables."""
