"""`cdlace.denoise` outside white noise: cameras, microscopes, impulses, and no noise at all."""

import io
import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter, median_filter
from skimage import data
from support import as_uint8, camera, noisy

import cdlace
from cdlace.images.noise import psnr

CLEAN = camera(128)
COLOUR = data.astronaut()[40:168, 160:288] / 255


def normal(shape):
    return np.random.default_rng(0).standard_normal(shape)


def said(caplog, image):
    with caplog.at_level(logging.INFO, "cdlace"):
        return cdlace.denoise(image), caplog.records[-1].getMessage()


def test_white_noise_is_called_white_and_costs_little_to_estimate(caplog):
    blind, message = said(caplog, noisy(CLEAN))
    assert "," not in message
    assert psnr(CLEAN, blind) > psnr(CLEAN, cdlace.denoise(noisy(CLEAN), 0.1)) - 0.15


def test_correlated_noise_is_removed_and_named(caplog):
    grain = gaussian_filter(normal(CLEAN.shape), 0.8)
    image = CLEAN + 0.05 * grain / grain.std()
    result, message = said(caplog, image)
    assert psnr(CLEAN, result) > psnr(CLEAN, image) + 3
    assert "correlated" in message
    assert cdlace.estimate_sigma(image) == pytest.approx(0.05, rel=0.25)


def test_photon_noise_is_removed_and_named(caplog):
    image = np.random.default_rng(0).poisson(40 * CLEAN) / 40
    result, message = said(caplog, image)
    assert psnr(CLEAN, result) > psnr(CLEAN, cdlace.denoise(image, np.std(image - CLEAN))) + 0.5
    assert "signal-dependent" in message
    assert "correlated" not in message


def test_a_noisy_jpeg_gains():
    Image.fromarray(as_uint8(noisy(COLOUR, 15 / 255))).save(
        file := io.BytesIO(), "JPEG", quality=75
    )
    image = np.asarray(Image.open(file))
    assert psnr(COLOUR, cdlace.denoise(image) / 255) > psnr(COLOUR, image / 255) + 3


def test_sigma_by_channel_and_by_place_beats_one_number():
    ramp = np.broadcast_to(np.linspace(0.01, 0.2, 128), CLEAN.shape)
    for clean, sigma in ((CLEAN, ramp), (COLOUR, np.array([0.04, 0.07, 0.11]))):
        image = clean + sigma * normal(clean.shape)
        one = cdlace.denoise(image, float(np.sqrt(np.mean(sigma**2))))
        assert psnr(clean, cdlace.denoise(image, sigma)) > psnr(clean, one) + 0.05
    with pytest.raises(ValueError, match="not a map"):
        cdlace.denoise(CLEAN, ramp, method="tv")
    with pytest.raises(ValueError, match="one for each channel"):
        cdlace.denoise(COLOUR, [0.1, 0.1])


@pytest.mark.parametrize("method", ["unrolled", "tv"])
@pytest.mark.parametrize("fill", [0, 1])
def test_flat_surroundings_change_nothing(method, fill):
    clean = 0.2 + 0.6 * CLEAN
    part = as_uint8(noisy(clean, 0.06))
    page = np.pad(part, (0, 80), constant_values=255 * fill)
    result, alone = (cdlace.denoise(image, method=method) for image in (page, part))
    assert psnr(clean, result[:128, :128] / 255) > psnr(clean, alone / 255) - 0.4
    assert_array_equal(result[130:], page[130:])


@pytest.mark.parametrize(("share", "white"), [(0.002, 1), (0.02, 0.5), (0.2, 0.5)])
def test_impulses_go_better_than_under_a_median(share, white):
    hit, shade = np.random.default_rng(0).random((2, *CLEAN.shape))
    image = as_uint8(np.where(hit < share, shade < white, noisy(0.1 + 0.6 * CLEAN, 0.02)))
    ours, median = (
        psnr(0.1 + 0.6 * CLEAN, x / 255) for x in (cdlace.denoise(image), median_filter(image, 3))
    )
    assert ours > median + 1


