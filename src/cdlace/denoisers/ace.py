"""The denoiser of Chun and Fessler: equations (24) and (25)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from cdlace.arrays import Array
from cdlace.denoisers.thresholds import Weighting, weighted_thresholds
from cdlace.optim.fbpgm import FBPGM
from cdlace.problem.highpass import Boundary, Difference, HighPass
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model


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
    boundary: Boundary
    tol: float
    max_iter: int
    concavity: float = 0.0

    def model(self, noisy: Array, sigma: float) -> Model:
        # (24) has β′ where (1) has β/2, so it is 2β′ that enters (2) and (4).
        highpass = HighPass(2 * self.beta * sigma, self.difference, self.boundary)
        return Model(DataFit([noisy], self.filters.shape[1:], highpass), self.filters)

    def iterates(self, model: Model, thresholds: Array | float) -> Iterator[str | None]:
        """Advance `model` an iteration at a time, giving the test of (26) that holds, if any."""
        block = CodeBlock(model, 1.0, thresholds, self.concavity)
        solver = FBPGM([block], model.objective, self.tol)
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


def denoise_ace_weighted(
    noisy: Array, sigma: float, weighting: Weighting, parameter: float, **settings: Any
) -> Array:
    """Solve (24) for a pilot, and again with α′ replaced by Carrera et al.'s weights.

    Those come from the correlations of the filters with the pilot's high-pass part.
    """
    denoiser = AceDenoiser(**settings)
    model = denoiser.model(noisy, sigma)
    pilot = model.space.pack([denoiser.solve(model, denoiser.alpha * sigma)])
    correlation = model.space.correlate(model.bank, model.fit.weigh(pilot).weighted)
    thresholds = weighted_thresholds(weighting, correlation, sigma, parameter)
    del correlation
    return denoiser.solve(model.restarted(), thresholds)
