"""`cdlace.learn`."""

from collections.abc import Callable, Iterable
from dataclasses import asdict

import numpy as np

from cdlace.arrays import Array
from cdlace.dictionary import MAX_FILTER_SIZE, MAX_FILTERS, MODELS, PREPROCESSINGS, Dictionary
from cdlace.images.training import grey_images, preprocess
from cdlace.io.checkpoint import Checkpoint
from cdlace.io.storage import PathLike
from cdlace.problem import paper
from cdlace.problem.highpass import HighPass
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.solvers.trainers import (
    FastTrainer,
    PaperTrainer,
    Trainer,
    noise_filters,
    patch_filters,
)
from cdlace.threads import use_threads
from cdlace.validation import check_choice, check_count, check_number

_PAPER = paper.Training()
SOLVER_DEFAULTS = {"fast": (200, 1e-4), "fbpgm": (_PAPER.max_iter, _PAPER.tol)}  # max_iter and tol


def learn(
    images: Array | Iterable[Array],
    *,
    model: str = "cdl-ace",
    n_filters: int = 100,
    filter_size: int = 11,
    alpha: float | None = None,
    solver: str = "fast",
    max_iter: int | None = None,
    tol: float | None = None,
    seed: int = 0,
    highpass: HighPass | None = None,
    preprocessing: str | None = None,
    momentum: bool = True,
    restart: bool = True,
    channel_axis: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_interval: float = 10.0,
    callback: Callable[[int, float], object] | None = None,
    threads: int | None = None,
) -> Dictionary:
    """Learn convolutional filters: equation (3) of Chun and Fessler (2017),

        min Σ_l ½‖R(y_l − P_B Σ_k d_k ⊛ z_lk)‖² + α Σ_lk ‖z_lk‖₁  subject to  ‖d_k‖ ≤ 1.

    Args:
        images: a list of images of any sizes, a stack, or one image. Colour becomes grey, and
            integers are scaled to [0, 1] by their type's range.
        model: "cdl-ace", whose R is `highpass` (by default the paper's, `HighPass(25)`), or "cdl",
            whose R is the identity.
        alpha: by default the paper's: 1 after contrast normalisation, and otherwise 0.4 times the
            range of the images' values.
        solver: "fast", or "fbpgm" for the paper's Algorithm 1, in which `momentum=False` gives
            plain BPG-M and `restart=False` turns off the restart.
        max_iter, tol: 200 and 1e-4 for "fast", 3000 and 1e-5 for "fbpgm". `tol=0` never stops.
        preprocessing: "none" (the default of "cdl-ace"), "zero-mean", or local "contrast"
            normalisation (the default of "cdl").
        checkpoint: a file to save to every `checkpoint_interval` seconds, and to resume from.
        callback: called with the iteration and the objective after each iteration.

    Example:
        >>> import cdlace, skimage
        >>> camera = skimage.data.camera()[100:200, 200:300]
        >>> cdlace.learn([camera], n_filters=8, filter_size=7, max_iter=5).filters.shape
        (8, 7, 7)
    """
    check_choice("model", model, MODELS)
    check_choice("solver", solver, SOLVER_DEFAULTS)
    preprocessing = preprocessing or ("contrast" if model == "cdl" else "none")
    check_choice("preprocessing", preprocessing, PREPROCESSINGS)
    max_iter = SOLVER_DEFAULTS[solver][0] if max_iter is None else max_iter
    tol = SOLVER_DEFAULTS[solver][1] if tol is None else tol
    check_count("n_filters", n_filters, 1, MAX_FILTERS)
    check_count("filter_size", filter_size, 1, MAX_FILTER_SIZE)
    check_count("max_iter", max_iter, 0)
    check_count("seed", seed, 0)
    check_number("tol", tol, allow_zero=True)
    if model == "cdl" and highpass is not None:
        raise ValueError('highpass belongs to model="cdl-ace"; conventional CDL has none')
    if solver == "fast" and not (momentum and restart):
        raise ValueError('momentum and restart are settings of solver="fbpgm"')
    if model == "cdl-ace":
        highpass = highpass or HighPass(_PAPER.beta, _PAPER.difference, _PAPER.boundary)

    data = preprocess(grey_images(images, channel_axis), preprocessing)
    if not any(np.ptp(image) for image in data):
        raise ValueError("the training images are constant, so there is nothing to learn")
    if alpha is None:
        span = max(image.max() for image in data) - min(image.min() for image in data)
        is_normalised = preprocessing == "contrast"
        alpha = _PAPER.alpha["cdl"] if is_normalised else _PAPER.alpha["cdl-ace"] * float(span)
    check_number("alpha", alpha)
    alpha = float(alpha)
    settings = {"solver": solver, "seed": int(seed), "tol": float(tol)}
    settings |= {"momentum": bool(momentum), "restart": bool(restart)}
    problem = {"n_filters": int(n_filters), "filter_size": int(filter_size), "alpha": alpha}
    run = settings | problem | {"highpass": highpass and asdict(highpass)}
    saved = Checkpoint(checkpoint, run, data, checkpoint_interval)

    with use_threads(threads):
        fit, random = DataFit(data, int(filter_size), highpass), np.random.default_rng(seed)
        del data
        trainer: Trainer
        if solver == "fast":
            trainer = FastTrainer(Model(fit, patch_filters(fit, n_filters, random)), alpha, tol)
        else:
            start = Model(fit, noise_filters(n_filters, filter_size, random))
            trainer = PaperTrainer(start, alpha, tol, momentum, restart)
        if state := saved.load():
            if (done := len(state["history"]) - 1) > max_iter:
                raise ValueError(f"{checkpoint} is already at iteration {done}, past max_iter")
            trainer.restore(state)
        while len(trainer.history) <= max_iter and not trainer.stop_reason:
            trainer.iterate()
            if len(trainer.history) == 2:
                _check_some_code_is_used(trainer, alpha)
            saved.save(trainer.state)
            if callback:
                callback(len(trainer.history) - 1, trainer.history[-1])

    outcome = {"iterations": len(trainer.history) - 1, "stop": trainer.stop_reason or "max_iter"}
    return Dictionary(
        trainer.model.bank.filters,
        model,
        preprocessing,
        alpha,
        highpass,
        np.array(trainer.history),
        trainer.model.moments().usage,
        settings | outcome,
    )


def _check_some_code_is_used(trainer: Trainer, alpha: float) -> None:
    if not trainer.model.moments().usage.any():
        limit = alpha - trainer.model.codes.least_slack()
        raise ValueError(
            f"alpha={alpha:g} is so large that every code is zero, and nothing can be learned; "
            f"on these images it must be below {limit:.3g}, "
            f"so try {limit / 20:.2g} to {limit / 3:.2g}"
        )
