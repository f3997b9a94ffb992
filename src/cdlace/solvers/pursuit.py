"""Sparse coding to a stated accuracy, by either solver."""

from collections.abc import Callable

from cdlace.optim.fbpgm import FBPGM
from cdlace.optim.monotone import MonotoneDescent
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.working_set import Optimality, WorkingSet

_SWEEPS_PER_PASS = 12
_FBPGM_STEPS_PER_CHECK = 25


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
    working_set, passes = WorkingSet(block), 0
    descent, fbpgm = MonotoneDescent([working_set]), FBPGM([block], block.model.objective, 0.0)
    while True:
        state = working_set.grow()
        if callback:
            callback(state.objective)
        converged = state.gap <= tolerance * state.objective or state.violation <= violation
        if converged or passes >= max_passes:
            return state, converged
        if solver == "fast":
            passes += 1
            # The first working sets are far from the last, and not worth solving well.
            for _ in range(min(passes, _SWEEPS_PER_PASS)):
                descent.iterate()
        else:
            for _ in range(min(_FBPGM_STEPS_PER_CHECK, max_passes - passes)):
                fbpgm.iterate()
                passes += 1
