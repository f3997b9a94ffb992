import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import uniform_filter
from scipy.signal import wiener
from skimage.restoration import denoise_tv_chambolle
from support import camera, noisy

from cdlace.denoisers.tv import total_variation
from cdlace.denoisers.wiener import denoise_wiener

NOISY = noisy(camera(40, 51))


def test_wiener_is_scipys():
    assert_allclose(denoise_wiener(NOISY, 0.1, as_published=True), wiener(NOISY, 3), atol=1e-12)
    inner = np.s_[1:-1, 1:-1]
    assert_allclose(denoise_wiener(NOISY, 0.1)[inner], wiener(NOISY, 3, 0.01)[inner], atol=1e-12)


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (40, 51)])
@pytest.mark.parametrize("window", [3, 4, 5])
def test_wiener_mirrors_the_border(shape, window):
    image = NOISY[: shape[0], : shape[1]]
    mean = uniform_filter(image, window)
    gain = 1 - 0.01 / np.maximum(uniform_filter(image**2, window) - mean**2, 0.01)
    assert_allclose(denoise_wiener(image, 0.1, window=window), mean + gain * (image - mean))


def test_tv_converges_to_scikit_images_solution():
    converged = denoise_tv_chambolle(NOISY, 0.08, eps=0, max_num_iter=20000)
    assert_allclose(total_variation(NOISY, 0.08, 1000), converged, atol=1e-3)
    assert np.std(total_variation(NOISY, 0.08, 200) - converged) < 2e-4


def test_tv_never_raises_its_dual_cost():
    costs = [np.sum(total_variation(NOISY, 0.3, n) ** 2) for n in range(0, 400, 7)]
    assert np.diff(costs).max() < 1e-5
