"""A run of the unrolled denoiser's steps at one level of its pyramid."""

from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.kernels.unrolled import HALF, Layer, Sites, step, step_gradient
from cdlace.backends.cpu.kernels.vectors import masked_difference
from cdlace.backends.cpu.runtime.simd import aligned_empty, aligned_zeros
from cdlace.problem.geometry import Geometry

_MATRICES = ("analysis", "synthesis", "pooling", "gate")
_VECTORS = ("threshold", "own", "bias", "carry")


def _aligned(array: Array) -> Array:
    out = aligned_empty(*array.shape)
    out[...] = array
    return out


class _Layout:
    """A batch of images on a canvas, with a code at every other pixel of every other row."""

    def __init__(self, shape: tuple[int, ...], size: int, filters: int, envelopes: int) -> None:
        batch, height, width, self.channels = shape
        self.canvas = canvas = Canvas(Geometry(((height, width),) * batch, (size - 1,) * 2))
        self._grids, self._margin = (batch, *canvas.geometry.code_shape(0)), size - 2
        corners = np.arange(canvas.positions).reshape(self._grids)[:, ::2, ::2].ravel()
        rows, columns = self._grids[1] // 2, self._grids[2] // 2
        self.envelope_shape = (batch, rows + 2, columns + 2, envelopes)
        image, row, column = np.indices((batch, rows, columns)).reshape(3, -1)
        spots = np.ravel_multi_index((image, row + 1, column + 1), self.envelope_shape[:3])
        around = (np.arange(-1, 2)[:, None] * (columns + 2) + np.arange(-1, 2)).ravel()
        lag = (size // 2 - 1) // 2  # from a code's place on its grid to its filter's centre
        cell_shape = (batch, -(-height // 4) + 2, -(-width // 4) + 2)
        cell = (image, np.maximum(row - lag, 0) // 2, np.maximum(column - lag, 0) // 2)
        self.sites = Sites(
            np.searchsorted(corners, np.append(canvas.strips.edges[:, 0], canvas.positions)),
            corners * self.channels,
            spots * envelopes,
            np.ravel_multi_index(cell, cell_shape) * filters,
            (size, canvas.pitch() * self.channels, size * self.channels, 1),
            around * envelopes,
        )
        self.mask = self.pack(np.ones(shape, np.float32))

    def zeros(self) -> Array:
        return aligned_zeros(self.canvas.size * self.channels)

    def images(self, flat: Array) -> Array:
        grids = flat[: self.canvas.positions * self.channels].reshape(*self._grids, self.channels)
        return grids[:, self._margin :, self._margin :]

    def pack(self, images: Array) -> Array:
        flat = self.zeros()
        self.images(flat)[...] = images
        return flat

    def pad_envelopes(self, envelopes: Array | None = None) -> Array:
        padded = aligned_zeros(*self.envelope_shape)
        if envelopes is not None:
            padded[:, 1:-1, 1:-1] = envelopes
        return padded


_layout = lru_cache(maxsize=8)(_Layout)


class Steps:
    def __init__(self, weights: Mapping[str, Array], size: int, saturation: float) -> None:
        steps, self.envelopes, self.filters = weights["gate"].shape
        self.size, self.taps = size, weights["analysis"].shape[1]
        padding = [(0, 0), (0, 0), (0, -(self.taps // size) % HALF), (0, 0)]
        padded = [
            np.pad(weights[name].reshape(steps, size, -1, self.filters), padding)
            for name in _MATRICES[:2]
        ]
        tables = [weights[name] for name in _MATRICES]
        transposes = [w.reshape(steps, -1, self.filters).mT for w in (*padded, *tables[2:])]
        tables.append(np.stack([weights[name] for name in _VECTORS], axis=1))
        tables.append(weights["neighbours"].reshape(steps, 9, -1))
        by_step = zip(*map(_aligned, tables + transposes), strict=True)
        self.layers = [Layer._make((*layer, float(saturation))) for layer in by_step]

    def _run(
        self,
        target: Array,
        noise: Array,
        start: Array | None,
        records: list[tuple[Array, ...]] | None,
    ) -> tuple[Array, Array]:
        layout = _layout(target.shape, self.size, self.filters, self.envelopes)
        sites, target, synthesis = layout.sites, layout.pack(target), layout.zeros()
        drives = carried = aligned_zeros(len(sites.pixels), self.filters)
        earlier, envelopes = layout.pad_envelopes(), layout.pad_envelopes(start)
        for layer in self.layers:
            residual, synthesis, earlier, envelopes = synthesis, layout.zeros(), envelopes, earlier
            masked_difference(target, residual, layout.mask)
            if records is not None:
                drives, envelopes = aligned_empty(*carried.shape), layout.pad_envelopes()
                records.append((residual, earlier, drives, envelopes))
            arrays = (noise, residual, earlier, carried, drives, envelopes, synthesis)
            step(layout.canvas.strip_count, sites, layer, *arrays)
        return layout.images(synthesis), envelopes[:, 1:-1, 1:-1]

    def __call__(self, target: Array, noise: Array, start: Array | None) -> tuple[Array, Array]:
        return self._run(target, np.ascontiguousarray(noise, np.float32), start, None)

    def traced(
        self, target: Array, noise: Array, start: Array | None
    ) -> tuple[Array, Array, Callable[[Array, Array], dict[str, Array]]]:
        noise, records = _aligned(noise), list[tuple[Array, ...]]()
        layout = _layout(target.shape, self.size, self.filters, self.envelopes)

        def gradients(d_synthesis: Array, d_envelopes: Array) -> dict[str, Array]:
            return self._gradients(layout, noise, records, d_synthesis, d_envelopes)

        return *self._run(target, noise, start, records), gradients

    def _gradients(
        self,
        layout: _Layout,
        noise: Array,
        records: list[tuple[Array, ...]],
        d_synthesis: Array,
        d_envelopes: Array,
    ) -> dict[str, Array]:
        strips, steps = layout.canvas.strip_count, len(self.layers)
        edges = np.cumsum([self.taps, self.taps, self.envelopes, self.envelopes])
        d_tables = aligned_zeros(steps, strips, edges[-1] + len(_VECTORS), self.filters)
        d_neighbours = aligned_zeros(steps, strips, 3, 3, self.envelopes)
        d_carried = aligned_zeros(len(layout.sites.pixels), self.filters)
        d_noise, d_target = aligned_zeros(*noise.shape), layout.zeros()
        given = (layout.pack(d_synthesis), layout.pad_envelopes(d_envelopes))
        for t in reversed(range(steps)):
            d_residual, d_earlier = layout.zeros(), layout.pad_envelopes()
            wanted = (d_carried, d_residual, d_earlier, d_noise, d_tables[t], d_neighbours[t])
            step_gradient(strips, layout.sites, self.layers[t], noise, records.pop(), given, wanted)
            d_residual *= layout.mask
            d_target += d_residual
            given = (-d_residual, d_earlier)
        *matrices, vectors = np.split(d_tables.sum(1), edges, axis=1)
        return dict(
            zip(_MATRICES + _VECTORS, [*matrices, *vectors.swapaxes(0, 1)], strict=True)
        ) | {
            "neighbours": d_neighbours.sum(1),
            "target": layout.images(d_target),
            "noise": d_noise,
            "start": given[1][:, 1:-1, 1:-1],
        }
