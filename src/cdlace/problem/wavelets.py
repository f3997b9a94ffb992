"""Undecimated wavelets as a convolutional dictionary."""

import numpy as np
import pywt

from cdlace.arrays import Array


def wavelet_filters(name: str = "db3", levels: int = 3, scaling_function: bool = True) -> Array:
    """Unit-norm filters (3·levels + 1, p, p): three details a level, then the scaling function.

    Each starts in the top left corner, so that the kernels skip the zeros after the small ones.
    """
    wavelet, scaling, filters = pywt.Wavelet(name), np.ones(1), []
    for level in range(levels):
        spread = np.zeros((2, (wavelet.rec_len - 1) * 2**level + 1))
        spread[:, :: 2**level] = wavelet.rec_lo, wavelet.rec_hi
        scaling, detail = (np.convolve(scaling, taps) for taps in spread)
        filters += [np.outer(scaling, detail), np.outer(detail, scaling), np.outer(detail, detail)]
    filters += [np.outer(scaling, scaling)] * scaling_function
    return np.stack([np.pad(taps, (0, len(scaling) - len(taps))) for taps in filters])
