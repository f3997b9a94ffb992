"""`cdlace.encode`."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from cdlace import backends, shipped
from cdlace.arrays import Array
from cdlace.backends.protocol import NonZeros
from cdlace.dictionary import Dictionary
from cdlace.images.scale import power_of_two
from cdlace.images.training import as_float
from cdlace.io.storage import PathLike
from cdlace.problem.geometry import Geometry
from cdlace.problem.highpass import HighPass
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.solvers.pursuit import solve_codes
from cdlace.threads import use_threads
from cdlace.validation import check_choice, check_count, check_number, check_values

# Filters learned on preprocessed images can't represent an image's smooth part, so they get the
# first-order low-pass term that both papers give them.
_CDL_HIGHPASS = HighPass(5.0, "gradient")


@dataclass(frozen=True, eq=False)
class SparseCodes:
    """The non-zero codes of one image.

    The codes have `shape` (K, rows + p − 1, columns + p − 1), and the image is the sum of their
    "valid" convolutions with the filters, plus `lowpass`.

    Attributes:
        coords: the filter, row and column of each non-zero.
        gap: the duality gap: `objective` is at most this far above the minimum.
    """

    dictionary: Dictionary = field(repr=False)
    shape: tuple[int, int, int]
    coords: tuple[Array, Array, Array] = field(repr=False)
    values: Array = field(repr=False)
    lowpass: Array = field(repr=False)
    objective: float
    gap: float
    converged: bool

    @property
    def nnz(self) -> int:
        return len(self.values)

    def toarray(self) -> Array:
        dense = np.zeros(self.shape, self.values.dtype)
        dense[self.coords] = self.values
        return dense

    def reconstruct(self) -> Array:
        """The image that the codes and the low-pass part describe, masked pixels included."""
        filters = self.dictionary.filters
        space = backends.current().space(Geometry((self.lowpass.shape,), filters.shape[-1]))
        unit = np.float64(power_of_two(self.values))
        codes = space.codes(NonZeros(*self.coords, self.values / unit))
        return unit * space.unpack(space.synthesize(space.bank(filters), codes))[0] + self.lowpass


def encode(
    image: Array,
    dictionary: Dictionary | PathLike | Array,
    alpha: float = 0.1,
    *,
    weights: Array | None = None,
    mask: Array | None = None,
    highpass: HighPass | Literal["auto"] | None = "auto",
    solver: str = "fast",
    tol: float = 1e-3,
    max_iter: int = 1000,
    callback: Callable[[float], object] | None = None,
    threads: int | None = None,
) -> SparseCodes:
    """Code a grey image sparsely:

        min ½‖mask ⊙ (y − P_B Σ_k d_k ⊛ z_k − ρ)‖² + α Σ_k ‖w_k ⊙ z_k‖₁ + β/2·‖Cρ‖².

    Args:
        image: integers are scaled to [0, 1]; floats are taken as they are. Masked, NaN and no-data
            pixels are left out.
        dictionary: a `Dictionary`, its file, a shipped one's name, or an array of filters.
        weights: w ≥ 0, one per filter or anything that broadcasts to the codes' shape.
        mask: true where a pixel was observed. The others are left out too.
        highpass: sets β and C. None means ρ = 0. "auto" is a CDL-ACE dictionary's own,
            `HighPass(5, "gradient")` for a CDL dictionary trained on preprocessed images, and
            otherwise None.
        solver: "fast" (coordinate descent on a working set) or the paper's "fbpgm".
        tol: stop when the duality gap is at most this share of the objective. With weights, also
            when the optimality conditions hold to tol·α, since zero weights leave no usable gap.
        max_iter: the most passes over all codes.
        callback: called with the objective each time that the gap is measured.

    Example:
        >>> import cdlace, skimage
        >>> camera = skimage.data.camera()[100:164, 200:264]
        >>> codes = cdlace.encode(camera, cdlace.load_dictionary("cdl-ace"), alpha=0.05)
        >>> codes.shape, codes.converged
        ((200, 74, 74), True)
    """
    check_number("alpha", alpha)
    check_number("tol", tol, allow_zero=True)
    check_count("max_iter", max_iter, 0)
    check_choice("solver", solver, ("fast", "fbpgm"))
    if isinstance(dictionary, str | os.PathLike):
        is_shipped = dictionary in shipped.DICTIONARIES
        dictionary = (
            shipped.load_dictionary(str(dictionary)) if is_shipped else Dictionary.load(dictionary)
        )
    elif not isinstance(dictionary, Dictionary):
        dictionary = Dictionary(dictionary)
    image = np.asanyarray(image)
    if image.ndim != 2:
        raise ValueError(f"encode takes one grey image, not shape {image.shape}; code each channel")
    if mask is not None:
        mask = np.asarray(mask)
        if mask.shape != image.shape or not np.isin(mask, (0, 1)).all() or not mask.any():
            raise ValueError(f"mask must be boolean, of shape {image.shape}, and not all false")
        image = np.ma.masked_where(mask == 0, image)
    check_values(image, allow_missing=True)
    values = as_float(image)
    if (missing := np.isnan(values)).all():
        raise ValueError("every pixel of the image is missing")
    values = np.where(missing, 0, values)
    unit = power_of_two(values)
    if not isinstance(highpass, HighPass | None):
        if highpass != "auto":
            raise ValueError(
                f'highpass must be a cdlace.HighPass, None or "auto", not {highpass!r}'
            )
        preprocessed = dictionary.preprocessing != "none"
        highpass = dictionary.highpass or (_CDL_HIGHPASS if preprocessed else None)

    with use_threads(threads):
        count, size, _ = dictionary.filters.shape
        fit = DataFit([values / unit], size, highpass, [~missing] if missing.any() else None)
        rows, columns = fit.space.geometry.code_shape(0)
        model, shape = Model(fit, dictionary.filters), (count, rows, columns)
        block = CodeBlock(model, alpha / unit, 1.0 if weights is None else _checked(weights, shape))
        violation = 0.0 if weights is None else tol * alpha / unit
        report = callback and (lambda objective: callback(objective * unit * unit))
        state, converged = solve_codes(block, tol, violation, max_iter, solver, report)
        lowpass = unit * fit.lowpass_parts(model.residual.error)[0]
    objective, gap = (float(value) * unit * unit for value in (state.objective, state.gap))
    if not converged:
        message = f"encode stopped at max_iter={max_iter} with a duality gap of {gap:.3g}"
        warnings.warn(f"{message} on an objective of {objective:.3g}", stacklevel=2)
    found = model.codes.non_zeros()
    _warn_of_scale(image, values[~missing], alpha, len(found.value))
    amounts = found.value if unit == 1 else found.value * np.float64(unit)
    return SparseCodes(dictionary, shape, found[:3], amounts, lowpass, objective, gap, converged)


def _warn_of_scale(image: Array, values: Array, alpha: float, count: int) -> None:
    span = float(np.ptp(values))
    if span and alpha > span / 2 and (not count or image.dtype.kind != "f"):
        scaled = f"as {image.dtype} scaled to [0, 1], " * (image.dtype.kind != "f")
        warnings.warn(
            f"alpha={alpha:g} leaves {count} codes, since {scaled}the image's values span only "
            f"{span:.3g}; divide the image by its white, or lower alpha",
            stacklevel=3,
        )


def _checked(weights: Array, shape: tuple[int, int, int]) -> Array:
    weights = np.asarray(weights)
    if weights.ndim == 1:
        weights = weights[:, None, None]
    try:
        np.broadcast_to(weights, shape)
    except ValueError:
        raise ValueError(
            f"weights of shape {weights.shape} don't fit codes of shape {shape}"
        ) from None
    if not weights.min() >= 0:
        raise ValueError("weights must be zero or positive, and not NaN")
    return weights
