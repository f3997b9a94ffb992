"""The fast solver's code update: coordinate descent on a working set that dense passes grow."""

from dataclasses import dataclass

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels import descent, separable
from cdlace.kernels.codes import untouched
from cdlace.kernels.vectors import add_difference
from cdlace.models.codes import CodeBlock
from cdlace.operators.filterbank import FilterBank


@dataclass(frozen=True)
class Optimality:
    """How far the codes are from the minimum."""

    objective: float
    gap: float  # the duality gap, which bounds objective − minimum
    violation: float  # the largest distance of a correlation from the penalty's subdifferential


class WorkingSet:
    """Descends on `block`'s problem in the listed codes only.

    A sweep minimises, one code at a time, the majorizer of the data term that RᵀR ⪯ I gives. A
    solution has at most one non-zero per pixel, so admitting one code per position and pass is
    enough, and keeps memory independent of the number of filters.
    """

    def __init__(self, block: CodeBlock) -> None:
        self.block = block
        self.model = block.model
        self._details: descent.Details | None = None
        self._described: FilterBank | None = None

    def grow(self) -> Optimality:
        """Admit each position's worst violator, drop the codes at rest, and measure optimality."""
        model = self.model
        model.refresh()  # sheds the rounding that sweeps have gathered
        sums = self.block.survey(model.residual.weighted)
        (model.penalty, inner), (ratio, violation) = (
            sums[:, :2].sum(0).tolist(),
            sums[:, 2:4].max(0).tolist(),
        )
        self._described = None
        # Scaled by `scale`, the residual is feasible for the dual problem.
        scale = 1 / max(ratio, 1.0)
        gap = (1 - scale) ** 2 * model.residual.value + model.penalty - scale * inner
        return Optimality(model.objective, max(gap, 0.0), violation)

    def advance(self, weight: float) -> bool:
        model = self.model
        error, weighted = model.extrapolated(weight)
        swept = weighted if weighted is error else weighted.copy()
        penalty = self._sweep(swept, weight)
        residual = model.fit.weigh(
            error if swept is error else add_difference(error, 1, swept, weighted)
        )
        if weight and residual.value + penalty > model.objective:
            return False
        model.accept_codes(penalty, residual)
        return True

    def _sweep(self, residual: Array, weight: float) -> float:
        """There and back, since momentum is stable only on a symmetric sweep. Gives the penalty."""
        model, factors = self.model, self.model.bank.factors
        sweep, bank = (separable.sweep, factors) if factors else (descent.sweep, model.bank.layouts)
        problem = (residual, model.fit.window, model.codes, self._describe(), weight)
        return sum(sweep(model.canvas.strips, *problem, back, bank) for back in (False, True))

    def _describe(self) -> descent.Details:
        model, bank, shape = self.model, self.model.bank, self.model.codes.value.shape
        if self._details is None or self._details.position.shape != shape:
            kinds = (np.uint32, np.float32, np.float32)
            self._details = descent.Details(
                *(untouched(shape[0], shape[1], kind) for kind in kinds)
            )
        if self._described is not bank:
            squares = np.square(bank.atoms)
            descent.describe(
                model.canvas.strips,
                model.codes,
                self.block.thresholds,
                model.fit.window,
                (squares, bank.extents, squares.sum((1, 2))),
                self._details,
            )
            self._described = bank
        return self._details
