"""`cdlace.denoise`: from a real picture to a denoiser of one grey tile, and back."""
