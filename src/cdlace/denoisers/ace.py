"""The denoiser of Chun and Fessler: equations (24) and (25)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from cdlace.arrays import Array
from cdlace.models.codes import CodeBlock
from cdlace.models.fit import DataFit
from cdlace.models.model import Model
from cdlace.operators.highpass import Boundary, Difference, HighPass
from cdlace.optim.fbpgm import FBPGM


@dataclass(frozen=True)
class AceDenoiser:
    """min ½‖b − P_B Σ d_k ⊛ a_k − ρ‖² + α′ Σ ‖a_k‖₁ + β′‖Cρ‖², for an image b on [0, 1].

    α′ = alpha·σ and β′ = beta·σ. The solver is FBPG-M on the codes alone, from zero, with the
    majorizer of Lemma 3.2. It is stopped early, and the result depends on that: the minimiser
    itself denoises worse. A positive `concavity` turns the soft threshold into a firm one.
    """

    filters: Array
    alpha: float
    beta: float
    difference: Difference
    boundary: Boundary = "reflective"
    tol: float = 1e-3
    max_iter: int = 100
    concavity: float = 0.0

    def model(self, noisy: Array, sigma: float) -> Model:
        # (24) has β′ where (1) has β/2, so it is 2β′ that enters (2) and (4).
        highpass = HighPass(2 * self.beta * sigma, self.difference, self.boundary)
        return Model(DataFit([noisy], self.filters.shape[-1], highpass), self.filters)

    def iterates(self, model: Model, thresholds: Array | float) -> Iterator[str | None]:
        """Advance `model` an iteration at a time, giving the test of (26) that holds, if any."""
        solver = FBPGM([CodeBlock(model, thresholds, self.concavity)], model.objective, self.tol)
        while True:
            yield solver.iterate()

    def solve(self, model: Model, thresholds: Array | float) -> Array:
        """Run to the paper's stopping rule, and return the denoised image."""
        for stop in islice(self.iterates(model, thresholds), self.max_iter):
            if stop:
                break
        return model.reconstruction()[0]


def denoise_ace(noisy: Array, sigma: float, **settings: Any) -> Array:
    """`AceDenoiser(**settings)` applied to one image."""
    denoiser = AceDenoiser(**settings)
    return denoiser.solve(denoiser.model(noisy, sigma), denoiser.alpha * sigma)
