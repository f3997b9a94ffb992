"""Sparse coding to a stated accuracy, by either solver."""

import math
from collections.abc import Callable

from cdlace.optim.fbpgm import FBPGM
from cdlace.optim.monotone import MonotoneDescent
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.working_set import Optimality, WorkingSet

_FIRST_SWEEPS, _SWEEPS_PER_PASS = 4, 12
_FBPGM_STEPS_PER_CHECK = 25
TINY, _FALL = 2e-3, 0.5  # a threshold under this share of the largest is approached in such steps
_SETTLING = 20.0  # a gap of tol is within reach once a pass gains under this many times tol²


def approach(
    block_at: Callable[[float], CodeBlock],
    largest: float,
    alpha: float,
    max_passes: int,
    callback: Callable[[float], object] | None = None,
) -> int:
    """Lower the threshold from `largest` towards a tiny `alpha`, and return the passes taken.

    A small threshold at once admits many codes that must then leave again, and they leave at a pace
    that is in proportion to it.
    """
    level, passes = largest * _FALL**3, 0
    while alpha < min(level, TINY * largest) and passes < max_passes:
        working_set = WorkingSet(block_at(level))
        descent, model = MonotoneDescent([working_set]), working_set.model
        for _ in range(2):
            working_set.grow()
            passes += 1
            if callback:
                callback(model.residual.value + model.penalty * alpha / level)
            for _ in range(_SWEEPS_PER_PASS):
                descent.iterate()
        level *= _FALL
    return passes


def solve_codes(
    block: CodeBlock,
    tolerance: float,
    violation: float,
    max_passes: int,
    solver: str = "fast",
    callback: Callable[[float], object] | None = None,
) -> tuple[Optimality, bool]:
    """Solve `block` until its duality gap is at most `tolerance` times the objective.

    Thresholds near zero leave no useful dual point, so the solver also stops once the optimality
    conditions hold to within `violation`. Returns the final state, and whether either test holds.
    """

    def is_solved(state: Optimality) -> bool:
        return state.gap <= tolerance * state.objective or state.violation <= violation

    working_set, model, passes = WorkingSet(block), block.model, 0
    descent, fbpgm = MonotoneDescent([working_set]), FBPGM([block], model.objective, 0.0)
    earlier, wait, is_cold = math.inf, 0.0, solver == "fast" and not model.has_codes()
    while True:
        state, wait = working_set.grow(exactly=solver != "fast"), wait - 1
        is_near = earlier - state.objective < _SETTLING * tolerance**2 * state.objective
        is_due = (is_near and wait <= 0) or passes >= max_passes
        if not model.fit.is_exact and (is_due or is_solved(state)):
            state = working_set.grow(exactly=True)
        if is_due and tolerance and not is_solved(state):
            state = working_set.tightened(state, tolerance * state.objective)
            wait = 3 * math.log(max(state.gap / (tolerance * state.objective), 1))
        if callback:
            callback(state.objective)
        if is_solved(state) or passes >= max_passes:
            return state, is_solved(state)
        earlier = state.objective
        if solver == "fast":
            passes += 1
            if is_cold:
                working_set.ease_in(passes)
            # The first working sets are far from the last, and not worth solving well.
            for _ in range(min(_FIRST_SWEEPS + passes - 1, _SWEEPS_PER_PASS)):
                descent.iterate()
        else:
            for _ in range(min(_FBPGM_STEPS_PER_CHECK, max_passes - passes)):
                fbpgm.iterate()
                passes += 1
