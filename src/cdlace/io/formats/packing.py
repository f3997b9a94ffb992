"""What FITS and NIfTI share: integers with a slope and an intercept, in arrays of any size."""

import tempfile
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.io.formats.picture import check_size
from cdlace.series import Index, Series


class Packing(NamedTuple):
    """A value is slope·stored + intercept."""

    stored: np.dtype[Any]
    slope: float = 1.0
    intercept: float = 0.0

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of the values. An offset of half the range is how FITS stores unsigned integers."""
        stored = self.stored.newbyteorder("=")
        if (self.slope, self.intercept) == (1, 0):
            return stored
        if stored.kind == "i" and (self.slope, self.intercept) == (
            1,
            2 ** (8 * stored.itemsize - 1),
        ):
            return np.dtype(f"u{stored.itemsize}")
        return np.dtype("f8" if stored.itemsize > 2 else "f4")

    def values(self, stored: Any) -> Array:
        if self.dtype.kind == "u":
            return np.asarray(stored).astype(self.dtype) + self.dtype.type(self.intercept)
        if self.dtype.kind == "i":
            return np.asarray(stored, self.dtype)
        return (self.slope * np.asarray(stored, float) + self.intercept).astype(self.dtype)

    def packed(self, values: Array) -> Array:
        if self.dtype.kind != "f":
            return (values - self.dtype.type(self.intercept)).astype(self.stored)
        stored = (values.astype(float) - self.intercept) / self.slope
        if self.stored.kind != "f":
            stored = np.rint(stored).clip(np.iinfo(self.stored).min, np.iinfo(self.stored).max)
        return stored.astype(self.stored)

    def series(self, shape: tuple[int, ...], read: Callable[[Index], Any], blank: Any) -> Series:
        """Frames along all axes but the last two. `blank` is the stored mark of a missing pixel."""
        if self.stored.kind not in "iuf":
            raise ValueError(f"it holds {self.stored} values, and not real numbers")
        check_size(shape[-2] * shape[-1])
        no_data = None if blank is None else self.values([blank]).item()
        axes, lead = "YX".rjust(len(shape), "Q"), len(shape) - 2
        return Series(
            shape, axes, self.dtype, lead, lambda at: self.values(read(at)), no_data=no_data
        )


def spooled(shape: tuple[int, ...], dtype: np.dtype[Any], frames: Iterable[Array]) -> Array:
    """The frames as one array in a temporary file, for libraries that write only whole arrays."""
    with tempfile.TemporaryFile() as file:
        for frame in frames:
            file.write(np.ascontiguousarray(frame, dtype).data)
        file.flush()
        return np.memmap(file, dtype, "c", shape=shape)
