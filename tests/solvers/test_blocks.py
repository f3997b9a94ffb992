"""The objective, its gradients and both majorizers against dense matrices."""

from unittest import mock

import dense
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import (
    SHAPES,
    by_image,
    camera,
    codes_of,
    model_with,
    noisy,
    unconstrained,
    unit_filters,
)

from cdlace import HighPass
from cdlace.backends.cpu import majorizers
from cdlace.backends.protocol import NonZeros
from cdlace.optim.fbpgm import FBPGM
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.filter_block import FilterBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.solvers.working_set import WorkingSet


def make_case(highpass, shape=(6, 7), count=3, density=0.3, support=(3, 3)):
    random = np.random.default_rng(2)
    problem = dense.Problem(random.standard_normal((2, *shape)), support, 0.0, highpass)
    grid = (2, count, *problem.grid)
    codes = random.standard_normal(grid) * (random.random(grid) < density)
    filters = unit_filters(count, problem.filter_shape)
    return problem, filters, codes, model_with(problem.images, filters, codes, highpass)


@pytest.fixture(params=SHAPES.values(), ids=SHAPES)
def shapes(request):
    return request.param


@pytest.fixture(params=[None, HighPass(2.0)], ids=["cdl", "cdl-ace"])
def case(request, shapes):
    return make_case(request.param, shapes[0], support=shapes[1])


def test_problem_1_minimised_over_rho_equals_problem_3():
    problem, filters, codes, model = make_case(HighPass(2.0))
    c = dense.transform_c((6, 7), "laplacian")
    synthesis = codes.reshape(2, -1) @ (problem.truncate @ problem.q_gamma(filters)).T
    errors = problem.images.reshape(2, -1) - synthesis
    system = np.vstack([np.eye(42), np.sqrt(2.0) * c])
    rho, squares, *_ = np.linalg.lstsq(system, np.vstack([errors.T, np.zeros((42, 2))]))
    assert model.objective == pytest.approx(squares.sum() / 2, rel=1e-5)
    assert model.objective == pytest.approx(problem.objective(filters, codes), rel=1e-5)
    assert_allclose(np.reshape(model.reconstruction(), (2, -1)), synthesis + rho.T, atol=1e-5)


def test_gradients_match_matrices_and_finite_differences(case):
    problem, filters, codes, model = case
    weighted = model.residual.weighted
    by_filters = -model.space.filter_gradient(model.bank, model.codes, weighted)
    by_codes = -by_image(model, model.space.correlate(model.bank, weighted))
    assert_allclose(by_filters, problem.filter_gradient(filters, codes), atol=1e-4)
    assert_allclose(by_codes, problem.code_gradient(filters, codes), atol=1e-5)
    d, z = (1e-5 * np.random.default_rng(3).standard_normal(x.shape) for x in (filters, codes))
    change = problem.objective(filters + d, codes + z) - problem.objective(filters - d, codes - z)
    assert np.sum(by_filters * d) + np.sum(by_codes * z) == pytest.approx(change / 2, rel=1e-4)


def test_filter_majorizer_is_lemma_31_and_dominates_the_hessian(case):
    problem, _, codes, model = case
    majorizer, psi = FilterBlock(model, unconstrained(model)).majorizer(), problem.psi(codes)
    assert_allclose(majorizer, problem.lemma_31(codes), rtol=1e-5)
    assert np.linalg.eigvalsh(np.diag(majorizer.ravel()) - psi.T @ psi).min() >= 0


def test_code_majorizer_is_lemma_32_and_dominates_the_hessian(case):
    problem, filters, _, model = case
    lemma, gamma = problem.lemma_32(filters), problem.gamma(filters)
    majorizer = np.broadcast_to(CodeBlock(model, 1.0).majorizer(), lemma.T.shape).T
    assert_allclose(majorizer, lemma, rtol=1e-5)
    assert np.linalg.eigvalsh(np.diag(majorizer.ravel()) - gamma.T @ gamma).min() >= 0


@pytest.mark.parametrize("spectral", [False, True])
@pytest.mark.parametrize(("shape", "count"), [((6, 7), 35), ((5, 4), 70), ((1, 2), 3)])
def test_both_routes_to_lemma_31_hold_even_where_lags_wrap(monkeypatch, spectral, shape, count):
    monkeypatch.setattr(majorizers, "_spectra_are_cheaper", lambda *_: spectral)
    problem, _, codes, model = make_case(None, shape, count)
    assert_allclose(
        FilterBlock(model, unconstrained(model)).majorizer(), problem.lemma_31(codes), rtol=1e-4
    )


