from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sporco.admm.cbpdn import ConvBPDN
from support import camera, unit_filters

from cdlace.solvers.admm import Admm


@pytest.mark.parametrize("iterations", [1, 5, 60])
def test_its_iterates_are_sporcos(iterations):
    signal, filters = camera(24, 30) - 0.3, unit_filters(5, 6)
    weights = np.random.default_rng(0).uniform(0.2, 2, (5, 24, 30))
    options = {"MaxMainIter": iterations, "rho": 4.0, "AutoRho": {"Enabled": False}}
    options |= {"RelStopTol": 0.0, "L1Weight": np.moveaxis(weights, 0, -1)[:, :, None, None]}
    theirs = ConvBPDN(np.moveaxis(filters, 0, -1), signal, 0.05, ConvBPDN.Options(options))
    theirs.solve()
    ours = Admm(filters, signal.shape).iterates(signal, 0.05 * weights, 4.0)
    assert_allclose(
        next(islice(ours, iterations - 1, None)), theirs.reconstruct().squeeze(), atol=1e-5
    )
