"""The code block: problem (20), which is also the denoiser (25) and weighted coding."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.protocol import Bank
from cdlace.optim.fbpgm import Step
from cdlace.solvers.model import Model


class CodeBlock:
    """min_z ½‖R(y − P_B Σ d_k ⊛ z_k)‖² + α Σ w ⊙ |z|, with the filters fixed.

    `weights` broadcasts to the codes' shape. A positive `concavity` bends the penalty into the
    minimax concave one. `positive` and `group` are those of `Space.thresholds`.
    """

    def __init__(
        self,
        model: Model,
        alpha: float,
        weights: Array | float = 1.0,
        concavity: float = 0.0,
        positive: bool = False,
        group: int = 1,
    ) -> None:
        self.model, self.concavity = model, float(concavity)
        scale = alpha / model.fit.scale
        self.thresholds = model.space.thresholds(model.bank, weights, scale, positive, group)
        self._majorizer: tuple[Bank, Array] | None = None

    def majorizer(self) -> Array:
        """Lemma 3.2."""
        bank = self.model.bank
        if self._majorizer is None or self._majorizer[0] is not bank:
            self._majorizer = (bank, self.model.space.code_majorizer(bank))
        return self._majorizer[1]

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        """(23): z⁺ = S(ź + M⁻¹DᵀRᵀR(y − P_B Dź)), with thresholds αw/M."""
        model, weights = self.model, extrapolation.astype(np.float32)
        # An all-zero filter has M = 0 and no gradient, so any positive M leaves its codes at zero.
        metric = np.where(majorizer > 0, majorizer, majorizer.max()).astype(np.float32)
        concavity = min(self.concavity, float(metric.min()) / 2)  # keeps the step's problem convex
        residual = model.extrapolated(weights).weighted
        sums, penalty = model.space.prox_step(
            model.bank, model.codes, self.thresholds, residual, metric, weights, concavity
        )

        def accept() -> float:
            model.accept_codes(penalty)
            return model.objective

        return Step(*sums, accept)
