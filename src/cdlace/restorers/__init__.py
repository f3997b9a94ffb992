"""Reconstruction from y = Ax + noise, for images (channels, rows, columns) that span about 1."""
