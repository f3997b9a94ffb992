"""`cdlace.denoise` and `cdlace.estimate_sigma`."""

import logging
from collections.abc import Callable

import numpy as np

from cdlace.api.method import Choice, Trained, choose_method
from cdlace.arrays import Array
from cdlace.images import scale
from cdlace.images.channels import Channels, plane_sigma
from cdlace.images.tiles import tiles
from cdlace.io.storage import PathLike
from cdlace.threads import use_threads
from cdlace.validation import channels_last, check_number, check_values

log = logging.getLogger("cdlace")


def _root_mean_square(values: list[float]) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def estimate_sigma(image: Array, *, channel_axis: int | None = None) -> float:
    """The standard deviation of white Gaussian noise in `image`, in the image's own units."""
    image = np.asarray(image)
    check_values(image)
    planes = Channels(channels_last(image, channel_axis)).sample()
    return _root_mean_square([plane_sigma(plane) for plane in planes])


def denoise(
    image: Array,
    sigma: float | None = None,
    *,
    method: str | None = None,
    dictionary: Trained | PathLike | Array | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    channel_axis: int | None = None,
    callback: Callable[[int, int], object] | None = None,
    threads: int | None = None,
) -> Array:
    """Remove white Gaussian noise. The result has the input's shape, type and scale.

    Args:
        image: grey or colour, of any real type. With two or four channels the last is alpha, and
            is copied. Integer results are rounded and clipped; floats are not clipped.
        sigma: the noise's standard deviation in the image's own units: 25 for a uint8 image is
            25/255 for the same image on [0, 1]. By default it is estimated, and logged to the
            "cdlace" logger at level INFO.
        method: one of `cdlace.denoisers.registry.METHODS`. By default it is the one that
            `dictionary` was trained for, or "unrolled".
        dictionary: a `Dictionary` or `UnrolledDenoiser`, its file, or a shipped dictionary's name.
        tol, max_iter: the stopping rule of an iterative method, if not the study's.
        channel_axis: the colour axis. It may be left out when it is last and the only short one.
        callback: called with the number of tiles done and their total.

    Example:
        >>> import cdlace, numpy as np, skimage
        >>> clean = skimage.data.camera()[100:228, 200:328] / 255
        >>> noisy = clean + 0.1 * np.random.default_rng(0).standard_normal(clean.shape)
        >>> bool(np.std(cdlace.denoise(noisy) - clean) < 0.05)
        True
    """
    chosen = choose_method(method, dictionary, tol, max_iter)
    image = np.asarray(image)
    check_values(image)
    with use_threads(threads):
        result = image.copy()
        used = denoise_into(
            channels_last(image, channel_axis),
            channels_last(result, channel_axis),
            sigma,
            chosen,
            callback,
        )
    if sigma is None:
        log.info("estimated sigma: %.4g", used)
    return result


def denoise_into(
    layers: Array,
    result: Array,
    sigma: float | None,
    choice: Choice,
    callback: Callable[[int, int], object] | None = None,
) -> float:
    """Denoise `layers` (rows, columns, channels) into `result`, a copy of it. Returns σ."""
    if sigma is not None:
        check_number("sigma", sigma, allow_zero=True)
    channels = Channels(layers)
    colours, sample = channels.colours, channels.sample()
    if sigma == 0 or all(
        colours[..., c].min() == colours[..., c].max() for c in range(channels.count)
    ):
        return sigma or 0.0
    if sigma is None:
        # A camera's noise differs between luminance and colour, so each gets its own estimate.
        sigmas = [plane_sigma(plane) for plane in sample]
    else:
        scale.check_sigma_is_not_too_large(sigma, colours)
        if scale.may_be_too_small(sigma, colours):
            scale.check_sigma_is_not_too_small(sigma, plane_sigma(sample[0]), colours)
        sigmas = [float(sigma)] * len(sample)
    overall = _root_mean_square(sigmas)
    white = scale.nominal_range(colours, overall)
    # Noise under float32's resolution is none, and dividing by it would overflow.
    denoisers = {
        index: choice.for_noise(level / white, scale.snr_db(sample[index], level))
        for index, level in enumerate(sigmas)
        if level > 1e-7 * white
    }
    del sample
    pieces = tiles(layers.shape[0], layers.shape[1], choice.method.tile) if denoisers else []
    for done, tile in enumerate(pieces, 1):
        planes = channels.split(tile.padded)
        for index, denoiser in denoisers.items():
            planes[index] = white * denoiser(planes[index] / white)
        scale.store(channels.join(planes[:, *tile.inner]), result[*tile.core, : channels.count])
        if callback:
            callback(done, len(pieces))
    return overall
