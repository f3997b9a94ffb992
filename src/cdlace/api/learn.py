"""`cdlace.learn`."""

from collections.abc import Callable, Iterable
from typing import Any

from cdlace.arrays import Array
from cdlace.dictionary import MAX_FILTERS, MODELS
from cdlace.io.storage import PathLike
from cdlace.problem import paper
from cdlace.problem.highpass import HighPass
from cdlace.threads import use_threads
from cdlace.validation import check_choice, check_count

ALL_MODELS = (*MODELS, "unrolled")


def default_iterations(model: str, solver: str | None) -> int:
    return 2000 if model == "unrolled" else paper.Training().max_iter if solver == "fbpgm" else 200


def learn(
    images: Array | Iterable[Array],
    *,
    model: str = "cdl-ace",
    n_filters: int | None = None,
    filter_size: int | None = None,
    alpha: float | None = None,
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
        images: a list of images of any sizes, a stack, or one image. Colour becomes grey, and
            integers are scaled to [0, 1]. Masked, NaN and no-data pixels are left out.
        model: "cdl-ace", whose R is `highpass` (by default the paper's, `HighPass(25)`), or "cdl",
            whose R is the identity.
        n_filters, filter_size: by default 100 of 11×11, and 96 for "unrolled".
        alpha: by default the paper's: 1 after contrast normalisation, and otherwise 0.4 times the
            range of the images' values; but less if that would leave most of their detail uncoded.
        solver: "fast", or "fbpgm" for the paper's Algorithm 1, in which `momentum=False` gives
            plain BPG-M and `restart=False` turns off the restart.
        max_iter, tol: 200 and 1e-4 for "fast", 3000 and 1e-5 for "fbpgm". `tol=0` never stops.
        preprocessing: "none" (the default of "cdl-ace"), "zero-mean", or local "contrast"
            normalisation (the default of "cdl").
        targets: for "unrolled", each noisy image's clean version, or a second noisy frame of it.
            Without them the images must be clean, and get synthetic noise. Ones that look noisy are
            refused, unless `assume_clean`.
        start: for "unrolled", a denoiser to fine-tune, its file, or "shipped".
        device: for "unrolled", "cpu" or "cuda".
        checkpoint: a file to save to every `checkpoint_interval` seconds, and to resume from.
        callback: called with the iteration and the objective after each iteration.

    Example:
        >>> import cdlace, skimage
        >>> camera = skimage.data.camera()[100:200, 200:300]
        >>> cdlace.learn([camera], n_filters=8, filter_size=7, max_iter=5).filters.shape
        (8, 7, 7)
    """
    check_choice("model", model, ALL_MODELS)
    max_iter = default_iterations(model, solver) if max_iter is None else max_iter
    check_count("max_iter", max_iter, 0)
    check_count("seed", seed, 0)
    check_count("n_filters", 1 if n_filters is None else n_filters, 1, MAX_FILTERS)
    for_filters: dict[str, Any] = {
        "filter_size": filter_size,
        "alpha": alpha,
        "solver": solver,
        "tol": tol,
    }
    for_filters |= {"highpass": highpass, "preprocessing": preprocessing}
    for_filters |= {"momentum": None if momentum else False, "restart": None if restart else False}
    for_denoiser: dict[str, Any] = {"targets": targets, "start": start, "device": device}
    for_denoiser |= {"assume_clean": assume_clean or None}
    own, other = (for_denoiser, for_filters) if model == "unrolled" else (for_filters, for_denoiser)
    if misplaced := [name for name, value in other.items() if value is not None]:
        raise ValueError(f"{misplaced[0]} does not apply to model={model!r}")
    given: dict[str, Any] = {
        n: v for n, v in (own | {"n_filters": n_filters}).items() if v is not None
    }
    given |= {"channel_axis": channel_axis, "max_iter": max_iter, "seed": seed}
    given |= {"checkpoint": checkpoint, "callback": callback}
    with use_threads(threads):
        if model == "unrolled":
            from cdlace.api.learn_denoiser import learn_denoiser

            return learn_denoiser(images, **given)
        from cdlace.api.learn_dictionary import learn_dictionary

        return learn_dictionary(
            images, model=model, checkpoint_interval=checkpoint_interval, **given
        )
