"""The fast block proximal gradient method with majorizers: Algorithm 1 of Chun and Fessler."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from cdlace.arrays import Array

DELTA = 1 - np.finfo(float).eps
RESTART_COSINE = math.cos(math.radians(95))


@dataclass(frozen=True)
class Step:
    """A proposed update from x to x⁺ by way of the extrapolated x́; u = x́ − x⁺ and v = x⁺ − x."""

    inner: float  # ⟨Mu, v⟩
    mapping_squares: float  # ‖Mu‖²
    move_squares: float  # ‖v‖²
    squares: float  # ‖x⁺‖²
    accept: Callable[[], float]  # makes x⁺ the block's value, and returns the objective

    @property
    def overshoots(self) -> bool:
        """The gradient restart test (14). It is false when either vector is zero."""
        scale = math.sqrt(self.mapping_squares * self.move_squares)
        return scale > 0 and self.inner > RESTART_COSINE * scale

    def is_below(self, tolerance: float) -> bool:
        """Whether ‖x⁺ − x‖/‖x⁺‖ < tolerance, where 0/0 counts as 0."""
        return self.move_squares < tolerance**2 * self.squares or self.move_squares == 0 < tolerance


class Block(Protocol):
    """One block of variables, with the others held fixed."""

    def majorizer(self) -> Array:
        """The diagonal of M ⪰ the block's Hessian."""

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        """x⁺ = Prox(x́ − M⁻¹∇f(x́); M), where x́ = x + W(x − x⁻).

        It may overwrite x⁻, so a second proposal in its place must have W = 0.
        """


def next_momentum(theta: float) -> tuple[float, float]:
    """Equation (10): the next θ and the weight w."""
    following = (1 + math.sqrt(1 + 4 * theta**2)) / 2
    return following, (theta - 1) / following


@dataclass
class FBPGM:
    """Minimises f(x₁, …, x_B) + Σ r_b(x_b), one proximal step per block and iteration.

    `momentum=False` gives plain BPG-M, and `restart=False` turns off the test (14). A restart
    repeats the step without extrapolation and leaves θ alone, as the authors' toolbox does.
    """

    blocks: Sequence[Block]
    objective: float
    tolerance: float
    momentum: bool = True
    restart: bool = True
    stop_on_increase: bool = True
    theta: float = 1.0
    weight: float = 0.0
    restarts: int = 0
    majorizers: dict[int, Array] = field(default_factory=dict)

    def iterate(self) -> str | None:
        """Update each block once. Returns which test of (26) holds, if one does."""
        start, decreased, settled = self.objective, False, True
        for index, block in enumerate(self.blocks):
            majorizer = block.majorizer()
            extrapolation = self._extrapolation(majorizer, self.majorizers.get(index, majorizer))
            step = block.propose(majorizer, extrapolation)
            if self.restart and step.overshoots and extrapolation.any():
                step = block.propose(majorizer, np.zeros_like(extrapolation))
                self.restarts += 1
            self.objective = step.accept()
            self.majorizers[index] = majorizer
            decreased |= self.objective < start
            settled &= step.is_below(self.tolerance)
        if self.momentum:
            self.theta, self.weight = next_momentum(self.theta)
        if settled:
            return "tolerance"
        return "objective" if self.stop_on_increase and not decreased else None

    def _extrapolation(self, majorizer: Array, earlier: Array) -> Array:
        """Equation (11). Variables with M = 0 don't affect f, and get no momentum."""
        ratio = np.divide(earlier, majorizer, out=np.zeros(majorizer.shape), where=majorizer > 0)
        return DELTA * np.minimum(self.weight, np.sqrt(ratio))
