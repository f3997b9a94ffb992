"""`cdlace.encode`, `cdlace.encode_path` and `cdlace.alpha_max`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from cdlace import shipped
from cdlace.api import signals
from cdlace.api.codes import SparseCodes, listed
from cdlace.api.coding_problem import CodingProblem
from cdlace.arrays import Array
from cdlace.dictionary import Dictionary
from cdlace.images.training import is_array
from cdlace.io.storage import PathLike
from cdlace.problem.geometry import Shape
from cdlace.problem.highpass import HighPass
from cdlace.threads import use_threads
from cdlace.validation import check_choice, check_count, check_number

_ALPHA = 0.1  # for filters that have none of their own


def _check_limits(solver: str, tol: float, max_iter: int) -> None:
    check_choice("solver", solver, ("fast", "fbpgm"))
    check_number("tol", tol, allow_zero=True)
    check_count("max_iter", max_iter, 0)


def _batch(given: Any, dictionary: Dictionary, channel_axis: int | None) -> list[Array] | None:
    """The signals, if there are several."""
    ndim = len(dictionary.support) + (dictionary.multichannel or channel_axis is not None)
    is_nested = isinstance(given, list | tuple) and bool(given) and np.ndim(given[0]) < ndim
    if is_nested or (is_array(given) and np.ndim(given) != ndim + 1):
        return None
    # Three or four last values are more likely colours than signals, whatever the filters' size.
    length = 1 if ndim > len(dictionary.support) else max(dictionary.support[-1], 5)
    return list(signals.each_signal(given, ndim, length))


def encode(
    image: Array | Iterable[Array],
    dictionary: Dictionary | PathLike | Array,
    alpha: float | None = None,
    *,
    relative_alpha: float | None = None,
    weights: Array | None = None,
    mask: Array | Sequence[Array] | None = None,
    highpass: HighPass | Literal["auto"] | None = "auto",
    channel_axis: int | None = None,
    positive: bool | None = None,
    joint: bool = False,
    outliers: float | None = None,
    operator: Any = None,
    shape: Shape | None = None,
    init: Any = None,
    solver: str = "fast",
    tol: float = 1e-3,
    max_iter: int = 1000,
    callback: Callable[[float], object] | None = None,
    threads: int | None = None,
) -> Any:
    """Code a signal sparsely, and return its `SparseCodes`, or a list of them for a batch:

        min ½‖y − A(P_B Σ_k d_k ⊛ z_k + ρ)‖² + α Σ_k ‖w_k ⊙ z_k‖₁ + β/2·‖Cρ‖².

    By default this is the problem that the dictionary was trained on.

    Args:
        image: a signal with the filters' number of axes, or a list or stack of them. Integers are
            scaled to [0, 1]; floats are taken as they are. Masked, NaN and no-data values are left
            out.
        dictionary: a `Dictionary`, its file, a shipped one's name, or an array of filters.
        alpha: by default the dictionary's own, or 0.1 if it has none.
        relative_alpha: α as a share of `alpha_max`.
        weights: w ≥ 0, one per filter or anything that broadcasts to (K, *grid).
        mask: true where a value was observed, or its squared error's weight, from 0 to 1.
        highpass: sets β and C, and None means ρ = 0. "auto" is the dictionary's own, after the
            dictionary's preprocessing. Any other choice takes the signal as it is.
        channel_axis: the signal's channels. Multichannel filters find it if it is first or last.
            Single-channel filters code each channel.
        positive: keep the codes ≥ 0.
        joint: penalise the ℓ₂ norm across those channels, so that they share their places.
        outliers: errors beyond this size cost ℓ₁, not their square: Huber's loss.
        operator, shape: A as a SciPy `LinearOperator`, and the signal's shape. `image` is then the
            measurements, which may be complex.
        init: codes to start from: `SparseCodes`, or a sparse or dense array.
        solver: "fast" (coordinate descent on a working set) or the paper's "fbpgm".
        tol: stop when the duality gap is at most this share of the objective, or the optimality
            conditions hold to float32's rounding. With weights they need hold only to tol·α, since
            zero weights leave no usable gap.
        max_iter: the most passes over all codes.
        callback: called with the objective after each of them.

    Example:
        >>> import cdlace, skimage
        >>> camera = skimage.data.camera()[100:164, 200:264]
        >>> codes = cdlace.encode(camera, cdlace.load_dictionary("cdl-ace"), alpha=0.05)
        >>> codes.shape, codes.converged
        ((200, 74, 74), True)
    """
    _check_limits(solver, tol, max_iter)
    dictionary = shipped.as_dictionary(dictionary)
    if relative_alpha is None:
        check_number("alpha", alpha := (dictionary.alpha or _ALPHA) if alpha is None else alpha)
    else:
        check_number("relative_alpha", relative_alpha)
        if alpha is not None:
            raise ValueError("give alpha or relative_alpha, not both")
    options: dict[str, Any] = {"weights": weights, "highpass": highpass, "positive": positive}
    options |= {"channel_axis": channel_axis, "joint": joint, "outliers": outliers}
    batch = None if operator is not None else _batch(image, dictionary, channel_axis)
    items: Iterable[Any] = [(np.asanyarray(image), mask, init)] if batch is None else []
    if batch:
        masks, starts = signals.for_each(mask, batch, "mask"), signals.for_each(init, batch, "init")
        items = zip(batch, masks, starts, strict=True)
    found = []
    with use_threads(threads):
        for signal, seen, start in items:
            problem = CodingProblem(
                signal, dictionary, mask=seen, operator=operator, shape=shape, **options
            )
            level = alpha or _share_of_largest(problem, relative_alpha or 1.0)
            if start is not None:
                problem.start_at(*listed(start, problem.shape, "init"))
            found.append(problem.solve(level, solver, tol, max_iter, callback))
            problem.warn_of(found[-1], max_iter, is_relative=alpha is None)
    return found[0] if batch is None else found


def _share_of_largest(problem: CodingProblem, share: float) -> float:
    if not np.isfinite(largest := problem.alpha_max()):
        raise ValueError("with zero weights no α leaves no codes, so give α itself")
    return share * largest or _ALPHA  # any α leaves a blank signal without codes


def alpha_max(
    image: Array,
    dictionary: Dictionary | PathLike | Array,
    *,
    threads: int | None = None,
    **problem: Any,
) -> float:
    """The least α at which all codes are zero. Other arguments are `encode`'s."""
    with use_threads(threads):
        filters = shipped.as_dictionary(dictionary)
        return CodingProblem(np.asanyarray(image), filters, **problem).alpha_max()


