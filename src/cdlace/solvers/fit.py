"""The data term ½‖R(y − P_B x)‖² of equation (3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cdlace import backends
from cdlace.arrays import Array
from cdlace.backends.protocol import Signal
from cdlace.problem.geometry import Geometry
from cdlace.problem.highpass import HighPass


class Residual(NamedTuple):
    """The misfit of a synthesis x."""

    error: Signal  # e = y − P_B x, zero outside the observed pixels
    weighted: Signal  # RᵀRe, which is minus the gradient in x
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
        geometry = Geometry(tuple(image.shape for image in images), filter_size)
        self.space = backends.current().space(geometry, masks)
        self.highpass, self.is_masked = highpass, masks is not None
        # R removes a constant, so taking it out first changes nothing but float32's rounding.
        self._means = [
            float(np.mean(image, where=masks[index] != 0 if masks else True)) if highpass else 0.0
            for index, image in enumerate(images)
        ]
        self.target = self.space.pack(map(np.subtract, images, self._means))
        self._lowpass = self.space.lowpass(highpass) if highpass else None

    def largest_eigenvalue(self) -> float:
        """λmax of RᵀR, or a bound on it."""
        if self.highpass is None or self.is_masked:
            return 1.0
        return max(map(self.highpass.largest_eigenvalue, set(self.space.geometry.shapes)))

    def residual(self, synthesis: Signal) -> Residual:
        """The misfit of `synthesis`, which is overwritten."""
        squares = self.space.subtract_from(self.target, synthesis)
        if self.highpass is None:
            return Residual(synthesis, synthesis, squares / 2)
        return self.weigh(synthesis)

    def weigh(self, error: Signal) -> Residual:
        weighted = error
        if self._lowpass is not None:
            weighted = self._lowpass(error)
            self.space.subtract_from(error, weighted)
        return Residual(error, weighted, self.space.dot(error, weighted) / 2)

    def lowpass_parts(self, error: Signal) -> list[Array]:
        """Each image's ρ for this `error`: equation (2), or zero for conventional CDL."""
        parts = self.space.unpack(self._lowpass(error) if self._lowpass else self.space.zeros())
        return [part + np.float64(mean) for part, mean in zip(parts, self._means, strict=True)]
