"""The names of the denoising methods. This module imports nothing, so that `--help` is quick."""

DEFAULT_METHOD = "unrolled"
METHODS = {
    "unrolled": "a few shrinkage steps, trained for denoising",
    "cdl-ace": "Chun and Fessler's denoiser with CDL-ACE filters",
    "cdl": "the same with conventional CDL filters",
    "cdl-ace-retuned": "cdl-ace with its threshold tuned again",
    "cdl-ace-reciprocal": "cdl-ace with correlation-reciprocal weights",
    "cdl-ace-oracle": "cdl-ace with oracle weights",
    "cdl-ace-firm": "cdl-ace with a firm threshold",
    "cdl-ace-periodic": "cdl-ace with periodic boundaries",
    "fixed": "Carrera et al.'s sparse coding with fixed weights",
    "reciprocal": "the same with correlation-reciprocal weights",
    "oracle": "the same with oracle weights",
    "waveshrink": "oracle thresholds in an orthonormal wavelet basis",
    "tv": "total variation",
    "wiener": "the 3×3 adaptive Wiener filter",
    "bm3d": "block matching and 3-D filtering (needs the bm3d package)",
}
