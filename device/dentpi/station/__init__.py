"""Configuration and the calibration, probe, capture and exam workflows."""
