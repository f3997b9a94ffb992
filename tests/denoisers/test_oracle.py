import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pywt import threshold as pywt_threshold
from scipy.integrate import quad
from scipy.stats import norm

from cdlace.denoisers.oracle import (
    COTH_FIXED_POINT,
    oracle_threshold,
    soft_threshold_mse,
    solve_oracle_threshold,
)
from cdlace.optim.proximal import soft_threshold

SIGMAS = st.floats(0.01, 100)


@given(st.floats(0, 6), st.floats(-6, 6), SIGMAS)
def test_equation_7_matches_quadrature_at_every_scale(w, x, sigma):
    def loss(u):
        return (np.copysign(max(abs(u) - w, 0), u) - x) ** 2 * norm.pdf(u, x)

    expected = quad(loss, -20, 20, points=[-w, w, x], epsabs=1e-12)[0]
    assert soft_threshold_mse(w * sigma, x * sigma, sigma) == pytest.approx(
        sigma**2 * expected, rel=1e-6, abs=1e-7
    )


def test_equation_7_matches_monte_carlo():
    samples = 3 + 2 * np.random.default_rng(0).standard_normal(1_000_000)
    assert_allclose(soft_threshold(samples, 1.5), pywt_threshold(samples, 1.5), atol=1e-12)
    errors = (soft_threshold(samples, 1.5) - 3) ** 2
    assert soft_threshold_mse(1.5, 3, 2) == pytest.approx(
        errors.mean(), abs=4 * errors.std() / 1000
    )


@given(st.floats(0.3, 4), SIGMAS)
def test_the_oracle_threshold_minimises_the_risk(x, sigma):
    best = oracle_threshold(-x * sigma, sigma)
    assert best == pytest.approx(sigma * oracle_threshold(x))
    others = np.concatenate([np.linspace(0, 12, 500) * sigma, best * np.array([0.99, 1.01])])
    assert (
        soft_threshold_mse(best, x * sigma, sigma)
        <= soft_threshold_mse(others, x * sigma, sigma).min()
    )


def test_the_table_is_accurate_everywhere_and_meets_both_asymptotes():
    x = np.geomspace(1e-3, 7, 5000)
    assert_allclose(oracle_threshold(x), solve_oracle_threshold(x), rtol=1e-6)
    assert_allclose(oracle_threshold(x.astype("f4")), solve_oracle_threshold(x), rtol=1e-5)
    assert np.tanh(COTH_FIXED_POINT) * COTH_FIXED_POINT == pytest.approx(1, abs=1e-15)
    assert 2e-3 * solve_oracle_threshold(np.array(2e-3)) == pytest.approx(
        COTH_FIXED_POINT, rel=1e-5
    )
    assert solve_oracle_threshold(np.array(5.0)) == pytest.approx(2 * norm.pdf(5), rel=1e-6)
    assert oracle_threshold(0.0) == np.inf
