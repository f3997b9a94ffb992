"""The risk of soft thresholding and the threshold that minimises it (Carrera et al.)."""

from functools import cache

import numpy as np
from scipy.special import erfcx, ndtr

from cdlace import backends
from cdlace.arrays import Array

COTH_FIXED_POINT = 1.1996786402577338  # c = coth c
_SERIES_END, _TABLE_END = 1e-3, 6.0


def normal_density(x: Array | float) -> Array:
    return np.exp(-np.square(x) / 2) / np.sqrt(2 * np.pi)


def soft_threshold_mse(threshold: Array | float, clean: Array | float, sigma: float = 1.0) -> Array:
    """Equation (7): E(S_ω(x + η) − x)² for η ~ N(0, σ²) and ω ≥ 0."""
    w, x = np.divide(threshold, sigma), np.divide(clean, sigma)
    # Grouped by the two tails, since 1 + ω² less nearly itself would cancel for large ω.
    tails = ndtr(x - w) + ndtr(-x - w)
    edges = (x - w) * normal_density(w + x) - (x + w) * normal_density(w - x)
    return sigma**2 * (x**2 * (1 - tails) + (1 + w**2) * tails + edges)


def solve_oracle_threshold(x: Array) -> Array:
    """φ₁(x) for x ≥ 10⁻³, as the root of ∂MSE/∂ω; minimising (7) itself fails on its plateau."""

    def mills_excess(w: Array, t: Array) -> Array:
        return w * np.sqrt(np.pi / 2) * erfcx(t / np.sqrt(2)) - 1

    low, high = normal_density(x), 2 / x
    for _ in range(56):
        w = np.sqrt(low * high)
        past = mills_excess(w, w - x) + np.exp(-2 * w * x) * mills_excess(w, w + x) > 0
        low, high = np.where(past, low, w), np.where(past, w, high)
    return w


@cache
def _table() -> Array:
    x = np.linspace(0, _TABLE_END, 2**14 + 1)
    series = COTH_FIXED_POINT - x**2 / COTH_FIXED_POINT
    return np.where(x < _SERIES_END, series, x * solve_oracle_threshold(x.clip(_SERIES_END)))


def oracle_threshold(clean: Array | float, sigma: float = 1.0) -> Array:
    """Equation (6): φ_σ(x) = argmin_ω MSE_σ(ω, x), to six digits. It is infinite at x = 0."""
    values = np.asarray(clean)
    values = values.astype(np.float32 if values.dtype == np.float32 else np.float64, copy=False)
    return backends.current().oracle_threshold(values, sigma, _table(), _TABLE_END)
