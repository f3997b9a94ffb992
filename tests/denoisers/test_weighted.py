import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import correlate2d
from support import camera, noisy

import cdlace
from cdlace.denoisers.oracle import oracle_threshold
from cdlace.denoisers.two_stage import Stage, WeightedDenoiser
from cdlace.denoisers.waveshrink import WaveletBasis, waveshrink
from cdlace.problem.wavelets import wavelet_filters


def test_with_an_orthonormal_dictionary_coding_is_waveshrink():
    # Haar atoms at even positions are an orthonormal basis. Infinite weights remove the others.
    image, filters, basis = (
        noisy(camera(16)),
        wavelet_filters("haar", 1),
        WaveletBasis((16, 16), "haar", 1),
    )
    thresholds = oracle_threshold(basis.analyse(noisy(camera(16), 0.03)), 0.1)
    smooth, across, down, both = (thresholds[i : i + 8, j : j + 8] for i in (0, 8) for j in (0, 8))
    weights = np.full((4, 17, 17), np.inf)
    weights[:, 1::2, 1::2] = across, down, both, smooth
    codes = cdlace.encode(image, filters, 1.0, weights=weights, tol=1e-6)
    assert_allclose(codes.reconstruct(), waveshrink(image, thresholds, basis), atol=1e-5)


@pytest.mark.parametrize("weighting", ["reciprocal", "oracle"])
def test_the_weights_are_2_and_8_of_the_pilot(weighting):
    clean, filters, sigma = camera(), wavelet_filters("db2", 2), 0.1
    image = noisy(clean, sigma)
    denoiser = WeightedDenoiser(image, sigma, filters, tolerance=1e-3, max_passes=5000)
    pilot = denoiser.estimate(Stage(None, 1.8))
    result = denoiser.estimate(Stage(weighting, 2.5), pilot.image)
    lowpass = cdlace.HighPass(5.0, "gradient").lowpass(image)
    size = np.abs([correlate2d(pilot.image - lowpass, taps) for taps in filters]).clip(1e-9)
    weights = 2.5 * (
        sigma**2 / size if weighting == "reciprocal" else oracle_threshold(size, sigma)
    )
    expected = cdlace.encode(image - lowpass, filters, 1.0, weights=weights, tol=1e-5)
    assert_allclose(result.image, expected.reconstruct() + lowpass, atol=4e-3)
    assert result.violation <= 1e-3
    by_admm = denoiser.estimate(Stage(weighting, 2.5, 2.0, 600), pilot.image)
    assert np.std((by_admm.image - result.image)[16:-16, 16:-16]) < 3e-3
