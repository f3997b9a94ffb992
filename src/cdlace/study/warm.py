"""Compiles the kernels once, so that parallel jobs don't each do it on a cold cache."""

from pathlib import Path

import numpy as np

from cdlace.denoisers.weighted import denoise_weighted
from cdlace.learning.learn import learn
from cdlace.operators.wavelets import wavelet_filters
from cdlace.threads import use_threads


def compile_kernels(done: Path) -> None:
    image = np.random.default_rng(0).random((24, 24))
    with use_threads(2):
        for alpha in (1e-3, 0.8):  # dense and sparse codes take different kernels
            learned = learn(
                [image], n_filters=16, filter_size=5, alpha=alpha, solver="fbpgm", max_iter=4
            )
        learn([image], n_filters=16, filter_size=5, max_iter=2)
        for filters in (learned.filters, wavelet_filters()):
            denoise_weighted(image, 0.1, filters, 2.0, "oracle", 3.0, max_iter=2)
    done.touch()