def encode_path(
    image: Array,
    dictionary: Dictionary | PathLike | Array,
    alphas: Iterable[float] | None = None,
    *,
    solver: str = "fast",
    tol: float = 1e-3,
    max_iter: int = 1000,
    threads: int | None = None,
    **problem: Any,
) -> list[SparseCodes]:
    """The codes for each of `alphas`, solved from the largest down, each from the last.

    By default they are ten, from half of `alpha_max` to a hundredth. Other arguments are those
    of `encode`.

    Example:
        >>> import cdlace, skimage
        >>> path = cdlace.encode_path(skimage.data.camera()[100:132, 200:232], "cdl-ace")
        >>> len(path), path[0].nnz < path[-1].nnz
        (10, True)
    """
    _check_limits(solver, tol, max_iter)
    with use_threads(threads):
        coding = CodingProblem(np.asanyarray(image), shipped.as_dictionary(dictionary), **problem)
        if alphas is None:
            alphas = _share_of_largest(coding, 1.0) * np.geomspace(0.5, 0.01, 10)
        alphas, found = list(alphas), {}
        for alpha in alphas:
            check_number("each of alphas", alpha)
        for alpha in sorted(set(alphas), reverse=True):
            found[alpha] = coding.solve(alpha, solver, tol, max_iter)
            coding.warn_of(found[alpha], max_iter, is_relative=True)
    return [found[alpha] for alpha in alphas]
