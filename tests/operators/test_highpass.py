import dense
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cdlace import HighPass


@pytest.mark.parametrize("boundary", ["reflective", "periodic"])
@pytest.mark.parametrize("difference", ["gradient", "laplacian", "axial"])
def test_it_is_equation_4(difference, boundary):
    highpass, image = HighPass(3.0, difference, boundary), np.random.default_rng(0).random((5, 8))
    r = dense.filter_r(image.shape, highpass)
    assert_allclose(highpass(image).ravel(), r.T @ r @ image.ravel(), atol=1e-12)
    assert highpass.largest_eigenvalue(image.shape) == pytest.approx(np.linalg.norm(r, 2) ** 2)


def test_beta_zero_is_refused_because_it_would_give_r_zero():
    with pytest.raises(ValueError, match="beta"):
        HighPass(0)
