import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from skimage.metrics import peak_signal_noise_ratio
from support import camera

from cdlace.images.contrast import normalise_contrast
from cdlace.images.noise import add_noise, psnr, sigma_for_snr
from cdlace.study.datasets.bundled import BUNDLED
from cdlace.study.plan.settings import BUNDLED_NAMES


def test_contrast_normalisation_follows_its_definition():
    image, taps = camera(30), np.exp(-(np.arange(-6, 7) ** 2) / (2 * 4.773**2))
    windows, kernel = (
        sliding_window_view(np.pad(image, 6, "reflect"), (13, 13)),
        np.outer(taps, taps),
    )
    mean, squares = (np.average(w, (2, 3), kernel) for w in (windows, windows**2))
    spread = np.sqrt(squares - mean**2)
    expected = (image - mean) / np.maximum(spread, np.median(spread))
    assert_allclose(normalise_contrast(image), expected - expected.mean(), atol=1e-9)


def test_contrast_normalisation_leaves_flat_regions_flat():
    image = np.full((60, 60), 0.3)
    assert_allclose(normalise_contrast(image), 0)
    image[:5, :5] = 1
    assert np.ptp(normalise_contrast(image)[20:]) < 1e-6


def test_noise_has_the_stated_snr_and_follows_from_its_name():
    clean = camera(300)
    noisy = add_noise(clean, sigma_for_snr(clean, 5), "test", 5)
    assert 10 * np.log10(np.sum(clean**2) / np.sum((noisy - clean) ** 2)) == pytest.approx(
        5, abs=0.05
    )
    assert psnr(clean, noisy) == pytest.approx(peak_signal_noise_ratio(clean, noisy, data_range=1))
    assert_array_equal(noisy, add_noise(clean, sigma_for_snr(clean, 5), "test", 5.0))
    assert not np.allclose(add_noise(clean, 1, "test", 5), add_noise(clean, 1, "validation", 5))


def test_the_bundled_sets_have_the_papers_sizes():
    assert tuple(BUNDLED) == BUNDLED_NAMES
    assert [image.shape for image in BUNDLED["training"]().values()] == [(100, 100)] * 10
    assert BUNDLED["motorcycle-256"]()["motorcycle-256"].shape == (256, 256)
