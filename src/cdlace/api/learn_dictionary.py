"""`cdlace.learn` for the models that are dictionaries."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from cdlace.api.codes import SparseCodes, by_coords, by_place, listed
from cdlace.api.coding_problem import CodingProblem
from cdlace.api.recipe import Recipe, make_recipe
from cdlace.api.signals import Observed
from cdlace.api.training_set import Prepared, TrainingSet, prepared
from cdlace.arrays import Array
from cdlace.backends.protocol import NonZeros
from cdlace.dictionary import Dictionary
from cdlace.io.checkpoint import Checkpoint, saved_settings
from cdlace.io.storage import PathLike
from cdlace.problem import paper
from cdlace.problem.geometry import Geometry
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.model import Model
from cdlace.solvers.online import OnlineFilters
from cdlace.solvers.starts import noise_filters, patch_filters
from cdlace.solvers.trainers import FastTrainer, PaperTrainer, Trainer
from cdlace.validation import check_choice, check_count, check_number

_TOLERANCES = {"fast": 1e-4, "fbpgm": paper.Training().tol}


@dataclass
class _Run:
    """A training's settings, and the steps that whole and batched trainings share."""

    recipe: Recipe
    settings: dict[str, Any]  # of the solver
    max_iter: int
    checkpoint: PathLike | None
    interval: float
    callback: Callable[[int, float], object] | None
    alpha: float = math.nan

    def start(self, data: Prepared, alpha: float | None, share: float | None) -> Model:
        """The model at the starting filters. It also settles α."""
        if not data.data:
            raise ValueError("there are no training images")
        if data.is_blank():
            raise ValueError("the training images are constant, so there is nothing to learn")
        recipe, random = self.recipe, np.random.default_rng(self.settings["seed"])
        fit, sizes = data.fit(recipe), recipe.constraints.sizes
        if recipe.init is not None:
            filters = recipe.init
        elif self.settings["solver"] == "fast":
            detail = fit.residual(fit.space.zeros()).weighted
            filters = patch_filters(fit.space, detail, sizes, random)
        else:
            filters = noise_filters(len(sizes), fit.space.geometry.filter_shape, random)
        model = Model(fit, recipe.constraints.normalised(filters))
        if share is not None:
            alpha = share * self._largest_alpha(model, data.unit)
        elif alpha is None:  # a run that is resumed keeps its own
            alpha = saved_settings(self.checkpoint).get("alpha")
            alpha = alpha or data.unit * recipe.default_alpha(data.data)
        check_number("alpha", alpha)
        self.alpha = float(alpha)
        return model

    def _largest_alpha(self, model: Model, unit: float) -> float:
        return unit * model.fit.scale * model.largest_correlation(positive=self.recipe.positive)

    def block(self, model: Model, unit: float) -> CodeBlock:
        return CodeBlock(model, self.alpha / unit, positive=self.recipe.positive)

    def saved(self, data: Prepared, has_masks: bool) -> Checkpoint:
        run = self.settings | self.recipe.identity() | {"alpha": self.alpha}
        init = [] if self.recipe.init is None else [self.recipe.init]
        masks = data.masks or [] if has_masks else []
        return Checkpoint(self.checkpoint, run, [*data.data, *masks, *init], self.interval)

    def check_progress(self, done: int) -> None:
        if done > self.max_iter:
            raise ValueError(f"{self.checkpoint} is already at iteration {done}, past max_iter")

    def check_alpha(self, model: Model, unit: float) -> None:
        if not model.moments().usage.any():
            if not (limit := self._largest_alpha(model, unit)):
                raise ValueError("no filter correlates positively with the signals; negate them")
            raise ValueError(
                f"alpha={self.alpha:g} is so large that every code is zero, and nothing can be "
                f"learned; on these images it must be below {limit:.3g}, so try {limit / 20:.2g} "
                f"to {limit / 3:.2g}"
            )

    def result(
        self, filters: Array, objective: Array, usage: Array, iterations: int, stop: str
    ) -> Dictionary:
        recipe = self.recipe
        record = self.settings | recipe.record() | {"iterations": iterations, "stop": stop}
        model = (
            recipe.multichannel,
            recipe.model,
            recipe.preprocessing,
            self.alpha,
            recipe.highpass,
        )
        return Dictionary(filters, *model, objective, usage, record, recipe.constraints.sizes)


