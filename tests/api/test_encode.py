import dense
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import correlate
from sporco.admm.cbpdn import ConvBPDN
from sporco.fft import fftconv
from support import camera, noisy, unit_filters

import cdlace
from cdlace import Dictionary, HighPass
from cdlace.images.noise import psnr


@pytest.mark.parametrize("solver", ["fast", "fbpgm"])
@pytest.mark.parametrize("highpass", [None, HighPass(2.0, "gradient")])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("masked", [False, True])
def test_codes_meet_the_dense_optimality_conditions(solver, highpass, weighted, masked):
    random = np.random.default_rng(5)
    image, filters = random.standard_normal((7, 8)), unit_filters(3, 3)
    weights = random.uniform(0.2, 3, (3, 9, 10)) if weighted else None
    mask = random.random(image.shape) < (0.7 if masked else 2)
    options = {"weights": weights, "mask": mask if masked else None, "highpass": highpass}
    codes = cdlace.encode(
        np.where(mask, image, np.nan),
        filters,
        0.3,
        solver=solver,
        tol=1e-4,
        max_iter=5000,
        **options,
    )

    problem, z, rho = dense.Problem([image], 3, 0), codes.toarray().ravel(), codes.lowpass.ravel()
    gamma, thresholds = problem.gamma(filters), 0.3 * (weights.ravel() if weighted else 1)
    error = mask.ravel() * (image.ravel() - gamma @ z - rho)
    correlation, c = gamma.T @ error, dense.transform_c(image.shape, "gradient")
    assert (np.abs(correlation) <= thresholds + 2e-3).all()
    assert_allclose(correlation[z != 0], (thresholds * np.sign(z))[z != 0], atol=2e-3)
    assert_allclose(2.0 * c.T @ c @ rho, error if highpass else 0, atol=1e-4)
    objective = error @ error / 2 + np.sum(thresholds * np.abs(z)) + np.sum((c @ rho) ** 2)
    assert codes.objective == pytest.approx(objective, rel=1e-5)
    assert_allclose(codes.reconstruct().ravel(), gamma @ z + rho, atol=1e-5)


@pytest.mark.parametrize("tol", [0.3, 0.1, 1e-2])
def test_the_gap_bounds_the_distance_to_the_minimum(tol):
    arguments = (camera(), cdlace.load_dictionary("cdl-ace"), 0.05)
    rough, minimum = cdlace.encode(*arguments, tol=tol), cdlace.encode(*arguments, tol=2e-4)
    assert 0 <= rough.objective - minimum.objective <= rough.gap <= tol * rough.objective


@pytest.mark.parametrize("weighted", [False, True])
def test_it_agrees_with_sporco(weighted):
    # A wide zero border makes SPORCO's circular problem the same as ours.
    random = np.random.default_rng(6)
    image, bank = np.pad(random.standard_normal((12, 12)), 14), random.standard_normal((4, 4, 5))
    weights = random.uniform(0.5, 2, (40, 40, 5)) if weighted else np.ones((40, 40, 5))
    options = {"MaxMainIter": 3000, "RelStopTol": 1e-7, "L1Weight": weights[:, :, None, None]}
    options |= {"rho": 20.0, "AutoRho": {"Enabled": False}}
    theirs = ConvBPDN(bank, image, 2.0, ConvBPDN.Options(options), dimK=0)
    theirs.solve()
    padded = np.pad(np.moveaxis(weights, -1, 0), [(0, 0), (3, 0), (3, 0)], constant_values=1)
    ours = cdlace.encode(image, Dictionary.from_sporco(bank), 2.0, weights=padded, tol=1e-5)
    assert ours.objective == pytest.approx(theirs.getitstat().ObjFun[-1], rel=1e-4)
    assert_allclose(ours.reconstruct(), theirs.reconstruct().squeeze(), atol=2e-3)
    same_codes = np.moveaxis(ours.toarray()[:, 3:, 3:], 0, -1)
    assert_allclose(fftconv(bank, same_codes, (0, 1)).sum(-1), ours.reconstruct(), atol=1e-4)


