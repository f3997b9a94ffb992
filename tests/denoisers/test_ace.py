import dense
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import camera, noisy, unit_filters

from cdlace import HighPass
from cdlace.denoisers.ace import denoise_ace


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
    assert_allclose(
        denoise_ace(image, sigma, filters=filters, **settings).ravel(), synthesis + rho, atol=1e-5
    )
