"""Scores and pictures that set a denoised image beside its input and its reference."""

import math
from pathlib import Path

import numpy as np

from cdlace.arrays import Array
from cdlace.images.missing import missing_pixels
from cdlace.images.noise import psnr
from cdlace.images.scale import nominal_scale
from cdlace.io.storage import atomic

_SSIM_WINDOW = 7
_SHOWN_PIXELS = 1000


def _on_unit_range(page: Array, like: Array) -> Array:
    """On the scale of `like` if that is of the same type, and with missing pixels black."""
    like = like if like.dtype == page.dtype else page
    scale = nominal_scale(np.ma.getdata(like)[~missing_pixels(like)])
    return np.where(missing_pixels(page), 0, scale.to_unit(page)).astype(np.float32)


def _ssim(clean: Array, page: Array) -> float:
    from skimage.metrics import structural_similarity

    if min(clean.shape[:2]) < _SSIM_WINDOW:
        return math.nan
    return structural_similarity(clean, page, data_range=1, channel_axis=-1)


def scores(noisy: list[Array], denoised: list[Array], clean: list[Array]) -> str:
    """The mean PSNR and SSIM over the pages, before and after."""

    def both(pages: list[Array]) -> Array:
        pairs = (
            (_on_unit_range(x, x), _on_unit_range(y, x)) for x, y in zip(clean, pages, strict=True)
        )
        with np.errstate(divide="ignore"):
            return np.mean([(psnr(*pair), _ssim(*pair)) for pair in pairs], axis=0)

    before, after = both(noisy), both(denoised)
    return (
        f"PSNR {after[0]:.2f} dB (was {before[0]:.2f}), SSIM {after[1]:.4f} (was {before[1]:.4f})"
    )


def save_side_by_side(
    path: Path, noisy: list[Array], denoised: list[Array], clean: list[Array] | None
) -> None:
    """The first page, or its centre if it is large: shrinking it would hide the noise."""
    from cdlace.images.drawing import draw_image, new_figure, save_figure
    from cdlace.images.tiles import centre

    named = {"Noisy": noisy, "Denoised": denoised} | ({"Reference": clean} if clean else {})
    like = centre(denoised[0], _SHOWN_PIXELS)
    panels = {name: _on_unit_range(centre(p[0], _SHOWN_PIXELS), like) for name, p in named.items()}
    black = float(panels["Denoised"].min())
    black = 0.0 if black > -0.1 and panels["Denoised"].max() < 1.1 else black
    height, width = like.shape[:2]
    figure = new_figure(5 * len(panels), 0.4 + 5 * min(max(height / width, 0.2), 2))
    for axes, (title, image) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        draw_image(axes, (image if image.shape[2] == 3 else image[..., 0]) - black, title)
    with atomic(path) as partial:
        save_figure(figure, [partial])
