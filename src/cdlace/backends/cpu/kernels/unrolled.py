"""One step of the unrolled denoiser on a strip of codes, and its gradient.

`UnrolledDenoiser` has the equations. A step's weights are the rows of one table, with a column for
each filter: A, B, H, G, then τ, the own gain, the bias and the carry.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.product import window_product
from cdlace.backends.cpu.runtime.jit import helper, routine
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    Vector,
    aligned_scratch,
    fma,
    larger,
    load,
    magnitude,
    smaller,
    splat,
    store,
    where_positive,
    with_sign,
    zeros,
)
from cdlace.backends.cpu.runtime.team import strip_kernel

HALF = LANES // 2  # a filter's rows are padded to multiples of this, for adding to an image
_BATCH = 48  # positions that are in cache at once


class Sites(NamedTuple):
    """Where each code's patch, envelopes and noise levels start in their flat arrays."""

    bounds: Array  # strip s has the codes from bounds[s] up to bounds[s + 1]
    pixels: Array
    envelopes: Array
    cells: Array
    window: tuple[int, int, int, int]  # of a patch, for `window_product`
    around: Array  # the offsets of the 3×3 neighbours' envelopes


class Layer(NamedTuple):
    analysis: Array  # (taps, K)
    synthesis: Array
    pooling: Array  # (E, K)
    gate: Array
    vectors: Array  # (4, K)
    neighbours: Array  # (9, E)
    # The transposes. Those of the filters have padded rows.
    analysis_t: Array
    synthesis_t: Array
    pooling_t: Array
    gate_t: Array
    saturation: float


@helper
def _clip(vector: Vector, limit: Vector) -> Vector:
    return smaller(larger(vector, zeros(LANES) - limit), limit)


