"""The code block: problem (20), which is also the denoiser (25) and weighted coding."""

from collections.abc import Callable
from threading import get_ident
from typing import NamedTuple, TypeVar

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels import strip as kernels
from cdlace.kernels.simd import aligned_zeros
from cdlace.kernels.vectors import extrapolate
from cdlace.models.majorizers import code_majorizer
from cdlace.models.model import Model
from cdlace.operators.filterbank import FilterBank, Support
from cdlace.optim.fbpgm import Step
from cdlace.threads import parallel_map

Result = TypeVar("Result")


class Entries(NamedTuple):
    """A list of codes with what a step needs to know of each."""

    position: Array
    channel: Array
    value: Array
    previous: Array
    correlation: Array
    threshold: Array


class StripSurvey(NamedTuple):
    """What the dense pass found on one strip."""

    entries: Entries  # only the first `length` are filled
    length: int
    worst_ratio: float
    start: int
    slack: Array


class Screen(NamedTuple):
    """Each position's slack, and the residual and filters for which it holds."""

    slack: Array
    residual: Array
    filters: Array


class CodeBlock:
    """min_z ½‖R(y − P_B Σ d_k ⊛ z_k)‖² + Σ t ⊙ |z|, with the filters fixed.

    `thresholds` t is a number, or an array shaped like the result of `FilterBank.correlate`.
    A positive `concavity` bends the penalty into the minimax concave one.
    """

    def __init__(self, model: Model, thresholds: Array | float, concavity: float = 0.0) -> None:
        self.model = model
        if np.ndim(thresholds) == 0:
            thresholds = np.full((1, model.bank.width), thresholds)
        self.thresholds = np.ascontiguousarray(thresholds, np.float32)
        self.thresholds[:, model.bank.count :] = np.inf
        self.concavity = float(concavity)
        self.previous = model.value
        self.screen: Screen | None = None
        self.positions_correlated = 0
        self._lists: dict[int, Entries] = {}
        self._majorizer: tuple[FilterBank, Array] | None = None
        self._earlier_residual: tuple[FilterBank, Array] | None = None

    def majorizer(self) -> Array:
        bank = self.model.bank
        if self._majorizer is None or self._majorizer[0] is not bank:
            self._majorizer = (bank, code_majorizer(bank))
        return self._majorizer[1]

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        model = self.model
        weights = extrapolation.astype(np.float32)
        # An all-zero filter has M = 0 and no gradient, so any positive M leaves its codes at zero.
        metric = np.where(majorizer > 0, majorizer, majorizer.max()).astype(np.float32)
        # The cap keeps the proximal problem convex.
        concavity = min(self.concavity, float(metric.min()) / 2)

        def shrink(found: StripSurvey) -> tuple[list[Array], Array]:
            kept, sums = kernels.shrink(
                tuple(found.entries), found.length, metric, weights, concavity, *found[3:]
            )
            return [array[:kept].copy() for array in found.entries[:4]], sums

        strips, screen = self.survey(self._extrapolated_residual(weights), False, shrink)
        *norms, penalty = np.sum([sums for _, sums in strips], axis=0).tolist()

        def accept() -> float:
            self._earlier_residual = (model.bank, model.residual.weighted)
            del model.support, model.value, self.previous  # makes room for their successors
            columns = zip(*(arrays for arrays, _ in strips), strict=True)
            position, channel, model.value, self.previous = map(np.concatenate, columns)
            strips.clear()
            model.support, model.penalty = Support(position, channel), penalty
            model.residual, self.screen = model.misfit(), screen
            return model.objective

        return Step(norms[0], norms[1], norms[2], norms[3], accept)

    def _extrapolated_residual(self, weights: Array) -> Array:
        model, earlier = self.model, self._earlier_residual
        if not weights.any():
            return model.residual.weighted
        if earlier is not None and earlier[0] is model.bank and np.ptp(weights) == 0:
            # Synthesis and R are linear, so the two residuals in hand give this one.
            return extrapolate(model.residual.weighted, earlier[1], float(weights[0]))
        guess = model.value - self.previous
        guess *= weights[model.support.channel]
        guess += model.value
        return model.misfit(value=guess).weighted

    def survey(
        self, residual: Array, best_only: bool, digest: Callable[[StripSurvey], Result]
    ) -> tuple[list[Result], Screen]:
        """The dense pass Dᵀ residual. `digest` takes each strip's survivors while in cache."""
        model, canvas, bank, screen = self.model, self.model.canvas, self.model.bank, self.screen
        slack = np.full(canvas.positions, -1, np.float32) if screen is None else screen.slack.copy()
        norm = _largest_norm(bank.filters)
        shift = 0.0 if screen is None else _largest_norm(bank.filters - screen.filters)
        spectral = np.empty((0, 0), np.float32)
        if bank.prefers_fft:
            spectral = bank.correlate_by_fft(residual)
        layouts = (bank.table, bank.atoms, bank.extents)
        codes = (*model.support, model.value, self.previous)

        def visit(task: tuple[slice, slice]) -> tuple[Result, int]:
            strip, part = task
            start, own_slack = strip.start, slack[strip]
            if screen is not None:
                both = (residual[start:], screen.residual[start:])
                kernels.spend_slack(own_slack, *both, canvas.pitch, bank.size, norm, shift)
            room = len(own_slack) * bank.count
            if best_only:
                room = len(own_slack) + part.stop - part.start
            entries = self._scratch(room)
            length, worst, evaluated = kernels.survey(
                residual,
                canvas.pitch,
                start,
                own_slack,
                layouts,
                spectral,
                self.thresholds,
                best_only,
                tuple(array[part] for array in codes),
                tuple(entries),
                aligned_zeros(kernels.BATCH, bank.width),
            )
            return digest(StripSurvey(entries, length, worst, start, own_slack)), evaluated

        tasks = list(zip(canvas.strips, canvas.split(model.support.position), strict=True))
        visited = parallel_map(visit, tasks)
        self.positions_correlated += sum(evaluated for _, evaluated in visited)
        return [result for result, _ in visited], Screen(slack, residual, bank.filters)

    def _scratch(self, room: int) -> Entries:
        """This thread's list, reused because mapping fresh pages costs more than filling them.

        Room for the worst case costs nothing, since pages that are never written are never mapped.
        """
        entries = self._lists.get(get_ident())
        if entries is None or len(entries.position) < room:
            kinds = (np.int32, np.int16, *[np.float32] * 4)
            entries = Entries(*(np.empty(room + room // 8, kind) for kind in kinds))
            self._lists[get_ident()] = entries
        return entries


def _largest_norm(filters: Array) -> float:
    return float(np.sqrt(np.einsum("kij,kij->k", filters, filters).max()))
