"""Proximal maps on arrays."""

import numpy as np

from cdlace.arrays import Array


def soft_threshold(value: Array | float, threshold: Array | float) -> Array:
    """S_ω(u) = sign(u)·max(|u| − ω, 0)."""
    return np.sign(value) * np.maximum(np.abs(value) - threshold, 0)


def project_to_ball(target: Array, metric: Array) -> Array:
    """Equation (19) for each filter: argmin ½‖d − ν‖²_M subject to ‖d‖ ≤ 1, with M > 0 diagonal.

    Outside the ball d = Mν/(M + λ). Newton's method on 1/‖d(λ)‖ = 1, which is concave in λ, climbs
    from λ = 0 to the root without overshooting.
    """
    pulled, multiplier = metric * target, np.zeros((len(target), 1, 1))
    for _ in range(100):
        inverse = 1 / (metric + multiplier)
        point = pulled * inverse
        squares = point * point
        norm = np.sqrt(squares.sum((1, 2), keepdims=True))
        outside = norm > 1 + 1e-9
        if not outside.any():
            break
        slope = np.where(outside, (squares * inverse).sum((1, 2), keepdims=True), np.inf)
        multiplier += norm**2 * (norm - 1) / slope
    return point