@helper
def _exp(x: Vector) -> Vector:
    """exp(x) as the 64th power of a Taylor polynomial: accurate wherever a sigmoid is not flat."""
    small = _clip(x, splat(x, 20)) * splat(x, 1 / 64)
    result = splat(x, 1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        result = fma(result, small, splat(x, coefficient))
    for _ in range(6):
        result = result * result
    return result


@helper
def _strength(u: Vector, noise: Vector, saturation: Vector) -> Vector:
    return magnitude(u) / fma(saturation, magnitude(u), noise)


@helper
def _openness(vectors: Array, k: int, gated: Vector, strength: Vector) -> Vector:
    """The share of its full threshold that a code meets."""
    one, width = splat(gated, 1), vectors.shape[1]
    logit = fma(load(one, vectors, width + k), strength, gated + load(one, vectors, 2 * width + k))
    return one / (one + _exp(logit))


@routine
def _scratch(rows: int, width: int) -> Array:
    return aligned_scratch(rows * width).reshape(rows, width)


@routine
def _times(source: Array, starts: Array, table: Array, out: Array) -> None:
    """out[i] = source.flat[starts[i] : starts[i] + len(table)] @ table."""
    window_product(source.reshape(-1), starts, (1, 0, len(table), 1), table, 0, out)


@routine
def _add_patches(patches: Array, corners: Array, sites: Sites, image: Array) -> None:
    (size, pitch, _, _), zero = sites.window, zeros(HALF)
    length = patches.shape[1] // size
    for i in range(len(corners)):
        for row in range(size):
            for column in range(0, length, HALF):
                at = corners[i] + row * pitch + column
                taps = load(zero, patches, (i * size + row) * length + column)
                store(image, at, load(zero, image, at) + taps)


@strip_kernel
def step(
    strip: int,
    sites: Sites,
    layer: Layer,
    noise: Array,
    residual: Array,
    earlier: Array,
    carried: Array,
    drives: Array,
    envelopes: Array,
    synthesis: Array,
) -> None:
    """Update `carried` (v), write `drives` (u) and `envelopes`, and add Bz to `synthesis`.

    `earlier` has the last step's envelopes. `drives` may be `carried` itself, if u is not wanted.
    """
    count, width = layer.gate.shape
    strengths, product = _scratch(_BATCH, width), _scratch(_BATCH, width)
    pooled, patches = _scratch(_BATCH, count), _scratch(_BATCH, layer.synthesis_t.shape[1])
    zero, starts = zeros(LANES), np.arange(_BATCH) * width
    saturation, vectors, neighbours = splat(zero, layer.saturation), layer.vectors, layer.neighbours
    for first in range(sites.bounds[strip], sites.bounds[strip + 1], _BATCH):
        part = slice(first, min(first + _BATCH, sites.bounds[strip + 1]))
        corners, spots, cells = sites.pixels[part], sites.envelopes[part], sites.cells[part]
        rows, base = starts[: len(corners)], first * width
        window_product(residual, corners, sites.window, layer.analysis, sites.window[2], product)
        for i in range(len(rows)):
            for k in range(0, width, LANES):
                at = i * width + k
                u = load(zero, carried, base + at) + load(zero, product, at)
                store(drives, base + at, u)
                store(strengths, at, _strength(u, load(zero, noise, cells[i] + k), saturation))
        _times(strengths, rows, layer.pooling_t, pooled)
        for i in range(len(rows)):
            for k in range(0, count, LANES):
                e = load(zero, pooled, i * count + k)
                for j in range(9):
                    near = load(zero, earlier, spots[i] + sites.around[j] + k)
                    e = fma(load(zero, neighbours, j * count + k), near, e)
                store(envelopes, spots[i] + k, larger(e, zero))
        _times(envelopes, spots, layer.gate, product)
        for i in range(len(rows)):
            for k in range(0, width, LANES):
                at = i * width + k
                share = _openness(vectors, k, load(zero, product, at), load(zero, strengths, at))
                limit = share * load(zero, noise, cells[i] + k) * load(zero, vectors, k)
                u = load(zero, drives, base + at)
                removed = _clip(u, limit)
                store(product, at, u - removed)
                carry = load(zero, vectors, 3 * width + k)
                store(carried, base + at, fma(carry, removed, u - removed))
        _times(product, rows, layer.synthesis_t, patches)
        _add_patches(patches, corners, sites, synthesis)


@helper
def _add(array: Array, index: int, vector: Vector) -> None:
    store(array, index, load(vector, array, index) + vector)


@routine
def _add_outer(
    left: Array, picks: Array, right: Array, count: int, spare: Array, out: Array
) -> None:
    """out += left[:count, picks]ᵀ @ right[:count]."""
    window_product(left.reshape(-1), picks, (1, 0, count, left.shape[1]), right, 0, spare)
    for at in range(0, len(picks) * right.shape[1], LANES):
        _add(out, at, load(zeros(LANES), spare, at))


@routine
def _copy_patches(image: Array, corners: Array, sites: Sites, patches: Array) -> None:
    (size, pitch, _, _), zero = sites.window, zeros(HALF)
    length = patches.shape[1] // size
    for i in range(len(corners)):
        for row in range(size):
            for column in range(0, length, HALF):
                taps = load(zero, image, corners[i] + row * pitch + column)
                store(patches, (i * size + row) * length + column, taps)


@strip_kernel
def step_gradient(
    strip: int,
    sites: Sites,
    layer: Layer,
    noise: Array,
    record: tuple[Array, Array, Array, Array],
    given: tuple[Array, Array],
    wanted: tuple[Array, Array, Array, Array, Array, Array],
) -> None:
    """The chain rule through `step`, from the residual, envelopes and u that it read and wrote.

    `given` has the gradients of its synthesis and envelopes. That of v is updated in place, and the
    others in `wanted` are added to; the weights' have one table for each strip.
    """
    residual, earlier, drives, envelopes = record
    d_synthesis, d_envelopes = given
    d_carried, d_residual, d_earlier, d_noise = wanted[:4]
    d_table, d_neighbours = wanted[4][strip], wanted[5][strip]
    (count, width), taps = layer.gate.shape, len(layer.analysis)
    d_pooling, d_gate = d_table[2 * taps :], d_table[2 * taps + count :]
    d_vectors, vectors = d_table[2 * taps + 2 * count :], layer.vectors
    strengths, codes = _scratch(_BATCH, width), _scratch(_BATCH, width)
    product, d_logits = _scratch(_BATCH, width), _scratch(_BATCH, width)
    local, d_local = _scratch(_BATCH, count), _scratch(_BATCH, count)
    patches, spare = _scratch(_BATCH, layer.synthesis_t.shape[1]), _scratch(taps + count, width)
    size, _, length, _ = sites.window
    tap_columns = np.arange(taps) // length * (patches.shape[1] // size) + np.arange(taps) % length
    zero, order, every = zeros(LANES), np.arange(_BATCH), np.arange(count)
    one, saturation = splat(zero, 1), splat(zero, layer.saturation)
    starts, local_starts = order * width, order * count
    for first in range(sites.bounds[strip], sites.bounds[strip + 1], _BATCH):
        part = slice(first, min(first + _BATCH, sites.bounds[strip + 1]))
        corners, spots, cells = sites.pixels[part], sites.envelopes[part], sites.cells[part]
        n, base = len(corners), first * width
        _times(envelopes, spots, layer.gate, d_logits)
        window_product(d_synthesis, corners, sites.window, layer.synthesis, length, product)
        for k in range(0, width, LANES):
            threshold, kept = load(zero, vectors, k), one - load(zero, vectors, 3 * width + k)
            d_threshold = d_own = d_bias = d_carry = zero
            for i in range(n):
                at = i * width + k
                u, level = load(zero, drives, base + at), load(zero, noise, cells[i] + k)
                strength = _strength(u, level, saturation)
                share = _openness(vectors, k, load(zero, d_logits, at), strength)
                limit = share * level * threshold
                removed, excess = _clip(u, limit), magnitude(u) - limit
                d_z, d_v = load(zero, product, at), load(zero, d_carried, base + at)
                d_removed = zero - fma(kept, d_v, d_z)
                d_limit = where_positive(excess, d_removed * with_sign(one, u), zero)
                d_logit = d_limit * limit * (share - one)
                store(strengths, at, strength)
                store(codes, at, u - removed)
                store(d_logits, at, d_logit)
                store(d_carried, base + at, d_z + d_v + where_positive(excess, zero, d_removed))
                _add(d_noise, cells[i] + k, d_limit * share * threshold)
                d_threshold = fma(d_limit, share * level, d_threshold)
                d_own, d_bias = fma(d_logit, strength, d_own), d_bias + d_logit
                d_carry = fma(d_v, removed, d_carry)
            _add(d_vectors, k, d_threshold)
            _add(d_vectors, width + k, d_own)
            _add(d_vectors, 2 * width + k, d_bias)
            _add(d_vectors, 3 * width + k, d_carry)
        _copy_patches(d_synthesis, corners, sites, patches)
        _add_outer(patches, tap_columns, codes, n, spare, d_table[taps:])
        _times(d_logits, starts[:n], layer.gate_t, d_local)
        for k in range(0, count, LANES):
            for i in range(n):
                at, e = i * count + k, load(zero, envelopes, spots[i] + k)
                d_e = load(zero, d_local, at) + load(zero, d_envelopes, spots[i] + k)
                store(local, at, e)
                store(d_local, at, where_positive(e, d_e, zero))
            for j in range(9):
                weight, d_weight = load(zero, layer.neighbours, j * count + k), zero
                for i in range(n):
                    d_e, near = load(zero, d_local, i * count + k), spots[i] + sites.around[j] + k
                    d_weight = fma(d_e, load(zero, earlier, near), d_weight)
                    _add(d_earlier, near, d_e * weight)
                _add(d_neighbours, j * count + k, d_weight)
        _add_outer(local, every, d_logits, n, spare, d_gate)
        _add_outer(d_local, every, strengths, n, spare, d_pooling)
        _times(d_local, local_starts[:n], layer.pooling, product)
        for i in range(n):
            for k in range(0, width, LANES):
                at = i * width + k
                u, level = load(zero, drives, base + at), load(zero, noise, cells[i] + k)
                own, divisor = load(zero, vectors, width + k), fma(saturation, magnitude(u), level)
                d_strength = fma(load(zero, d_logits, at), own, load(zero, product, at))
                slope = d_strength / (divisor * divisor)
                _add(d_carried, base + at, slope * with_sign(level, u))
                _add(d_noise, cells[i] + k, zero - slope * magnitude(u))
        d_drives = d_carried[first:]
        _copy_patches(residual, corners, sites, patches)
        _add_outer(patches, tap_columns, d_drives, n, spare, d_table)
        _times(d_drives, starts[:n], layer.analysis_t, patches)
        _add_patches(patches, corners, sites, d_residual)