def learn_dictionary(
    images: Any,
    *,
    max_iter: int,
    seed: int = 0,
    channel_axis: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_interval: float = 10.0,
    callback: Callable[[int, float], object] | None = None,
    alpha: float | None = None,
    relative_alpha: float | None = None,
    solver: str = "fast",
    tol: float | None = None,
    momentum: bool = True,
    restart: bool = True,
    masks: Any = None,
    init_codes: Sequence[Any] | None = None,
    batch_size: int | None = None,
    return_codes: bool = False,
    **problem: Any,
) -> Any:
    check_choice("solver", solver, _TOLERANCES)
    if batch_size is not None and (
        solver != "fast" or init_codes is not None or return_codes or tol
    ):
        raise ValueError(
            "with batch_size there is no solver, tol, init_codes or return_codes to set"
        )
    check_number("tol", tol := _TOLERANCES[solver] if tol is None else tol, allow_zero=True)
    if solver == "fast" and not (momentum and restart):
        raise ValueError('momentum and restart are settings of solver="fbpgm"')
    if relative_alpha is not None:
        check_number("relative_alpha", relative_alpha)
        if alpha is not None:
            raise ValueError("give alpha or relative_alpha, not both")
    recipe = make_recipe(**problem)
    if recipe.outliers and solver != "fast":
        raise ValueError('outliers needs solver="fast"')
    settings: dict[str, Any] = {"solver": solver, "seed": int(seed), "tol": float(tol)}
    settings |= {"momentum": bool(momentum), "restart": bool(restart)}
    run = _Run(recipe, settings, max_iter, checkpoint, checkpoint_interval, callback)
    training_set = TrainingSet(images, masks, recipe, channel_axis)
    if batch_size is not None:
        check_count("batch_size", batch_size, 1)
        settings["batch_size"] = int(batch_size)
        return _learn_by_batches(run, training_set, alpha, relative_alpha)
    found = training_set.whole()
    if (return_codes or init_codes is not None) and any(seen.is_empty for seen in found):
        raise ValueError("a signal whose every value is missing has no codes; leave it out")
    data = prepared(found, recipe)
    found = found if return_codes else []
    model, unit = run.start(data, alpha, relative_alpha), data.unit
    saved = run.saved(data, masks is not None)
    del data
    if init_codes is not None:
        _start_codes(model, init_codes, run, unit)
    dictionary = _learn_whole(run, model, unit, saved)
    if not return_codes:
        return dictionary
    return dictionary, _training_codes(model, unit, dictionary, found, training_set.channel_axis)


def _learn_whole(run: _Run, model: Model, unit: float, saved: Checkpoint) -> Dictionary:
    blocks, settings = (run.block(model, unit), run.recipe.constraints), run.settings
    trainer: Trainer
    if settings["solver"] == "fast":
        trainer = FastTrainer(*blocks, settings["tol"])
    else:
        trainer = PaperTrainer(*blocks, settings["tol"], settings["momentum"], settings["restart"])
    if state := saved.load():
        run.check_progress(len(state["history"]) - 1)
        trainer.restore(
            _from_version_1(state, model.space.geometry) if "channel" in state else state
        )
    while len(trainer.history) <= run.max_iter and not trainer.stop_reason:
        trainer.iterate()
        if len(trainer.history) == 2:
            run.check_alpha(model, unit)
        saved.save(trainer.state)
        if run.callback:
            run.callback(
                len(trainer.history) - 1, trainer.history[-1] * model.fit.scale * unit * unit
            )
    objective = np.array([value * model.fit.scale * unit * unit for value in trainer.history])
    outcome = (len(objective) - 1, trainer.stop_reason or "max_iter")
    return run.result(model.bank.filters, objective, model.moments().usage * unit, *outcome)


