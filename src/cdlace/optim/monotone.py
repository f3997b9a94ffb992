"""Block descent with momentum that never raises the objective."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from cdlace.optim.fbpgm import next_momentum

# Undamped, the objective falls as fast, but the iterates ring, and no duality gap certifies them.
_DAMPED, _DAMPING = 0.95, 5.0


class DescentBlock(Protocol):
    """One block of variables, with the others held fixed."""

    def advance(self, weight: float) -> bool:
        """Step from x + weight·(x − x⁻) if that lowers the objective, and say whether it did.

        Without momentum the step minimises a majorizer, and so always succeeds.
        """


@dataclass
class MonotoneDescent:
    """Takes the momentum of equation (10), damped, and restarts it whenever a step is refused."""

    blocks: Sequence[DescentBlock]
    theta: float = 1.0

    def iterate(self) -> None:
        self.theta, weight = next_momentum(self.theta)
        weight = min(weight, max(_DAMPED, 1 - _DAMPING / self.theta))
        for block in self.blocks:
            if not block.advance(weight):
                self.theta, weight = 1.0, 0.0
                block.advance(weight)