def test_a_star_stays_and_a_hot_pixel_stays_if_asked():
    spike = np.zeros((64, 64))
    spike[20, 20] = 1
    star = gaussian_filter(spike, 0.65)
    image = 100 + 10 * normal(spike.shape) + 2000 * (star + spike[::-1])
    result = cdlace.denoise(image) - 100
    assert result[16:25, 16:25].sum() == pytest.approx(2000, rel=0.1)
    assert abs(result[43, 20]) < 30
    assert cdlace.denoise(image, keep_impulses=True)[43, 20] > 1500


def test_clean_pictures_come_to_no_harm():
    page = Image.new("RGB", (160, 96), "white")
    ImageDraw.Draw(page).multiline_text((2, 2), "Sphinx of black quartz, i.e.\n" * 7, "navy")
    dithered = Image.fromarray(as_uint8(CLEAN)).convert("1").convert("L")
    assert_array_equal(cdlace.denoise(np.asarray(dithered)), dithered)
    for image in (page, page.convert("L"), data.chelsea()[:128, 100:228], data.brick()[:128, :128]):
        assert np.std(cdlace.denoise(np.asarray(image)) - np.asarray(image, float)) < 1.5


def test_a_screenshot_with_a_photograph_keeps_its_full_stops():
    shot = Image.new("RGB", (160, 160), (240, 240, 245))
    ImageDraw.Draw(shot).multiline_text((3, 3), "if x_i > 0: y.z\n" * 3, (20, 20, 90))
    shot.paste(Image.fromarray(data.chelsea()[80:170, 120:260]), (10, 65))
    assert np.abs(cdlace.denoise(np.asarray(shot)) - np.asarray(shot, float))[:60].max() < 10


def test_unlike_channels_are_denoised_alone():
    clean = np.dstack([CLEAN * 3000, CLEAN.T * 50, CLEAN[::-1] * 200])
    for image in (clean + [150, 3, 10] * normal(clean.shape), noisy(COLOUR) * [1, 1, 0]):
        assert_array_equal(
            cdlace.denoise(image), np.dstack([cdlace.denoise(x) for x in image.T.mT])
        )


@pytest.mark.parametrize("mark", [np.nan, -3.4028235e38, "mask"])
@pytest.mark.parametrize("method", ["unrolled", "cdl-ace"])
def test_missing_pixels_are_left_out_and_come_back(mark, method):
    holes = (np.random.default_rng(0).random((64, 64)) < 0.03) | (np.arange(64) < 20)
    image = np.where(holes, 1e9 if mark == "mask" else mark, noisy(camera())).astype("f4")
    result = cdlace.denoise(
        np.ma.array(image, mask=holes) if mark == "mask" else image, method=method
    )
    assert_array_equal(np.ma.getdata(result)[holes], image[holes])
    assert np.ma.is_masked(result) == (mark == "mask")
    whole = cdlace.denoise(noisy(camera()), method=method)
    assert psnr(camera()[~holes], result[~holes]) > psnr(camera()[~holes], whole[~holes]) - 0.7


def test_a_stack_has_one_noise_estimate_for_each_channel():
    sigmas = np.array([0.03, 0.1])[:, None, None]
    stack = camera() + sigmas * normal((3, 2, 64, 64))
    result = cdlace.denoise(stack, axes="TCYX", method="tv")
    for channel in range(2):
        assert_allclose(
            result[:, channel], cdlace.denoise(stack[:, channel], axes="TYX", method="tv")
        )
        assert np.std(result[:, channel] - camera()) < 0.8 * sigmas[channel].item()
    stack[1, 1] = stack[0, 0]  # by itself this frame would get the other channel's σ
    result = cdlace.denoise(stack, axes="TCYX", method="tv")
    assert np.std(result[1, 1] - result[0, 0]) > 0.005


def test_low_counts_keep_their_flux_in_floats():
    counts = np.random.default_rng(0).poisson(0.7 * CLEAN).astype("u2")
    with pytest.warns(UserWarning, match="flux"):
        result = cdlace.denoise(counts)
    assert result.sum() == pytest.approx(counts.sum(), rel=0.03)
    assert psnr(0.7 * CLEAN, result) > psnr(0.7 * CLEAN, counts) + 10
    assert cdlace.denoise(counts, dtype="u2").dtype == "u2"
