"""Optimisation that knows nothing of images: FBPG-M and proximal maps."""
