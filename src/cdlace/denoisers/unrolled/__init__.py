"""A denoiser of a few unrolled shrinkage steps, trained for the denoising error itself."""