@given(
    shape=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    count=st.sampled_from([2, 16, 50]),
    density=st.sampled_from([0.002, 0.2]),
    panel_bytes=st.sampled_from([1, 2**30]),
)
def test_lemma_31s_sums_are_those_of_the_fft_across_strips_bands_and_panels(
    shape, count, density, panel_bytes
):
    random, size = np.random.default_rng(0), 4
    grid = (3, count, shape[0] + size - 1, shape[1] + size - 1)
    codes = random.standard_normal(grid) * (random.random(grid) < density)
    model, lags = model_with(np.ones((3, *shape)), unit_filters(count, size), codes), np.r_[-3:4]
    spectra = np.fft.rfft2(codes)
    circular = np.fft.irfft2(np.einsum("lkij,lmij->kmij", spectra.conj(), spectra), grid[2:])
    expected = np.moveaxis(np.abs(circular).sum(1)[:, lags[:, None], lags], 0, -1)
    counts = model.codes.runs.moments(count)[0].astype(int)
    with mock.patch.object(majorizers, "_PANEL_BYTES", panel_bytes):
        spectral = majorizers.spectral_overlaps(model.bank, model.codes.runs)
    for found in (spectral, majorizers.sparse_overlaps(model.bank, model.codes.runs, counts)):
        assert_allclose(found, expected, atol=1e-5 * (1 + expected.max()))


def test_strips_that_run_out_of_room_are_done_again_to_the_same_codes():
    def run():
        model = Model(DataFit([noisy(camera(130))], 5), unit_filters(20, 5))
        solver = FBPGM([CodeBlock(model, 0.15)], model.objective, 0.0)
        for _ in range(6):
            solver.iterate()
        return model

    roomy = run()
    with mock.patch("cdlace.backends.cpu.store._FIRST_ROOM", 1):
        cramped = run()
    assert cramped.codes.runs.value.size < roomy.codes.runs.value.size
    assert cramped.objective == pytest.approx(roomy.objective, rel=1e-6)
    assert_allclose(codes_of(cramped), codes_of(roomy), atol=1e-6)


@pytest.mark.parametrize("support", [(3, 3), (2, 4)])
def test_lemma_31_dominates_the_hessian_for_images_of_mixed_sizes(support):
    random, filters = np.random.default_rng(0), unit_filters(2, support)
    problems = [dense.Problem([np.ones(shape)], support, 0) for shape in ((4, 9), (7, 3), (2, 9))]
    codes = [random.standard_normal((1, 2, *problem.grid)) for problem in problems]
    flat = np.hstack([z.reshape(2, -1) for z in codes])
    model = Model(DataFit([problem.images[0] for problem in problems], support), filters)
    model.start_from(NonZeros(*np.nonzero(flat), flat.ravel()))
    psi = np.vstack([problem.psi(z) for problem, z in zip(problems, codes, strict=True)])
    majorizer = FilterBlock(model, unconstrained(model)).majorizer().ravel()
    assert np.linalg.eigvalsh(np.diag(majorizer) - psi.T @ psi).min() >= 0
    assert majorizer.sum() <= sum(p.lemma_31(z).sum() for p, z in zip(problems, codes, strict=True))


@given(
    shapes=st.lists(st.tuples(st.integers(1, 90), st.integers(1, 90)), min_size=1, max_size=3),
    filter_shape=st.sampled_from([(3, 3), (3, 3, 3), (2, 16), (2, 19)]),
    is_masked=st.booleans(),
)
@example(shapes=[(9, 1000), (5, 3)], filter_shape=(3, 3), is_masked=True)  # several stretches
def test_a_sweep_by_bands_keeps_the_residual_of_its_codes(shapes, filter_shape, is_masked):
    random, channels = np.random.default_rng(0), filter_shape[:-2]
    images = [random.standard_normal(channels + shape) for shape in shapes]
    masks = [random.random(image.shape) < (0.7 if is_masked else 1) for image in images]
    model = Model(DataFit(images, filter_shape[-2:], None, masks), unit_filters(5, filter_shape))
    working_set = WorkingSet(CodeBlock(model, 0.3))
    for _ in range(2):
        before = working_set.grow().objective
        working_set.advance(0.0)
        assert model.objective <= before * (1 + 1e-6)
        assert_allclose(model.residual.error, model.misfit(model.bank).error, atol=1e-5)
