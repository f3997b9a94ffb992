"""The data term ½‖R(y − P_B x)‖² of equation (3)."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.descent import Window
from cdlace.kernels.vectors import dot, masked_difference
from cdlace.operators.canvas import Canvas
from cdlace.operators.highpass import HighPass
from cdlace.operators.lowpass import LowPass


class Residual(NamedTuple):
    """The misfit of a synthesised canvas x."""

    error: Array  # e = y − P_B x, zero outside the observed pixels
    weighted: Array  # RᵀRe, which is minus the gradient in x
    value: float  # ½ eᵀRᵀRe


class DataFit:
    """The images to be explained. Without `highpass`, R = I: conventional CDL.

    `masks` mark the observed pixels, which P_B keeps.
    """

    def __init__(
        self,
        images: Sequence[Array],
        filter_size: int,
        highpass: HighPass | None = None,
        masks: Sequence[Array] | None = None,
    ) -> None:
        self.canvas = Canvas([image.shape for image in images], filter_size)
        self.highpass = highpass
        self.is_masked = masks is not None
        self.mask = self.canvas.pack([1.0] * len(images) if masks is None else masks)
        # R removes a constant, so taking it out first changes nothing but float32's rounding.
        self._means = [
            float(np.mean(image, where=mask != 0)) if highpass else 0.0
            for image, mask in zip(images, self.canvas.images(self.mask), strict=True)
        ]
        self.target = self.canvas.pack(map(np.subtract, images, self._means)) * self.mask
        observed = self.mask if self.is_masked else None
        self._lowpass = LowPass(highpass, self.canvas, observed) if highpass else None

    @cached_property
    def window(self) -> Window:
        hidden, covered, size = self.mask == 0, 1, self.canvas.filter_size
        while covered < size:  # a dilation by the filters' square, which doubles in each round
            step = min(covered, size - covered)
            for shift in (step, step * self.canvas.pitch):
                hidden = hidden[:-shift] | hidden[shift:]
            covered += step
        return Window(self.canvas.pitch, self.mask, hidden)

    def largest_eigenvalue(self) -> float:
        """λmax of RᵀR, or a bound on it."""
        if self.highpass is None or self.is_masked:
            return 1.0
        return max(map(self.highpass.largest_eigenvalue, set(self.canvas.shapes)))

    def residual(self, synthesis: Array) -> Residual:
        """The misfit of `synthesis`, which is overwritten."""
        squares = masked_difference(self.target, synthesis, self.mask)
        if self.highpass is None:
            return Residual(synthesis, synthesis, squares / 2)
        return self.weigh(synthesis)

    def weigh(self, error: Array) -> Residual:
        weighted = error
        if self._lowpass is not None:
            weighted = self._lowpass(error)
            masked_difference(error, weighted, self.mask)
        return Residual(error, weighted, dot(error, weighted) / 2)

    def lowpass_parts(self, error: Array) -> list[Array]:
        """Each image's ρ for this `error`: equation (2), or zero for conventional CDL."""
        parts = self.canvas.images(self._lowpass(error) if self._lowpass else self.canvas.zeros())
        return [part + np.float64(mean) for part, mean in zip(parts, self._means, strict=True)]
