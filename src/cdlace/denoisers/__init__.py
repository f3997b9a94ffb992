"""Denoisers of one grey image with a known noise level."""