@pytest.mark.parametrize("separable", [True, False])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("shape", [(48, 48), (230, 77)], ids=["one strip", "four strips"])
def test_large_filters_take_their_own_routes_to_the_same_conditions(separable, masked, shape):
    image, filters = noisy(camera(*shape)) - 0.4, cdlace.load_dictionary("wavelet").filters
    filters = filters if separable else filters + 0.1 * unit_filters(10, 36)
    mask = np.random.default_rng(0).random(shape) < (0.8 if masked else 2)
    weights = np.linspace(0, 2, 10)[::-1] + 0.2
    codes = cdlace.encode(image, filters, 0.2, weights=weights, mask=mask, tol=1e-4)
    error = mask * (image - codes.reconstruct())
    correlation = np.array([correlate(error, taps) for taps in filters])
    assert_allclose(
        correlation[codes.coords], 0.2 * weights[codes.coords[0]] * np.sign(codes.values), atol=2e-3
    )
    assert_allclose(np.abs(correlation).max((1, 2)).clip(0.2 * weights), 0.2 * weights, rtol=5e-3)
    assert codes.nnz > 20


def test_a_mask_inpaints():
    clean, mask = camera(), np.random.default_rng(0).random((64, 64)) < 0.5
    filled = cdlace.encode(clean, cdlace.load_dictionary(), 0.02, mask=mask, tol=0.05).reconstruct()
    assert psnr(clean[~mask], filled[~mask]) > 24


def test_zero_weights_and_zero_filters_still_converge():
    filters = unit_filters(3, 3) * [[[1]], [[0]], [[1]]]
    weights = np.ones((3, 18, 18))
    weights[0, ::4, ::4] = 0
    for solver in ("fast", "fbpgm"):
        assert cdlace.encode(camera(16), filters, 0.1, weights=weights, solver=solver).converged


def test_a_huge_alpha_gives_no_codes_and_stopping_short_warns():
    with pytest.warns(UserWarning, match="leaves 0 codes"):
        assert cdlace.encode(camera(), unit_filters(4, 5), 1e3).nnz == 0
    with pytest.warns(UserWarning, match="max_iter=1 "):
        assert not cdlace.encode(camera(), unit_filters(4, 5), 0.01, max_iter=1).converged


@pytest.mark.parametrize(
    "bad",
    [
        {"weights": np.ones((8, 8))},
        {"weights": -np.ones(4)},
        {"mask": np.ones((2, 2))},
        {"solver": "admm"},
        {"highpass": 5},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        cdlace.encode(camera(8), unit_filters(4, 5), 0.1, **bad)


@pytest.mark.parametrize("factor", [1e-30, 1e20, 1e150])
def test_any_magnitude_gives_the_same_codes_scaled(factor):
    plain, scaled = (cdlace.encode(camera(32) * f, "cdl-ace", 0.1 * f) for f in (1, factor))
    assert scaled.converged
    assert scaled.objective / factor**2 == pytest.approx(plain.objective, rel=2e-3)
    assert_allclose(scaled.reconstruct() / factor, plain.reconstruct(), atol=0.01)


def test_wide_integers_are_scaled_and_12_bits_are_not_passed_over():
    levels = np.rint(255 * camera(32)).astype("u1")
    assert cdlace.encode(levels.astype("i8"), "cdl-ace", 0.1).nnz == pytest.approx(
        cdlace.encode(levels, "cdl-ace", 0.1).nnz, rel=0.1
    )
    with pytest.warns(UserWarning, match="uint16 scaled to"):
        cdlace.encode(levels * np.uint16(16), "cdl-ace")


def test_nan_a_mask_and_a_masked_array_mean_the_same():
    image, holes = camera(24), np.eye(24, dtype=bool)
    expected = cdlace.encode(image, "cdl-ace", 0.1, mask=~holes).reconstruct()
    for marked in (np.where(holes, np.nan, image), np.ma.array(image + 9 * holes, mask=holes)):
        assert_allclose(cdlace.encode(marked, "cdl-ace", 0.1).reconstruct(), expected)
