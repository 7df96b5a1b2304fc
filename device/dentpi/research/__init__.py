"""Data sets in, bundles and reports out."""
