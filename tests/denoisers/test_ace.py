import dense
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.stats import norm
from support import camera, noisy, unit_filters

from cdlace import HighPass
from cdlace.denoisers.ace import denoise_ace, denoise_ace_weighted


@pytest.mark.parametrize(("difference", "tol"), [("gradient", 0.05), ("laplacian", 1e-4)])
def test_it_is_the_dense_iteration_on_24_stopped_by_the_papers_rule(difference, tol):
    image, filters, sigma, alpha, beta = noisy(camera(8, 9)), unit_filters(4, 3), 0.1, 1.0, 10.0
    problem = dense.Problem([image], 3, alpha * sigma, HighPass(2 * beta * sigma, difference))
    previous, iterates = 0, dense.algorithm_1(problem, filters, learn=False)
    for iteration in range(1, 26):  # noqa: B007
        _, codes, _ = next(iterates)
        if np.linalg.norm(codes - previous) < tol * np.linalg.norm(codes):
            break
        previous = codes
    assert (iteration < 25) == (tol == 0.05)
    synthesis = problem.truncate @ problem.q_gamma(filters) @ codes.ravel()
    # The stationary point in ρ of ½‖e − ρ‖² + β′‖Cρ‖².
    c = dense.transform_c(image.shape, difference)
    rho = np.linalg.solve(np.eye(72) + 2 * beta * sigma * c.T @ c, image.ravel() - synthesis)
    settings = {"alpha": alpha, "beta": beta, "difference": difference, "tol": tol, "max_iter": 25}
    settings["boundary"] = "reflective"
    assert_allclose(
        denoise_ace(image, sigma, filters=filters, **settings).ravel(), synthesis + rho, atol=1e-5
    )


def best_threshold(x, sigma):
    """(6), by minimising the risk on a grid of the noise."""
    noise = np.linspace(-7, 7, 4001)

    def risk(w):
        u = x + sigma * noise
        return np.average((np.sign(u) * (abs(u) - w).clip(0) - x) ** 2, weights=norm.pdf(noise))

    return minimize_scalar(risk, bounds=(0, 5 * sigma), options={"xatol": 1e-7}).x


@pytest.mark.parametrize("weighting", ["reciprocal", "widened"])
def test_the_weighted_denoiser_is_two_dense_solves(weighting):
    image, filters, sigma = noisy(3 * camera(8, 9)), unit_filters(2, 3), 0.1
    problem = dense.Problem([image], 3, 0.5 * sigma, HighPass(2 * 10 * sigma, "gradient"))
    synthesis, weigh = problem.truncate @ problem.q_gamma(filters), problem.r.T @ problem.r

    def solve():
        iterates = dense.algorithm_1(problem, filters, learn=False)
        codes = [next(iterates)[1] for _ in range(12)][-1]
        return image.ravel() - weigh @ (image.ravel() - synthesis @ codes.ravel())

    pilot = solve()
    size = np.abs(synthesis.T @ weigh @ pilot).clip(sigma / 1000)
    weights = [
        0.3 * sigma**2 / c if weighting == "reciprocal" else best_threshold(c, 0.3 * sigma)
        for c in size
    ]
    problem.alpha = np.reshape(weights, (2, *problem.grid))
    settings = {"alpha": 0.5, "beta": 10, "difference": "gradient", "boundary": "reflective"}
    found = denoise_ace_weighted(
        image, sigma, weighting, 0.3, filters=filters, tol=0, max_iter=12, **settings
    )
    assert_allclose(found.ravel(), solve(), atol=5e-4)
    assert np.abs(found.ravel() - pilot).max() > 0.01
