"""Emulated devices, tooth optics and a rendered mouth."""
