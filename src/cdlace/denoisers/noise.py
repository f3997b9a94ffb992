"""What is said about an image's noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Noise(NamedTuple):
    sigma: float  # the root mean square over places and channels
    is_correlated: bool = False
    follows_signal: bool = False
    has_impulses: bool = False

    def traits(self) -> list[str]:
        names = ("correlated", "signal-dependent", "with impulses")
        return [name for name, holds in zip(names, self[1:], strict=True) if holds]


def pooled(parts: Sequence[Noise]) -> Noise:
    sigmas, *traits = zip(*parts, strict=True)
    return Noise(float(np.hypot.reduce(sigmas) / len(sigmas) ** 0.5), *map(any, traits))
