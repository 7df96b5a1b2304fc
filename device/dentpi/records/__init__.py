"""Sealed exams on disk."""