def _learn_by_batches(
    run: _Run, training_set: TrainingSet, alpha: float | None, share: float | None
) -> Dictionary:
    recipe, settings = run.recipe, run.settings
    readers = training_set.batches(settings["batch_size"], settings["seed"])
    first = next(readers, list)()
    data = prepared(first, recipe)
    online = OnlineFilters.starting(run.start(data, alpha, share).bank.filters)
    saved = run.saved(data, training_set.masks is not None)
    if state := saved.load():
        online = OnlineFilters(
            state["filters"], state["evidence"], state["usage"], state["history"].tolist()
        )
        run.check_progress(len(online.history))
    for read in islice(chain([lambda: first], readers), len(online.history), run.max_iter):
        data = prepared(read(), recipe)
        if not data.data:
            raise ValueError(f"every value of batch {len(online.history) + 1} is missing")
        model = Model(data.fit(recipe), online.filters)
        online.update(run.block(model, data.unit), recipe.constraints, data.unit)
        if len(online.history) == 1:
            run.check_alpha(model, data.unit)
        saved.save(lambda: vars(online))
        if run.callback:
            run.callback(len(online.history), online.history[-1])
    done = len(online.history)
    stop = "max_iter" if done == run.max_iter else "end of the data"
    return run.result(online.filters, np.array(online.history), online.usage, done, stop)


def _start_codes(model: Model, given: Sequence[Any], run: _Run, unit: float) -> None:
    geometry, parts = model.space.geometry, []
    if not isinstance(given, Sequence | np.ndarray) or len(given) != len(geometry.shapes):
        raise ValueError(f"init_codes must have an item for each of {len(geometry.shapes)} signals")
    for index, (codes, first) in enumerate(zip(given, geometry.first_places(), strict=False)):
        shape = (len(model.bank.filters), *geometry.code_shape(index))
        part = by_place(shape, *listed(codes, shape, f"init_codes[{index}]"), len(geometry.support))
        parts.append(part._replace(place=part.place + first))
    filter_id, place, value = map(np.concatenate, zip(*parts, strict=True))
    value = (value.clip(0) if run.recipe.positive else value) / unit
    model.start_from(NonZeros(filter_id, place, value))
    model.penalty = run.alpha / unit / model.fit.scale * float(abs(value).sum())


def _training_codes(
    model: Model, unit: float, dictionary: Dictionary, found: list[Observed], axis: int | None
) -> list[SparseCodes]:
    """As training left them. One pass over each signal gives its objective and gap."""
    every, firsts = model.codes.non_zeros(), model.space.geometry.first_places()
    order = np.argsort(every.place, kind="stable")
    owned, codes = np.split(order, np.searchsorted(every.place[order], firsts[1:-1])), []
    axis = axis if dictionary.multichannel else None
    for seen, own, first in zip(found, owned, firsts, strict=False):
        values, mask = seen if axis is None else seen.with_axis_moved(0, axis)
        problem = CodingProblem(values, dictionary, mask=mask, channel_axis=axis)
        part = NonZeros(every.filter_id[own], every.place[own] - first, every.value[own])
        problem.start_at(
            by_coords(problem.shape, part, problem.ndim), part.value * np.float64(unit)
        )
        codes.append(problem.solve(dictionary.alpha or 0.0, max_iter=0))
    return codes


def _from_version_1(state: dict[str, Array], geometry: Geometry) -> dict[str, Array]:
    """It counted positions on rows as long as the widest image's, and had made no trials."""
    heights, widths = np.transpose([geometry.code_shape(i) for i in range(len(geometry.shapes))])
    row, column = np.divmod(state["position"], widths.max())
    tops = np.cumsum([0, *heights])
    image = np.searchsorted(tops, row, "right") - 1
    place = geometry.first_places()[image] + (row - tops[image]) * widths[image] + column
    # The screen is only a shortcut, and its layout holds for images of one width.
    kept = {n: a for n, a in state.items() if not (n.startswith("screen") and np.ptp(widths))}
    return kept | {"place": place, "filter_id": state["channel"], "trials": np.zeros(2, int)}
