"""`cdlace.denoise` and `cdlace.estimate_sigma`."""

import logging
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from cdlace.api.method import Trained, choose_method
from cdlace.api.stream import Request, Stream
from cdlace.arrays import Array
from cdlace.io.storage import PathLike
from cdlace.series import Series, name_axes
from cdlace.threads import use_threads
from cdlace.validation import check_values

log = logging.getLogger("cdlace")


def _series(image: Array, axes: str | None, channel_axis: int | None) -> Series:
    check_values(
        image[(slice(1),) * image.ndim], "the image", allow_missing=True, shape=image.shape
    )
    return Series.of(image, name_axes(image.shape, axes, channel_axis))


def estimate_sigma(
    image: Array, *, channel_axis: int | None = None, axes: str | None = None
) -> float:
    """The noise's root mean square in the image's own units, as `denoise` estimates it."""
    series = _series(np.asanyarray(image), axes, channel_axis)
    return Stream(series, Request(choose_method(None, None, None, None))).overall_noise().sigma


def denoise(
    image: Array,
    sigma: float | Sequence[float] | Array | None = None,
    *,
    method: str | None = None,
    dictionary: Trained | PathLike | Array | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    channel_axis: int | None = None,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    keep_impulses: bool = False,
    callback: Callable[[int, int], object] | None = None,
    threads: int | None = None,
) -> Array:
    """Remove noise. The result has the input's shape, type and scale.

    Args:
        image: grey, colour, or a stack, of any real type. Masked, NaN and no-data pixels are left
            out, and come back as they were.
        sigma: the standard deviation of white noise in the image's own units: 25 for a uint8 image
            is 25/255 for the same image on [0, 1]. It may be a number, one for each channel, or a
            map. By default the noise is estimated, and logged to the "cdlace" logger at level
            INFO. The default method then also handles correlated and signal-dependent noise.
        method: one of those that `cdlace denoise --help` lists. By default it is the one that
            `dictionary` was trained for, or "unrolled".
        dictionary: a `Dictionary` or `UnrolledDenoiser`, its file, or a shipped dictionary's name.
        tol, max_iter: the stopping rule of an iterative method, if not the study's.
        channel_axis: the colour axis. It may be left out when it is last and the only short one.
        axes: a letter for each axis of a stack, such as "TCYX". Y and X are the image's, S holds
            colours, C other channels, and any other letter frames that share their noise.
        dtype: the result's type. Integers are rounded and clipped; floats are not clipped. By
            default it is the input's, but float32 for counts so low that rounding would lose flux.
        keep_impulses: leave hot pixels and salt-and-pepper noise, which the default method removes.
        callback: called with the number of tiles done and their total.

    Example:
        >>> import cdlace, numpy as np, skimage
        >>> clean = skimage.data.camera()[100:228, 200:328] / 255
        >>> noisy = clean + 0.1 * np.random.default_rng(0).standard_normal(clean.shape)
        >>> bool(np.std(cdlace.denoise(noisy) - clean) < 0.05)
        True
    """
    given = None if sigma is None else np.asarray(sigma)
    request = Request(choose_method(method, dictionary, tol, max_iter), given, dtype, keep_impulses)
    return processed(image, request, axes, channel_axis, callback, threads)


def processed(
    image: Array,
    request: Request,
    axes: str | None,
    channel_axis: int | None,
    callback: Callable[[int, int], object] | None,
    threads: int | None,
) -> Array:
    image = np.asanyarray(image)
    series = _series(image, axes, channel_axis)
    with use_threads(threads):
        stream = Stream(series, request)
        result = np.empty(image.shape, stream.dtype)
        for index, block in zip(series.indices(), stream.blocks(callback), strict=True):
            result[index] = block
    if request.sigma is None:
        noise = stream.overall_noise()
        log.info("estimated sigma: %s", ", ".join([f"{noise.sigma:.4g}", *noise.traits()]))
    if stream.needs_floats and request.dtype is None:
        warnings.warn(
            "the result is float32, since rounding so few counts loses flux", stacklevel=3
        )
    if isinstance(image, np.ma.MaskedArray):
        return np.ma.MaskedArray(result, image.mask.copy(), fill_value=image.fill_value)
    return result
