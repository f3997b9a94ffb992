"""The numeric types used in annotations, and indexing."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Float: TypeAlias = float | np.float32


def last_axes(slices: Iterable[slice]) -> tuple[Any, ...]:
    """The index that applies these slices to an array's last axes."""
    return (..., *slices)
