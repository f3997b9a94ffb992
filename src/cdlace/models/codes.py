"""The code block: problem (20), which is also the denoiser (25) and weighted coding."""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.entries import Proximal
from cdlace.kernels.screening import spend_slack
from cdlace.kernels.survey import Scene, survey
from cdlace.models.majorizers import code_majorizer
from cdlace.models.model import Model
from cdlace.operators.filterbank import FilterBank
from cdlace.optim.fbpgm import Step

_NO_STEP = Proximal(np.empty(0, np.float32), np.empty(0, np.float32), 0.0)
_FIRST_ROOM = 2**25  # codes. Unused room costs only addresses, and too little a second pass.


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
        self.screen: Screen | None = None
        self.positions_correlated = 0
        self._majorizer: tuple[FilterBank, Array] | None = None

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
        step = Proximal(metric, weights, min(self.concavity, float(metric.min()) / 2))
        *norms, penalty = self.survey(model.extrapolated(weights)[1], step).sum(0).tolist()

        def accept() -> float:
            model.accept_codes(penalty)
            return model.objective

        return Step(norms[0], norms[1], norms[2], norms[3], accept)

    def survey(self, residual: Array, step: Proximal = _NO_STEP) -> Array:
        """The dense pass Dᵀ residual, which rewrites the lists. Returns each strip's sums."""
        model, canvas, bank = self.model, self.model.canvas, self.model.bank
        slack = self._slack(residual)
        if (given := bank.correlate_by_shortcut(residual)) is None:
            given = np.empty((0, 0), np.float32)
        filters = (bank.table, *bank.layouts, given)
        scene = Scene(residual, canvas.pitch, canvas.strip_edges, *filters, self.thresholds)
        longest = model.codes.position.shape[1]
        room = max(int(model.codes.lengths().max()) + longest, 4 * longest)
        if step is not _NO_STEP:
            room = min(longest * bank.count, _FIRST_ROOM // canvas.strips + 1)
        strips, sums = np.arange(canvas.strips), np.empty((canvas.strips, 5))
        while len(strips):
            codes = model.codes = model.codes.with_room(room)
            self.positions_correlated += int(
                survey(len(strips), strips, scene, slack, codes, step, sums)
            )
            strips, room = strips[strips >= 0], codes.value.shape[1] + 1
        self.screen = Screen(slack, residual, bank.filters)
        return sums

    def _slack(self, residual: Array) -> Array:
        """What is left of the slack at this residual and the model's filters."""
        canvas, bank, screen = self.model.canvas, self.model.bank, self.screen
        if screen is None:
            return np.full(canvas.positions, -1, np.float32)
        norms = map(_largest_norm, (bank.filters, bank.filters - screen.filters))
        images = (screen.slack, residual, screen.residual)
        spend_slack(canvas.strips, canvas.strip_edges, *images, canvas.pitch, bank.size, *norms)
        return screen.slack


def _largest_norm(filters: Array) -> float:
    return float(np.sqrt(np.square(filters, dtype=float).sum((1, 2)).max()))
