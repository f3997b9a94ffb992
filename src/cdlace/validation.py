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


def check_values(array: Array, name: str = "the image") -> None:
    """Refuse arrays that are empty, not real, or not finite."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if not array.size:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
        count, first = finite.size - finite.sum(), np.unravel_index(finite.argmin(), array.shape)
        raise ValueError(
            f"{name} has {count} NaN or infinite value{'s' * int(count > 1)}; "
            f"the first is at index {tuple(map(int, first))}"
        )


def channels_last(image: Array, channel_axis: int | None) -> Array:
    """A view of one image as (rows, columns, channels).

    Without `channel_axis`, three axes are taken as colour only if the last is the one short axis.
    """
    if channel_axis is not None:
        if image.ndim != 3 or not -3 <= channel_axis < 3:
            raise ValueError(
                f"channel_axis={channel_axis} does not fit an array of shape {image.shape}"
            )
        return np.moveaxis(image, channel_axis, -1)
    if image.ndim == 2:
        return image[..., None]
    if image.ndim != 3:
        raise ValueError(
            f"an image has two axes, or three with colour; this has shape {image.shape}"
        )
    if image.shape[2] > 4 or min(image.shape[:2]) <= 4:
        raise ValueError(
            f"the axes of an array of shape {image.shape} are ambiguous: give channel_axis "
            "(--channel-axis) if one is colour, or pass a stack's pages one at a time"
        )
    return image
