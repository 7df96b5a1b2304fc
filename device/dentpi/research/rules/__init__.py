"""Caries rules from labelled spectra, with a report."""
