"""BM3D (Dabov et al. 2007) as a yardstick, through its authors' package."""

from cdlace.arrays import Array
from cdlace.threads import thread_count

_LEAST_SIDE = 9


def denoise_bm3d(noisy: Array, sigma: float) -> Array:
    """BM3D for a grey image, and its colour version for one with three channels."""
    try:
        import bm3d
    except ImportError as error:
        raise ValueError("BM3D needs the optional package bm3d (non-commercial licence)") from error
    if min(noisy.shape[:2]) < _LEAST_SIDE:  # the package crashes on these
        raise ValueError(f"BM3D needs images of at least {_LEAST_SIDE}×{_LEAST_SIDE} pixels")
    profile = bm3d.BM3DProfile()
    profile.num_threads = thread_count()
    return (bm3d.bm3d if noisy.ndim == 2 else bm3d.bm3d_rgb)(noisy, sigma, profile)
