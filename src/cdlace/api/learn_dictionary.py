"""`cdlace.learn` for the models that are dictionaries."""

from collections.abc import Callable, Iterable
from dataclasses import asdict

import numpy as np
from scipy.ndimage import uniform_filter

from cdlace.arrays import Array
from cdlace.dictionary import MAX_FILTER_SIZE, PREPROCESSINGS, Dictionary
from cdlace.images.missing import filled
from cdlace.images.scale import power_of_two
from cdlace.images.training import grey_images, preprocess
from cdlace.io.checkpoint import Checkpoint, saved_settings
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
from cdlace.validation import check_choice, check_count, check_number

_PAPER = paper.Training()
_TOLERANCES = {"fast": 1e-4, "fbpgm": _PAPER.tol}
_DETAIL_QUANTILE, _DETAIL_SHARE = 0.9, 0.7


def _default_alpha(
    data: list[Array], size: int, highpass: HighPass | None, is_normalised: bool
) -> float:
    """The paper's, but no more than most of the norm of the busier patches.

    A code can't exceed its patch's norm, so a hot pixel or a smooth image would leave none.
    """
    if is_normalised:
        return _PAPER.alpha["cdl"]
    span = max(image.max() for image in data) - min(image.min() for image in data)
    some = data[:: 1 + len(data) // 32]
    span = min(span, 2 * np.ptp(np.quantile(np.concatenate(some, None), [0.001, 0.999])) or span)
    details = (highpass(image) if highpass else image for image in some)
    energies = np.concatenate(
        [uniform_filter(d.astype(float) ** 2, size)[::2, ::2] for d in details], None
    )
    busy = np.quantile(energies[energies > 1e-12 * energies.max()], _DETAIL_QUANTILE)
    return float(min(_PAPER.alpha["cdl-ace"] * float(span), _DETAIL_SHARE * size * busy**0.5))


def _prepared(
    greys: list[Array], preprocessing: str
) -> tuple[list[Array], list[Array] | None, float]:
    """The images to fit, their observed pixels if any are missing, and their divisor."""
    greys = [grey for grey in greys if not np.isnan(grey).all()]
    if not greys:
        raise ValueError("there are no training images")
    masks = None
    if any(np.isnan(grey).any() for grey in greys):
        masks = [~np.isnan(grey) for grey in greys]
        greys = [filled(grey, ~mask) for grey, mask in zip(greys, masks, strict=True)]
    if (unit := power_of_two(*greys)) != 1:
        greys = [grey / unit for grey in greys]
    data = preprocess(greys, preprocessing)
    if not any(np.ptp(image) for image in data):
        raise ValueError("the training images are constant, so there is nothing to learn")
    return data, masks, 1.0 if preprocessing == "contrast" else unit


def learn_dictionary(
    images: Array | Iterable[Array],
    *,
    model: str,
    max_iter: int,
    seed: int = 0,
    channel_axis: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_interval: float = 10.0,
    callback: Callable[[int, float], object] | None = None,
    n_filters: int = 100,
    filter_size: int = 11,
    alpha: float | None = None,
    solver: str = "fast",
    tol: float | None = None,
    highpass: HighPass | None = None,
    preprocessing: str | None = None,
    momentum: bool = True,
    restart: bool = True,
) -> Dictionary:
    check_choice("solver", solver, _TOLERANCES)
    preprocessing = preprocessing or ("contrast" if model == "cdl" else "none")
    check_choice("preprocessing", preprocessing, PREPROCESSINGS)
    tol = _TOLERANCES[solver] if tol is None else tol
    check_count("filter_size", filter_size, 1, MAX_FILTER_SIZE)
    check_number("tol", tol, allow_zero=True)
    if model == "cdl" and highpass is not None:
        raise ValueError('highpass belongs to model="cdl-ace"; conventional CDL has none')
    if solver == "fast" and not (momentum and restart):
        raise ValueError('momentum and restart are settings of solver="fbpgm"')
    if model == "cdl-ace":
        highpass = highpass or HighPass(_PAPER.beta, _PAPER.difference, _PAPER.boundary)

    data, masks, unit = _prepared(grey_images(images, channel_axis), preprocessing)
    if alpha is None:  # a run that is resumed keeps its own
        alpha = saved_settings(checkpoint).get("alpha")
        alpha = alpha or unit * _default_alpha(
            data, filter_size, highpass, preprocessing == "contrast"
        )
    check_number("alpha", alpha)
    alpha = float(alpha)
    settings = {"solver": solver, "seed": int(seed), "tol": float(tol)}
    settings |= {"momentum": bool(momentum), "restart": bool(restart)}
    problem = {"n_filters": int(n_filters), "filter_size": int(filter_size), "alpha": alpha}
    run = settings | problem | {"highpass": highpass and asdict(highpass)}
    saved = Checkpoint(checkpoint, run, data, checkpoint_interval)

    fit, random = DataFit(data, int(filter_size), highpass, masks), np.random.default_rng(seed)
    del data
    trainer: Trainer
    if solver == "fast":
        trainer = FastTrainer(Model(fit, patch_filters(fit, n_filters, random)), alpha / unit, tol)
    else:
        start = Model(fit, noise_filters(n_filters, filter_size, random))
        trainer = PaperTrainer(start, alpha / unit, tol, momentum, restart)
    if state := saved.load():
        if (done := len(state["history"]) - 1) > max_iter:
            raise ValueError(f"{checkpoint} is already at iteration {done}, past max_iter")
        trainer.restore(state)
    while len(trainer.history) <= max_iter and not trainer.stop_reason:
        trainer.iterate()
        if len(trainer.history) == 2 and not trainer.model.moments().usage.any():
            _refuse_alpha(trainer.model, alpha, unit)
        saved.save(trainer.state)
        if callback:
            callback(len(trainer.history) - 1, trainer.history[-1] * unit * unit)

    outcome = {"iterations": len(trainer.history) - 1, "stop": trainer.stop_reason or "max_iter"}
    return Dictionary(
        trainer.model.bank.filters,
        model,
        preprocessing,
        alpha,
        highpass,
        np.array([value * unit * unit for value in trainer.history]),
        trainer.model.moments().usage * unit,
        settings | outcome,
    )


def _refuse_alpha(model: Model, alpha: float, unit: float) -> None:
    limit = unit * model.largest_correlation()
    raise ValueError(
        f"alpha={alpha:g} is so large that every code is zero, and nothing can be learned; "
        f"on these images it must be below {limit:.3g}, so try {limit / 20:.2g} to {limit / 3:.2g}"
    )
