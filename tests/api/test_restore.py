import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse
from skimage import data, restoration
from support import as_uint8, camera, noisy

import cdlace
from cdlace.api.restoring import Restoration
from cdlace.images.noise import psnr
from cdlace.problem.operators import blur_margins, blurring
from cdlace.restorers.registry import METHODS

STREAK = np.eye(6, 7) * np.arange(1, 8) / 21  # lopsided, and of even height
COLOUR = data.astronaut()[60:156, 180:276] / 255
KNOWN = np.random.default_rng(0).random((96, 96)) < 0.5


def blurred(scene, sigma=0.01):
    """And its truth. The picture is cut out afterwards, so its borders see what lies beyond."""
    psf = STREAK.reshape(6, 7, *[1] * (scene.ndim - 2))
    return noisy(ndimage.convolve(scene, psf), sigma)[8:-8, 8:-8], scene[8:-8, 8:-8]


@given(st.tuples(*[st.integers(1, 9)] * 4))
def test_blurring_is_scipys_convolution_and_has_its_adjoint(sides):
    random = np.random.default_rng(0)
    psf, seen = random.random(sides[:2]), random.random((2, *sides[2:])) < 0.9
    forward = blurring(psf, seen)
    scene, other = random.random(forward.shape), random.random(seen.size)
    (top, _), (left, _) = blur_margins(psf)
    expected = ndimage.convolve(scene, psf[None])[:, top : top + sides[2], left : left + sides[3]]
    assert_allclose(forward.apply(scene), (seen * expected).ravel(), atol=1e-4)
    assert forward.apply(scene) @ other == pytest.approx(
        np.sum(scene * forward.adjoint(other)), 1e-4
    )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_deblurs_and_inpaints(method):
    image, clean = blurred(camera(80))
    assert psnr(clean, cdlace.deblur(image, STREAK, 0.01, method=method)) > psnr(clean, image) + 2
    filled = cdlace.inpaint(np.where(KNOWN[:64, :64], clean, 9), KNOWN[:64, :64], method=method)
    assert psnr(clean, filled) > 28


@pytest.mark.parametrize("scene", [camera(96), COLOUR], ids=["grey", "colour"])
def test_deblurring_beats_the_best_wiener_filter_up_to_the_borders(scene):
    image, clean = blurred(scene)
    found, planes = cdlace.deblur(image, 255 * STREAK), np.atleast_3d(image).transpose(2, 0, 1)
    wieners = (
        np.dstack([restoration.wiener(plane, STREAK, balance) for plane in planes]).squeeze()
        for balance in np.geomspace(1e-3, 1, 10)
    )
    assert psnr(clean, found) > max(psnr(clean, other) for other in wieners) + 2
    assert psnr(clean[[0, -1]], found[[0, -1]]) > psnr(clean[[0, -1]], image[[0, -1]])


@pytest.mark.parametrize("clean", [camera(96), COLOUR], ids=["grey", "colour"])
def test_inpainting_beats_the_biharmonic_and_leaves_known_pixels_alone(clean):
    image = as_uint8(clean)
    image[~KNOWN] = 255
    found = cdlace.inpaint(image, KNOWN)
    theirs = restoration.inpaint_biharmonic(
        image, ~KNOWN, channel_axis=2 if clean.ndim > 2 else None
    )
    assert found.dtype == np.uint8
    assert_array_equal(found[KNOWN], image[KNOWN])
    assert psnr(clean, found / 255) > psnr(clean, theirs) + 1


def test_nan_and_masked_pixels_are_holes_and_a_given_sigma_denoises_the_rest():
    image = noisy(camera(96), 0.08)
    expected = cdlace.inpaint(image, KNOWN, 0.08)
    assert psnr(camera(96)[KNOWN], expected[KNOWN]) > psnr(camera(96), image) + 3
    for marked in (np.where(KNOWN, image, np.nan), np.ma.array(image, mask=~KNOWN)):
        assert_allclose(cdlace.inpaint(marked, sigma=0.08), expected)


