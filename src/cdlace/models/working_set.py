"""The fast solver's code update: coordinate descent on a working set that dense passes grow."""

from dataclasses import dataclass

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels import atoms
from cdlace.kernels.vectors import dot, extrapolate
from cdlace.models.codes import CodeBlock, Entries, StripSurvey
from cdlace.models.fit import Residual
from cdlace.operators.filterbank import FilterBank, Support

_NEAR = 0.98  # a zero code this close to its threshold is likely to come back, so it stays listed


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
        self.threshold = np.empty(0, np.float32)
        self._curvature: tuple[FilterBank, Array] | None = None
        self._earlier: tuple[FilterBank, Residual] | None = None
        self._parts: list[slice] = []
        self._edge = np.empty(0, np.intp)

    def grow(self) -> Optimality:
        """Admit each position's worst violator, drop the codes at rest, and measure optimality."""
        model = self.model
        model.residual = model.misfit()  # sheds the rounding that sweeps have gathered
        strips, self.block.screen = self.block.survey(model.residual.weighted, True, _prune)
        entries = Entries(*map(np.concatenate, zip(*(kept for kept, _ in strips), strict=True)))
        model.support, model.value = Support(entries.position, entries.channel), entries.value
        self.block.previous, self.threshold = entries.previous, entries.threshold
        model.penalty = dot(np.abs(model.value), self.threshold)
        self._curvature = self._earlier = None
        self._parts = model.canvas.split(entries.position)
        self._edge = np.flatnonzero(model.fit.is_cut_off[entries.position])
        # Scaled by `scale`, the residual is feasible for the dual problem.
        size = np.abs(entries.correlation)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            listed = np.fmax.reduce(size / self.threshold, initial=1.0)
        scale = 1 / float(max(listed, *(worst for _, worst in strips)))
        gap = (1 - scale) ** 2 * model.residual.value + model.penalty
        gap -= scale * dot(model.value, entries.correlation)
        active = np.abs(entries.correlation - np.copysign(self.threshold, model.value))
        violation = np.where(model.value == 0, size - self.threshold, active).max(initial=0)
        return Optimality(model.objective, max(gap, 0.0), float(violation))

    def advance(self, weight: float) -> bool:
        model = self.model
        value = extrapolate(model.value, self.block.previous, weight)
        error, weighted = self._extrapolated_residual(value, weight)
        swept = weighted if weighted is error else weighted.copy()
        self._sweep(value, swept)
        if swept is not error:
            error += swept
            error -= weighted
        residual, penalty = model.fit.weigh(error), dot(np.abs(value), self.threshold)
        if weight and residual.value + penalty > model.objective:
            return False
        self._earlier, self.block.previous = (model.bank, model.residual), model.value
        model.value, model.residual, model.penalty = value, residual, penalty
        return True

    def _extrapolated_residual(self, value: Array, weight: float) -> tuple[Array, Array]:
        model, now = self.model, self.model.residual
        if weight and (self._earlier is None or self._earlier[0] is not model.bank):
            return model.misfit(value=value)[:2]
        then = self._earlier[1] if weight and self._earlier else now
        error = extrapolate(now.error, then.error, weight)
        if model.fit.highpass is None:
            return error, error
        return error, extrapolate(now.weighted, then.weighted, weight)

    def _sweep(self, value: Array, residual: Array) -> None:
        """There and back: momentum is stable only on a symmetric sweep."""
        model, bank = self.model, self.model.bank
        codes = (*model.support, value, self.threshold, self._curvatures())
        fixed = (residual, model.fit.mask, model.fit.is_cut_off, model.canvas.pitch)
        for backward in (False, True):

            def sweep(strip: int, backward: bool = backward) -> None:
                part = (array[self._parts[strip]] for array in codes)
                atoms.descend(*fixed, *part, bank.atoms, bank.extents, backward)

            model.canvas.write_strips(sweep, len(self._parts), backward)

    def _curvatures(self) -> Array:
        """Each listed atom's squared norm on the observed pixels."""
        model = self.model
        if self._curvature is None or self._curvature[0] is not model.bank:
            squares = FilterBank(model.bank.filters**2, model.canvas)
            curvature = squares.filters.sum((1, 2))[model.support.channel]
            edge = Support(*(array[self._edge] for array in model.support))
            curvature[self._edge] = squares.correlate_at(model.fit.mask, edge)
            self._curvature = (model.bank, curvature)
        return self._curvature[1]


def _prune(found: StripSurvey) -> tuple[list[Array], float]:
    entries = Entries(*(array[: found.length] for array in found.entries))
    size = np.abs(entries.correlation)
    keep = (entries.value != 0) | (entries.previous != 0) | (size > _NEAR * entries.threshold)
    kept, dropped = np.flatnonzero(keep), np.flatnonzero(~keep)
    slack = entries.threshold[dropped] - size[dropped]
    np.minimum.at(found.slack, entries.position[dropped] - found.start, slack)
    return [array[kept] for array in entries], found.worst_ratio
