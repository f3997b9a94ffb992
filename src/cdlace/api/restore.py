"""`cdlace.deblur`, `cdlace.inpaint` and `cdlace.reconstruct`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from cdlace.api.denoise import processed
from cdlace.api.method import Trained
from cdlace.api.restoring import Restorer, checked_mask, checked_psf
from cdlace.arrays import Array
from cdlace.images.colour import opponent_basis
from cdlace.images.scale import power_of_two, span_of
from cdlace.io.storage import PathLike
from cdlace.problem.forward import Forward, real_problem
from cdlace.restorers.problem import Inverse, smoothest
from cdlace.threads import use_threads
from cdlace.validation import check_number


def deblur(
    image: Array,
    psf: Array,
    sigma: float | Sequence[float] | None = None,
    *,
    method: str | None = None,
    dictionary: Trained | PathLike | Array | None = None,
    strength: float = 1.0,
    channel_axis: int | None = None,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    callback: Callable[[int, int], object] | None = None,
    threads: int | None = None,
) -> Array:
    """Undo a known blur: find x from y = psf ⊛ x + noise, assuming nothing beyond the borders.

    The result has the input's shape, type and scale. Other arguments are those of `denoise`.

    Args:
        psf: the point-spread function, with its centre at index shape // 2, as in
            `scipy.ndimage.convolve`. It is scaled to a sum of 1.
        sigma: the noise's deviation in the image's own units. By default it is estimated.
        method: "unrolled" (the default), "tv", "cdl", "cdl-ace" or "cdl-ace-reciprocal".
        strength: a factor on the regularisation. Raise it if `psf` is only roughly known.

    Example:
        >>> import cdlace, numpy as np, scipy.ndimage, skimage
        >>> clean, psf = skimage.data.camera()[100:164, 200:264] / 255, np.eye(7) / 7
        >>> blurred = scipy.ndimage.convolve(clean, psf)
        >>> bool(np.std(cdlace.deblur(blurred, psf) - clean) < np.std(blurred - clean) / 2)
        True
    """
    restorer = Restorer.chosen(method, dictionary, strength)
    request = restorer.request(sigma, dtype, psf=checked_psf(psf))
    return processed(image, request, axes, channel_axis, callback, threads)


def inpaint(
    image: Array,
    observed: Array | None = None,
    sigma: float | Sequence[float] | None = None,
    *,
    method: str | None = None,
    dictionary: Trained | PathLike | Array | None = None,
    strength: float = 1.0,
    channel_axis: int | None = None,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    callback: Callable[[int, int], object] | None = None,
    threads: int | None = None,
) -> Array:
    """Fill in missing pixels. Other arguments are those of `deblur`.

    Args:
        observed: true where the image is known, of its shape or of (rows, columns). Masked, NaN and
            no-data pixels are filled in too.
        sigma: if it is given, the known pixels are denoised as well. By default they come back as
            they were, and an estimate only says how far the filling may trust them.

    Example:
        >>> import cdlace, numpy as np, skimage
        >>> clean = skimage.data.camera()[100:164, 200:264] / 255
        >>> known = np.random.default_rng(0).random(clean.shape) < 0.5
        >>> bool(np.std(cdlace.inpaint(clean * known, known) - clean) < 0.03)
        True
    """
    restorer = Restorer.chosen(method, dictionary, strength)
    mask = None if observed is None else checked_mask(observed)
    request = restorer.request(sigma, dtype, observed=mask)
    return np.ma.getdata(processed(image, request, axes, channel_axis, callback, threads))


def reconstruct(
    measurements: Array,
    operator: Any,
    shape: tuple[int, ...],
    sigma: float,
    *,
    method: str | None = None,
    dictionary: Trained | PathLike | Array | None = None,
    strength: float = 1.0,
    threads: int | None = None,
) -> Array:
    """Estimate a real image x from y = Ax + noise, in floats on the scale that A implies.

    Args:
        operator: A as a SciPy `LinearOperator` or a matrix, on the flattened image. It may be
            complex. Its adjoint is checked.
        shape: (rows, columns), or (rows, columns, 3) for colour.
        sigma: the deviation of the white noise in each measurement, or in each of its real and
            imaginary parts.
        method, dictionary, strength: as in `deblur`.

    Example:
        >>> import cdlace, numpy as np, skimage
        >>> clean = skimage.data.camera()[100:132, 200:232] / 255
        >>> matrix = np.random.default_rng(0).standard_normal((400, 1024))
        >>> found = cdlace.reconstruct(matrix @ clean.ravel(), matrix, clean.shape, 0.0)
        >>> bool(np.std(found - clean) < 0.03)
        True
    """
    restore = Restorer.chosen(method, dictionary, strength)
    check_number("sigma", sigma, allow_zero=True)
    if np.ndim(shape) != 1 or len(shape) < 2 or tuple(shape[2:]) not in ((), (3,)):
        raise ValueError(
            f"shape must be (rows, columns) or (rows, columns, 3), not {shape}; for other signals, "
            "give encode the operator and filters that suit them"
        )
    values, given = real_problem(measurements, operator, shape)
    basis = opponent_basis(3 if len(shape) == 3 else 1)

    def as_given(planes: Array) -> Array:
        return (np.moveaxis(planes, 0, 2) @ basis).reshape(shape)

    def adjoint(vector: Array) -> Array:
        return np.moveaxis(np.atleast_3d(given.adjoint(vector / given.norm)) @ basis.T, 2, 0)

    forward = Forward(
        (len(basis), *shape[:2]),
        lambda x: given.apply(as_given(x)) / given.norm,
        adjoint,
        None,
        1.0,
    )
    unit = power_of_two(values / given.norm) * given.norm
    with use_threads(threads):
        start = smoothest(values / unit, forward)
        unit, start = unit * (span := span_of(as_given(start)).white), start / span
        problem = Inverse(values / unit, forward, sigma / unit, start)
        return as_given(restore(problem)) * (unit / given.norm)
