"""The denoiser of one group of a frame's channels, set up from a sample of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cdlace.api.method import Choice
from cdlace.arrays import Array
from cdlace.denoisers.noise import Noise, pooled
from cdlace.denoisers.unrolled.safeguards import THIN, BlindDenoiser, denoise_white
from cdlace.images import scale
from cdlace.images.channels import plane_sigma
from cdlace.images.colour import opponent_basis
from cdlace.images.flat import flat_regions, is_drawn
from cdlace.images.impulses import Impulses
from cdlace.images.missing import filled_layers

_RESOLUTION = 1e-7  # of white: noise under float32's resolution is none
_ROUNDING = 0.4  # of one count: noise that is no more than rounding's


class _Part(NamedTuple):
    planes: slice
    noise: Noise
    denoise: Callable[[Array, Array], Array]  # of the planes and their given variance


class GroupDenoiser:
    """Arrays are (rows, columns, channels), in the picture's own units.

    `sigma` is the given σ at the sample's pixels, or None. `rough` is a quick estimate of it.
    """

    def __init__(
        self,
        sample: Array,
        missing: Array,
        sigma: Array | None,
        rough: float,
        choice: Choice,
        keep_impulses: bool,
    ) -> None:
        values, count = sample[~missing], sample.shape[2]
        self.basis, self.impulses, self.parts = opponent_basis(count), [], list[_Part]()
        given = None if sigma is None else float(np.hypot.reduce(sigma, None) / sigma.size**0.5)
        self.noise = Noise(given or 0.0)
        if not values.size or values.min() == values.max() or given == 0:
            return
        if given is None and is_drawn(sample):
            return
        if given and sigma is not None:
            scale.check_sigma(given, rough, values)
            # Half-way to equal noise in each colour: all the way would distort the hues too much.
            self.basis = self.basis * np.sqrt(given / sigma.mean((0, 1))) ** (count > 1)
        self.scale = scale.nominal_scale(values, given or rough)
        is_whole = sample.dtype.kind != "f" or np.array_equal(values, np.rint(values))
        step = is_whole / self.scale.white
        layers = self._filled(sample, missing)
        if choice.estimates_noise and not keep_impulses:
            self.impulses = [Impulses.of(layers[..., c], step) for c in range(count)]
        mended = self._mend(layers)
        planes, variance = layers @ self.basis.T, self._variance(sigma)
        network = choice.network(count)
        width = network.architecture.channels if network else 1
        pieces = (slice(first, first + width) for first in range(0, count, width))
        self.parts = [self._part(choice, at, planes, variance) for at in pieces]
        found = pooled([part.noise for part in self.parts])
        is_counted = np.ptp(layers) < 32 * step  # a few photons have less noise than that
        if not given and not is_counted and found.sigma < _ROUNDING * step:
            self.parts, found = [], Noise(found.sigma)
        self.parts = [part for part in self.parts if part.noise.sigma > _RESOLUTION]
        self.noise = found._replace(
            sigma=given or found.sigma * self.scale.white, has_impulses=bool(mended.any())
        )

    @property
    def smooths(self) -> bool:
        return bool(self.parts)

    @property
    def is_idle(self) -> bool:
        return not self.parts and not self.noise.has_impulses

    def _filled(self, layers: Array, missing: Array) -> Array:
        """A copy on the unit scale, without holes."""
        return filled_layers(self.scale.to_unit(np.where(missing, 0, layers)), missing)

    def _mend(self, layers: Array) -> Array:
        """Remove the impulses in place, and return where they were."""
        mended = np.zeros(layers.shape, bool)
        for c, impulses in enumerate(self.impulses):
            layers[..., c], mended[..., c] = impulses.removed(layers[..., c])
        return mended

    def _variance(self, sigma: Array | None) -> Array:
        """By plane, or NaN if it is not given."""
        if sigma is None:
            return np.full(len(self.basis), np.nan)
        return np.square(sigma / self.scale.white) @ self.basis.T**2

    def _part(self, choice: Choice, at: slice, planes: Array, variances: Array) -> _Part:
        sample, level = planes[..., at], float(np.sqrt(variances[..., at].mean()))
        network, is_given = choice.network(len(self.basis)), not np.isnan(level)
        if network and is_given:
            return _Part(at, Noise(level), lambda x, variance: denoise_white(network, x, variance))
        if network and choice.estimates_noise and min(sample.shape[:2]) >= THIN:
            blind = BlindDenoiser(network, sample)
            return _Part(at, blind.noise, lambda x, _: blind(x))
        # A camera's noise differs between luminance and colour, so each gets its own estimate.
        level = level if is_given else plane_sigma(sample[..., 0])
        usable = max(level, _RESOLUTION)
        if network:
            return _Part(
                at, Noise(level), lambda x, _: denoise_white(network, x, np.square(usable))
            )
        denoiser = choice.for_noise(usable, scale.snr_db(sample, usable))
        return _Part(at, Noise(level), lambda x, _: denoiser(x[..., 0])[..., None])

    def __call__(self, layers: Array, missing: Array, sigma: Array | None) -> tuple[Array, Array]:
        """The denoised tile, and the pixels that are to stay exactly as they were."""
        unit = self._filled(layers, missing)
        mended = self._mend(unit)
        kept = (missing | flat_regions(layers)[..., None] | (not self.parts)) & ~(mended & ~missing)
        planes, variance = unit @ self.basis.T, self._variance(sigma)
        for part in self.parts:
            planes[..., part.planes] = part.denoise(
                planes[..., part.planes], variance[..., part.planes]
            )
        return self.scale.from_unit(planes @ np.linalg.inv(self.basis).T), kept
