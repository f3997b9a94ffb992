"""The two solvers of the learning problem (3), an iteration at a time."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.protocol import Signal
from cdlace.optim.fbpgm import FBPGM
from cdlace.optim.monotone import MonotoneDescent
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.filter_block import FilterBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.solvers.working_set import WorkingSet

_STEPS_PER_PASS = 4
_RESAMPLING = 4  # iterations between looks for unused filters
_PATIENCE = 10  # iterations over which the fast solver measures its progress


def _unit_norm(filters: Array) -> Array:
    return filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)


def noise_filters(count: int, size: int, random: np.random.Generator) -> Array:
    """The authors' start: normalised Gaussian noise."""
    return _unit_norm(random.standard_normal((count, size, size)))


def patch_filters(
    fit: DataFit, count: int, random: np.random.Generator, signal: Signal | None = None
) -> Array:
    """Patches of `signal` or the high-passed images, drawn in proportion to their energy.

    Each matches some of the data from the first pass, so none starts out unused.
    """
    filters = noise_filters(count, fit.space.geometry.filter_size, random)
    signal = fit.weigh(fit.target).weighted if signal is None else signal
    patches = fit.space.patches(signal, random.random(count))
    # A little noise separates patches that were drawn twice.
    return _unit_norm(
        patches + (0.05 * np.linalg.norm(patches, axis=(1, 2)) + 1e-30)[:, None, None] * filters
    )


class Trainer:
    """The blocks that both solvers update, and the part of a checkpoint that they share."""

    def __init__(self, model: Model, alpha: float) -> None:
        self.model = model
        self.filters = FilterBlock(model)
        self.codes = CodeBlock(model, alpha)
        self.history = [model.objective]
        self.stop_reason: str | None = None

    def iterate(self) -> None:
        self.stop_reason = self._update()
        self.history.append(self.model.objective)

    def _update(self) -> str | None:
        raise NotImplementedError

    def state(self) -> dict[str, object]:
        """All that later iterations depend on, so that resuming is exact."""
        model = self.model
        return {
            "filters": model.bank.filters,
            "previous_filters": self.filters.previous,
            **model.codes.state(),
            "penalty": model.penalty,
            "history": self.history,
            "stop_reason": self.stop_reason or "",
        }

    def restore(self, state: dict[str, Array]) -> None:
        model = self.model
        model.bank = model.space.bank(state["filters"])
        model.codes.restore(state)
        model.penalty, self.filters.previous = float(state["penalty"]), state["previous_filters"]
        model.refresh()
        self.history, self.stop_reason = (
            state["history"].tolist(),
            str(state["stop_reason"]) or None,
        )


class PaperTrainer(Trainer):
    """Algorithm 1 on the filters and then the codes, with the stopping rule (26)."""

    def __init__(
        self, model: Model, alpha: float, tol: float, momentum: bool, restart: bool
    ) -> None:
        super().__init__(model, alpha)
        blocks = (self.filters, self.codes)
        self.solver = FBPGM(
            blocks, model.objective, tol, momentum, restart, stop_on_increase=tol > 0
        )

    def _update(self) -> str | None:
        return self.solver.iterate()

    def state(self) -> dict[str, object]:
        solver = self.solver
        majorizers = {f"majorizer_{index}": value for index, value in solver.majorizers.items()}
        return super().state() | majorizers | {"momentum": [solver.theta, solver.weight]}

    def restore(self, state: dict[str, Array]) -> None:
        super().restore(state)
        solver = self.solver
        solver.objective, (solver.theta, solver.weight) = (
            self.history[-1],
            state["momentum"].tolist(),
        )
        solver.majorizers = {i: state[key] for i in (0, 1) if (key := f"majorizer_{i}") in state}


class FastTrainer(Trainer):
    """One dense pass, then a few cheap steps in the working set's codes and in the filters.

    No step raises the objective. It stops once iterations gain less than `tol` of it each.
    """

    def __init__(self, model: Model, alpha: float, tol: float) -> None:
        super().__init__(model, alpha)
        self.tol = tol
        self.working_set = WorkingSet(self.codes)
        self.solver = MonotoneDescent((self.working_set, self.filters))

    def _resample_unused(self) -> None:
        """Filters without codes become patches of the residual, which changes no objective."""
        model = self.model
        if (unused := model.moments().usage == 0).any():
            random, filters = np.random.default_rng(len(self.history)), model.bank.filters.copy()
            filters[unused] = patch_filters(
                model.fit, unused.sum(), random, model.residual.weighted
            )
            self.filters.previous = np.where(unused[:, None, None], filters, self.filters.previous)
            model.bank = model.space.bank(filters)

    def _update(self) -> str | None:
        if len(self.history) % _RESAMPLING == 0:
            self._resample_unused()
        self.working_set.grow()
        for _ in range(_STEPS_PER_PASS):
            self.solver.iterate()
        if len(self.history) < _PATIENCE:
            return None
        gain = (self.history[-_PATIENCE] - self.model.objective) / _PATIENCE
        return "tolerance" if self.tol and gain <= self.tol * self.model.objective else None

    def state(self) -> dict[str, object]:
        return super().state() | {"momentum": [self.solver.theta, self.filters.stiffness]}

    def restore(self, state: dict[str, Array]) -> None:
        super().restore(state)
        self.solver.theta, self.filters.stiffness = state["momentum"].tolist()
