"""`cdlace.learn`."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cdlace.api.recipe import FilterSize
from cdlace.arrays import Array
from cdlace.dictionary import MAX_FILTERS, MODELS, Dictionary
from cdlace.io.storage import PathLike
from cdlace.problem import paper
from cdlace.problem.highpass import HighPass
from cdlace.threads import use_threads
from cdlace.validation import check_choice, check_count

ALL_MODELS = (*MODELS, "unrolled")


def default_iterations(model: str | None, solver: str | None) -> int:
    return 2000 if model == "unrolled" else paper.Training().max_iter if solver == "fbpgm" else 200


def learn(
    images: Array | Iterable[Array] | PathLike,
    *,
    model: str | None = None,
    n_filters: int | None = None,
    filter_size: FilterSize | None = None,
    multichannel: bool = False,
    alpha: float | None = None,
    relative_alpha: float | None = None,
    init: Dictionary | PathLike | Array | None = None,
    init_codes: Sequence[Any] | None = None,
    positive: bool = False,
    positive_filters: bool = False,
    zero_mean: bool = False,
    rank_one: bool = False,
    masks: Array | Iterable[Array] | None = None,
    outliers: float | None = None,
    batch_size: int | None = None,
    return_codes: bool = False,
    solver: str | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    seed: int = 0,
    highpass: HighPass | None = None,
    preprocessing: str | None = None,
    momentum: bool = True,
    restart: bool = True,
    targets: Array | Iterable[Array] | None = None,
    start: Any = None,
    device: str | None = None,
    assume_clean: bool = False,
    channel_axis: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_interval: float = 10.0,
    callback: Callable[[int, float], object] | None = None,
    threads: int | None = None,
) -> Any:
    """Learn convolutional filters: equation (3) of Chun and Fessler (2017),

        min Σ_l ½‖R(y_l − P_B Σ_k d_k ⊛ z_lk)‖² + α Σ_lk ‖z_lk‖₁  subject to  ‖d_k‖ ≤ 1.

    That gives a `Dictionary`. model="unrolled" trains an `UnrolledDenoiser` instead.

    Args:
        images: a list of signals of any sizes, a stack, one signal, or a folder. Integers are
            scaled to [0, 1]. Masked, NaN and no-data values are left out.
        model: "cdl-ace", whose R is `highpass` (by default the paper's, `HighPass(25)`), or "cdl",
            whose R is the identity. The default is "cdl-ace" for images, and "cdl" for the rest.
        n_filters: by default 100, and 96 for "unrolled".
        filter_size: a number for squares (11 by default), a tuple such as (64,) or (5, 5, 3), or
            the number of filters of each size, such as {8: 16, 12: 32}.
        multichannel: filters span the channels. Otherwise colour becomes grey.
        channel_axis: of each signal. By default it is the shorter of the first and the last.
        alpha: by default the paper's: 1 after contrast normalisation, and otherwise 0.4 times the
            range of the values; but less if that would leave most of their detail uncoded.
        relative_alpha: α as a share of the least that leaves the starting filters no codes.
        init: the filters to start from. A `Dictionary` brings its model along.
        init_codes: for each signal, codes as `encode` takes for its `init`.
        positive, positive_filters, zero_mean: keep the codes ≥ 0, the filters ≥ 0, or each
            filter's channels at a mean of zero.
        rank_one: each filter is a pattern over the channels times one shape.
        masks: for each signal, true where it was observed, or weights from 0 to 1.
        outliers: errors beyond this size cost ℓ₁, not their square: Huber's loss.
        batch_size: learn from so many signals at a time, in flat memory. An iteration is then a
            batch. A list or a folder is shuffled and reused; any other iterable is read once.
        return_codes: return the dictionary and a list of each signal's `SparseCodes`.
        solver: "fast", or "fbpgm" for the paper's Algorithm 1, in which `momentum=False` gives
            plain BPG-M and `restart=False` turns off the restart.
        max_iter, tol: 200 and 1e-4 for "fast", 3000 and 1e-5 for "fbpgm". `tol=0` never stops.
        preprocessing: "none", "zero-mean", or local "contrast" normalisation, which is the default
            of "cdl" on images. Plain CDL is model="cdl" with preprocessing="none".
        targets: for "unrolled", each noisy image's clean version, or a second noisy frame of it.
            Without them the images must be clean, and get synthetic noise. Ones that look noisy are
            refused, unless `assume_clean`.
        start: for "unrolled", a denoiser to fine-tune, its file, or "shipped".
        device: for "unrolled", torch's device. Only "cpu" has been run.
        checkpoint: a file to save to every `checkpoint_interval` seconds, and to resume from.
        callback: called with the iteration and the objective after each iteration.

    Example:
        >>> import cdlace, skimage
        >>> camera = skimage.data.camera()[100:200, 200:300]
        >>> cdlace.learn([camera], n_filters=8, filter_size=7, max_iter=5).filters.shape
        (8, 7, 7)
    """
    check_choice("model", model or ALL_MODELS[0], ALL_MODELS)
    max_iter = default_iterations(model, solver) if max_iter is None else max_iter
    check_count("max_iter", max_iter, 0)
    check_count("seed", seed, 0)
    check_count("n_filters", 1 if n_filters is None else n_filters, 1, MAX_FILTERS)
    for_filters: dict[str, Any] = {"filter_size": filter_size, "solver": solver, "tol": tol}
    for_filters |= {"alpha": alpha, "relative_alpha": relative_alpha, "outliers": outliers}
    for_filters |= {"highpass": highpass, "preprocessing": preprocessing, "masks": masks}
    for_filters |= {"init": init, "init_codes": init_codes, "batch_size": batch_size}
    for_filters |= {"momentum": None if momentum else False, "restart": None if restart else False}
    switches = {"multichannel": multichannel, "positive": positive, "return_codes": return_codes}
    switches |= {"positive_filters": positive_filters, "zero_mean": zero_mean, "rank_one": rank_one}
    for_filters |= {name: True for name, is_on in switches.items() if is_on}
    for_denoiser: dict[str, Any] = {"targets": targets, "start": start, "device": device}
    for_denoiser |= {"assume_clean": assume_clean or None}
    own, other = (for_denoiser, for_filters) if model == "unrolled" else (for_filters, for_denoiser)
    if misplaced := [name for name, value in other.items() if value is not None]:
        raise ValueError(f"{misplaced[0]} does not apply to model={model or ALL_MODELS[0]!r}")
    given: dict[str, Any] = {
        n: v for n, v in (own | {"n_filters": n_filters}).items() if v is not None
    }
    given |= {"channel_axis": channel_axis, "max_iter": max_iter, "seed": seed}
    given |= {"checkpoint": checkpoint, "callback": callback}
    with use_threads(threads):
        if model == "unrolled":
            from cdlace.api.learn_denoiser import learn_denoiser

            if isinstance(images, str | os.PathLike):
                raise ValueError('model="unrolled" takes arrays; `cdlace learn` reads folders')
            return learn_denoiser(images, **given)
        from cdlace.api.learn_dictionary import learn_dictionary

        return learn_dictionary(
            images, model=model, checkpoint_interval=checkpoint_interval, **given
        )
