"""Methods that take turns at fitting the data and at denoising."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count

import numpy as np

from cdlace.arrays import Array
from cdlace.denoisers.tv import total_variation
from cdlace.denoisers.unrolled.network import UnrolledDenoiser
from cdlace.restorers.problem import Inverse

LEVEL, _WEIGHT = 0.02, 0.15
_TV_TURNS, _TV_STEPS = 60, 10
# The prior's settings at three levels of noise, chosen on validation images. Strong noise would
# gather in the multiplier and reach the denoiser several times over.
_NOISES, _WEIGHTS, _MEMORIES = np.log([0.002, 0.01, 0.03]), (1.3, 0.6, 0.3), (0.9, 0.65, 0.0)
_FIRST_LEVEL, _LAST_LEVEL = 0.12, 0.025


def _iterates(
    problem: Inverse, turns: Iterable[tuple[float, Callable[[Array], Array]]], memory: float
) -> Iterator[Array]:
    """With a μ and a denoiser D for each turn, and ‖A‖ = 1:

        x = argmin ‖y − Ax‖² + μ‖x − v + u‖²,    v = D(x + u),    u = memory·(u + x − v).

    A memory of 1 is ADMM, and 0 is half-quadratic splitting.
    """
    forward, estimate = problem.forward, problem.start
    multiplier, steps = np.zeros_like(estimate), 3 if forward.inverse else 8
    for shift, denoise in turns:
        centre = estimate - multiplier
        drive = forward.nearest(problem.measurements, centre, shift * forward.norm**2, steps)
        drive += multiplier
        estimate = denoise(drive).astype(np.float32)
        multiplier = np.float32(memory) * (drive - estimate)
        yield estimate


def minimise(
    problem: Inverse, strength: float, denoise: Callable[[Array], Array], turns: int
) -> Array:
    """ADMM for ½‖y − Ax‖² + λ·g(x), with ‖A‖ = 1 and λ in proportion to the noise.

    `denoise` is the proximal map of LEVEL·g.
    """
    shift = strength * _WEIGHT * problem.noise / LEVEL
    return deque(_iterates(problem, [(shift, denoise)] * turns, 1.0), 1)[0]


def restore_tv(problem: Inverse, strength: float) -> Array:
    def denoise(planes: Array) -> Array:
        return np.array([total_variation(plane, LEVEL, _TV_STEPS) for plane in planes])

    return minimise(problem, strength, denoise, _TV_TURNS)


def _denoised(network: UnrolledDenoiser, level: float, turn: int, planes: Array) -> Array:
    """In another orientation and phase of the stride at each turn, so that its errors differ."""
    if len(planes) > network.architecture.channels:
        return np.concatenate([_denoised(network, level, turn, plane[None]) for plane in planes])
    is_turned, down, across, shift = (3 * turn >> bit & 1 for bit in range(4))
    order, flips = (2, 1, 0) if is_turned else (1, 2, 0), np.s_[:: 1 - 2 * down, :: 1 - 2 * across]
    image = np.pad(planes.transpose(order)[flips], [(shift, 0), (shift, 0), (0, 0)], "reflect")
    return network(image, level)[shift:, shift:][flips].transpose(np.argsort(order))


def restore_with_prior(problem: Inverse, strength: float, weights: UnrolledDenoiser) -> Array:
    """Plug and play: D is the trained denoiser at a level s that falls, and μ ∝ (σ/s)².

    The result is the mean of the last quarter of the iterates.
    """
    noise = problem.noise
    weight, memory = (np.interp(np.log(noise), _NOISES, row) for row in (_WEIGHTS, _MEMORIES))
    levels = np.geomspace(max(_FIRST_LEVEL, 2 * noise), max(_LAST_LEVEL, noise), problem.steps)
    turns = (
        (float(strength * weight * (noise / level) ** 2), partial(_denoised, weights, level, turn))
        for level, turn in zip(levels.tolist(), count(), strict=False)
    )
    return np.mean(deque(_iterates(problem, turns, float(memory)), problem.steps // 4), 0)
