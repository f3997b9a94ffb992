"""Checks on what users pass in. Each error names the argument and what would be accepted."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from cdlace.arrays import Array


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_count(name: str, value: Any, least: int, most: float = math.inf) -> None:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        bounds = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")


def check_number(name: str, value: Any, allow_zero: bool = False) -> None:
    if (
        not isinstance(value, numbers.Real)
        or not 0 <= float(value) < math.inf
        or not (value or allow_zero)
    ):
        kind = "zero or a positive" if allow_zero else "a positive"
        raise ValueError(f"{name} must be {kind} finite number, not {value!r}")


def check_values(
    array: Array,
    name: str = "the image",
    allow_missing: bool = False,
    shape: tuple[int, ...] | None = None,
) -> None:
    """Refuse arrays that are empty, not real, or not finite. `shape` is that of their whole."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if not array.size:
        raise ValueError(f"{name} is empty: its shape is {shape or array.shape}")
    if array.dtype.kind != "f" or shape:
        return
    bad = np.ma.filled(np.isinf(array), False) if allow_missing else ~np.isfinite(array)
    if count := int(bad.sum()):
        first = tuple(map(int, np.unravel_index(bad.argmax(), array.shape)))
        raise ValueError(
            f"{name} has {count} {'NaN or ' * (not allow_missing)}infinite "
            f"value{'s' * (count > 1)}; the first is at index {first}"
        )
