"""The papers' models with a forward operator in their data term."""

from dataclasses import replace

import numpy as np

from cdlace.arrays import Array
from cdlace.denoisers.thresholds import weighted_thresholds
from cdlace.dictionary import Dictionary
from cdlace.problem import paper
from cdlace.problem.highpass import HighPass
from cdlace.restorers.problem import Inverse
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.general_fit import GeneralFit, Measured
from cdlace.solvers.model import Model
from cdlace.solvers.pursuit import solve_codes

_LEVEL, _LEAST_NOISE = 0.3, 0.01
_TOLERANCE, _PASSES = 0.02, 20
_TYPICAL = 0.1  # the correlation with the pilot at which a reciprocal weight is 1


def restore_sparse(
    problem: Inverse, strength: float, dictionary: Dictionary, is_weighted: bool = False
) -> Array:
    """Dz + ρ at the minimum of ½‖y − A(Dz + ρ)‖² + α′‖w ⊙ z‖₁ + β′‖Cρ‖², for ‖A‖ = 1.

    α′, β′ and C are those of Chun and Fessler's denoiser (24), at a level in the place of its σ.
    With `is_weighted`, that is the pilot for Carrera et al.'s reciprocal weights.
    """
    level, table = strength * _LEVEL * max(problem.noise, _LEAST_NOISE), paper.Denoising()
    alpha, highpass = table.cdl_alpha, HighPass(2 * table.cdl_beta, "gradient")
    if dictionary.highpass:
        alpha = table.ace_scale * paper.Training().alpha["cdl-ace"]
        highpass = replace(dictionary.highpass, beta=2 * table.ace_scale * dictionary.highpass.beta)
    forward, filters = problem.forward, dictionary.in_each_channel(problem.forward.shape[0])
    scale, measured = level * forward.norm**2, Measured(problem.measurements, forward)
    highpass = replace(highpass, beta=scale * highpass.beta)
    fit = GeneralFit([np.zeros(forward.shape)], dictionary.support, highpass, measured=measured)
    model = Model(fit, filters)

    def solve(weights: Array | float) -> Array:
        solve_codes(CodeBlock(model, scale * alpha, weights), _TOLERANCE, 0.0, _PASSES)
        return model.reconstruction()[0]

    pilot = solve(1.0)
    if not is_weighted:
        return pilot
    detail = model.space.pack([(dictionary.highpass or highpass)(pilot)])
    correlation = model.space.correlate(model.bank, detail)
    return solve(weighted_thresholds("reciprocal", correlation, _TYPICAL, 1 / _TYPICAL))
