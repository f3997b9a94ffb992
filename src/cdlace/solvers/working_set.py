"""The fast solver's code update: coordinate descent on a working set that dense passes grow."""

from dataclasses import dataclass

from cdlace.solvers.code_block import CodeBlock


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
        self.model, self.thresholds = block.model, block.thresholds

    def grow(self) -> Optimality:
        """Admit each position's worst violator, drop the codes at rest, and measure optimality."""
        model = self.model
        model.refresh()  # sheds the rounding that sweeps have gathered
        found = model.space.admit(model.bank, model.codes, self.thresholds, model.residual.weighted)
        model.penalty = found.penalty
        # Scaled by `scale`, the residual is feasible for the dual problem.
        scale = 1 / max(found.ratio, 1.0)
        gap = (1 - scale) ** 2 * model.residual.value + found.penalty - scale * found.inner
        return Optimality(model.objective, max(gap, 0.0), found.violation)

    def advance(self, weight: float) -> bool:
        model, space = self.model, self.model.space
        error, weighted = model.extrapolated(weight)
        swept = weighted if weighted is error else space.copy(weighted)
        penalty = space.descend(model.bank, model.codes, self.thresholds, swept, weight)
        residual = model.fit.weigh(
            error if swept is error else space.add_difference(error, 1, swept, weighted)
        )
        if weight and residual.value + penalty > model.objective:
            return False
        model.accept_codes(penalty, residual)
        return True
