import dense
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cdlace import HighPass
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.lowpass import LowPass
from cdlace.problem.geometry import Geometry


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


@given(
    shapes=st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=3),
    difference=st.sampled_from(["gradient", "laplacian", "axial"]),
    boundary=st.sampled_from(["reflective", "periodic"]),
)
def test_a_canvas_gets_each_images_lowpass_by_products_or_by_transforms(
    shapes, difference, boundary
):
    highpass, random = HighPass(25.0, difference, boundary), np.random.default_rng(0)
    images = [random.standard_normal(shape) for shape in (*shapes, shapes[0], (900, 3))]
    canvas = Canvas(Geometry.of([image.shape for image in images], 3))
    expected = canvas.pack(map(highpass.lowpass, images))
    assert_allclose(LowPass(highpass, canvas)(canvas.pack(images)), expected, atol=2e-6)
