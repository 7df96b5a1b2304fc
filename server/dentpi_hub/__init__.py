"""The hub: receives exams from stations."""