def test_the_scale_and_offset_of_the_values_do_not_matter():
    image = blurred(camera(64))[0]
    assert_allclose(
        cdlace.deblur(3e4 * image + 1e6, STREAK), 3e4 * cdlace.deblur(image, STREAK) + 1e6, atol=30
    )


def test_tiles_leave_no_seam(monkeypatch):
    image, clean = blurred(camera(96, 230))
    whole = cdlace.deblur(image, STREAK)
    monkeypatch.setattr(Restoration, "tile", 80)
    assert psnr(clean, cdlace.deblur(image, STREAK)) == pytest.approx(psnr(clean, whole), abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_complex_fourier_samples_give_the_image_on_its_own_scale(method):
    clean, random = 900 * camera(32), np.random.default_rng(0)
    rows = np.flatnonzero(random.random(1024) < 0.3)
    matrix = np.kron(*[np.fft.fft(np.eye(32))] * 2)[np.union1d(rows, [0, 1, 32, 33])]
    measured = matrix @ clean.ravel()
    found = cdlace.reconstruct(measured, matrix, clean.shape, 0.0, method=method)
    zero_filled = np.linalg.lstsq(
        np.vstack([matrix.real, matrix.imag]), np.r_[measured.real, measured.imag]
    )[0]
    assert np.std(found - clean) < 0.6 * np.std(zero_filled - clean.ravel())


def test_an_operator_may_mix_the_colours():
    mosaic = (np.add.outer(range(48), range(48))[..., None] % 3 == range(3)).ravel()
    operator, clean = sparse.eye_array(mosaic.size, format="csr")[mosaic], COLOUR[:48, :48]
    assert psnr(clean, cdlace.reconstruct(operator @ clean.ravel(), operator, clean.shape, 0)) > 30


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (cdlace.deblur, (camera(), np.ones(5)), "psf must have two axes"),
        (cdlace.deblur, (camera(), np.array([[1, -1]])), "positive sum"),
        (cdlace.deblur, (camera(8), np.ones((20, 20))), "larger than the image"),
        (cdlace.deblur, (camera(), STREAK, 25), "sigma=25"),
        (cdlace.inpaint, (camera(), KNOWN), "mask has shape"),
        (cdlace.inpaint, (camera(), np.zeros((64, 64))), "false everywhere"),
        (cdlace.inpaint, (camera(), camera()), "must be boolean"),
        (cdlace.reconstruct, (np.ones(5), np.eye(6), (2, 3), 0.1), "5 measurements"),
        (cdlace.reconstruct, (np.ones(6), np.eye(6), (6,), 0.1), "shape must be"),
        (cdlace.reconstruct, (np.ones(6), np.fft.fft, (2, 3), 0.1), "LinearOperator"),
        (cdlace.reconstruct, (np.full(6, np.nan), np.eye(6), (2, 3), 0.1), "NaN"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_a_wide_hole_takes_after_its_rim():
    ramp, known = (
        np.add.outer(np.linspace(0.5, 0.9, 150), np.linspace(0, 0.1, 170)),
        np.ones((150, 170), bool),
    )
    known[20:130, 30:150] = False
    assert abs(cdlace.inpaint(ramp * known, known) - ramp).max() < 0.03


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 5), (9, 2), (17, 33, 3)])
@pytest.mark.parametrize("is_flat", [False, True])
def test_tiny_and_flat_pictures_come_back_finite_and_in_range(shape, is_flat):
    image = np.full(shape, 0.4) + (not is_flat) * 0.1 * np.random.default_rng(0).random(shape)
    known = np.arange(shape[0] * shape[1]).reshape(shape[:2]) % 3 != 1
    for found in (cdlace.inpaint(image, known), cdlace.deblur(image, np.ones((2, 2)))):
        assert_allclose(found, image, atol=1e-3 if is_flat else 0.15)
