"""Learning with every shape, start, constraint and source of data."""

import shutil
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, SHAPES, camera, matches, planted, unit_filters

import cdlace
from cdlace import Dictionary

PLAIN = {"model": "cdl", "preprocessing": "none"}
BOTH = pytest.mark.parametrize("solver", ["fast", "fbpgm"])


def assert_descends(learned):
    assert np.diff(learned.objective).max() <= 1e-6 * learned.objective[0]
    assert learned.objective[-1] < 0.99 * learned.objective[0]


@pytest.mark.filterwarnings("ignore:alpha=.* leaves")
@pytest.mark.parametrize("model", ["cdl", "cdl-ace"])
@pytest.mark.parametrize(("shape", "support"), SHAPES.values(), ids=SHAPES)
def test_any_shape_learns_the_problem_that_encode_then_solves(shape, support, model):
    random, multichannel = np.random.default_rng(0), len(shape) > len(support)
    signals = [random.standard_normal((*shape[:-1], shape[-1] + n)) for n in (9, 14)]
    axis = 0 if multichannel else None
    options = {"filter_size": support, "multichannel": multichannel, "channel_axis": axis}
    learned, codes = cdlace.learn(
        signals, model=model, n_filters=3, tol=1e-6, return_codes=True, **options
    )
    assert learned.filters.shape == (3, *shape[: -len(support)], *support)
    assert_descends(learned)
    for found in (codes, cdlace.encode(signals, learned, channel_axis=axis)):
        assert sum(c.objective for c in found) == pytest.approx(learned.objective[-1], rel=2e-3)
        assert [c.reconstruct().shape for c in found] == [signal.shape for signal in signals]


def test_encode_undoes_the_contrast_normalisation_that_it_applies():
    learned = cdlace.learn(camera(), model="cdl", n_filters=12, filter_size=5, max_iter=20)
    assert np.std(cdlace.encode(camera(), learned, 0.02).reconstruct() - camera()) < 0.01


@pytest.mark.parametrize(
    ("support", "shape", "density"),
    [((8, 8), (96, 96), 0.002), ((6, 10), (80, 110), 0.003), ((48,), (15_000,), 0.002)],
)
def test_planted_atoms_are_found_whole(support, shape, density):
    found = 0
    for seed in range(8):
        truth = unit_filters(4, support, 900 + seed)
        signal = planted(truth, shape, density, 800 + seed)[1]
        learned = cdlace.learn(
            signal, n_filters=4, filter_size=support, alpha=0.1, seed=seed, **PLAIN
        )
        found += (matches(truth, learned.filters) > 0.95).sum()
    assert found >= 30


@BOTH
@pytest.mark.parametrize("constraint", ["positive", "positive_filters", "zero_mean", "rank_one"])
def test_constraints_hold_and_the_objective_still_falls(solver, constraint):
    signal = planted(abs(unit_filters(2, (3, 9))), (400,), 0.03, 0, positive=True)[1]
    options = {
        "filter_size": (9,),
        "multichannel": True,
        "solver": solver,
        "max_iter": 30,
        "tol": 0,
    }
    options |= {constraint: True, "momentum": solver == "fast"}
    learned, (codes,) = cdlace.learn(signal, n_filters=3, alpha=0.05, return_codes=True, **options)
    assert_descends(learned)
    breaches = {
        "positive": -min(codes.values.min(), cdlace.encode(-signal + 0.3, learned).values.min()),
        "positive_filters": -learned.filters.min(),
        "zero_mean": abs(learned.filters.mean(2)).max(),
        "rank_one": np.linalg.svd(learned.filters).S[:, 1].max(),
    }
    assert breaches[constraint] < 1e-5
    assert np.linalg.norm(learned.filters, axis=(1, 2)).max() < 1 + 1e-5


def test_rank_one_atoms_are_recovered_from_noise():
    truth = np.einsum("kc,kt->kct", unit_filters(3, (5,)), unit_filters(3, (32,), 1))
    signal = planted(truth, (8000,), 0.003, 0, positive=True)[1]
    signal += 0.05 * np.random.default_rng(0).standard_normal(signal.shape)
    options = {"multichannel": True, "rank_one": True, "positive": True, "relative_alpha": 0.15}
    assert (
        matches(
            truth, cdlace.learn(signal.T, n_filters=3, filter_size=(32,), **options).filters
        ).min()
        > 0.98
    )


@BOTH
def test_filters_keep_their_own_sizes_through_training_and_files(solver, tmp_path):
    learned = cdlace.learn(camera(), filter_size={3: 2, (6, 4): 3}, solver=solver, max_iter=20)
    learned.save(tmp_path / "d.npz")
    further = cdlace.learn(camera(), init=tmp_path / "d.npz", solver=solver, max_iter=5)
    for one in (learned, further):
        assert (one.filters != 0).sum((1, 2)).tolist() == [9, 9, 24, 24, 24]
        assert one.sizes.tolist() == [[3, 3]] * 2 + [[6, 4]] * 3


def test_training_goes_on_from_given_filters_and_codes():
    images, start = [camera(30), camera(20, 40)], unit_filters(4, 5)
    assert_allclose(cdlace.learn(images, init=3 * start, max_iter=0).filters, start, atol=1e-6)
    first, codes = cdlace.learn(images, init=start, max_iter=5, return_codes=True)
    second = cdlace.learn(images, init=first, init_codes=codes, alpha=first.alpha, max_iter=3)
    assert second.objective[0] == pytest.approx(first.objective[-1], rel=1e-3)
    assert second.objective[-1] < first.objective[-1]


@pytest.mark.parametrize("defence", ["masks", "weights", "outliers"])
def test_masks_weights_and_outliers_keep_bad_values_out(defence):
    truth, random = unit_filters(2, (16,)), np.random.default_rng(1)
    signal, is_bad = planted(truth, (4000,), 0.01, 0)[1], random.random(4000) < 0.03
    signal[is_bad] += 5 * random.standard_normal(is_bad.sum())
    options = {"init": truth + 0.15 * random.standard_normal(truth.shape), "alpha": 0.1}
    defences = {"masks": {"masks": ~is_bad}, "weights": {"masks": np.where(is_bad, 1e-4, 0.9)}}
    guarded = cdlace.learn(signal, **options, **defences.get(defence, {"outliers": 0.05}))
    assert_descends(guarded)
    assert (
        matches(truth, guarded.filters).min()
        > 0.98
        > matches(truth, cdlace.learn(signal, **options).filters).min()
    )


def recordings(count, length=2000):
    return (planted(unit_filters(3, (12,)), (length,), 0.01, seed)[1] for seed in range(count))


@pytest.mark.filterwarnings("ignore:alpha=.* leaves")
def test_batches_do_about_as_well_as_the_whole_set():
    images = [
        camera(200, 300)[i : i + 40, j : j + 50]
        for i in range(0, 200, 40)
        for j in range(0, 300, 50)
    ]
    options = {"n_filters": 12, "filter_size": 6, "alpha": 0.1}
    start, whole, batched = (
        sum(c.objective for c in cdlace.encode(images, cdlace.learn(images, **options, **more)))
        for more in ({"max_iter": 0}, {}, {"batch_size": 5, "max_iter": 60})
    )
    assert batched - whole < 0.15 * (start - whole)


def test_an_iterable_is_read_once_in_flat_memory():
    options, peaks = {"n_filters": 3, "filter_size": (12,), "alpha": 0.1, "batch_size": 2}, []
    for count in (4, 10, 50):
        tracemalloc.start()
        learned = cdlace.learn(recordings(count, 20_000), **options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (learned.training["iterations"], learned.training["stop"]) == (25, "end of the data")
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("source", ["iterable", "folder"])
def test_batches_resume_to_the_same_bits(tmp_path, source):
    for index, signal in enumerate(recordings(7)):
        np.save(tmp_path / f"{index}.npy", signal)
    data = {"iterable": lambda: recordings(20), "folder": lambda: tmp_path}[source]
    options = {"n_filters": 3, "filter_size": (12,), "batch_size": 2}
    saving = {"checkpoint": tmp_path / ".run", "checkpoint_interval": 0}
    cdlace.learn(data(), max_iter=5, **options, **saving)
    seen = []
    resumed = cdlace.learn(
        data(), max_iter=9, callback=lambda i, _: seen.append(i), **options, **saving
    )
    assert seen == [6, 7, 8, 9]
    assert_array_equal(resumed.filters, cdlace.learn(data(), max_iter=9, **options).filters)


def test_a_version_1_checkpoint_of_mixed_sizes_resumes(tmp_path):
    saved = shutil.copy(ROOT / "tests/formats/checkpoint-mixed-v1.npz", tmp_path)
    images, options = (
        [camera(12, 9), camera(8, 15), camera(10, 9)],
        {"n_filters": 3, "filter_size": 4},
    )
    resumed = cdlace.learn(
        images, alpha=0.05, solver="fbpgm", max_iter=12, checkpoint=saved, **options
    )
    whole = cdlace.learn(images, alpha=0.05, solver="fbpgm", max_iter=12, **options)
    assert_allclose(resumed.objective, whole.objective, rtol=1e-4)


def test_version_2_dictionaries_open():
    opened = Dictionary.load(ROOT / "tests/formats/dictionary-v2.npz")
    assert (opened.multichannel, opened.support, opened.filters.shape) == (True, (6,), (3, 2, 6))
    assert (opened.sizes.tolist(), opened.training["positive"]) == ([[4], [6], [6]], True)


@pytest.mark.parametrize(
    ("signals", "options", "message"),
    [
        (np.ones(99), {}, r"filter_size like \(64,\)"),
        (np.ones((900, 2)), {"filter_size": (30,)}, "multichannel=True"),
        ([np.eye(9)], {"filter_size": (3,)}, "does not fit"),
        ([np.eye(9)[:2], np.eye(9)[:3]], {"filter_size": (3,), "multichannel": True}, "2 channels"),
        (np.eye(9), {"filter_size": (3, 3, 3, 3)}, "filter_size"),
        (np.eye(9), {"filter_size": (2**21,)}, "the most is"),
        (np.eye(9), {"rank_one": True}, "multichannel"),
        (np.eye(9), {"positive_filters": True, "zero_mean": True}, "both"),
        (np.eye(9), {"init": unit_filters(2, 3), "n_filters": 3}, "n_filters"),
        (np.eye(9), {"init": unit_filters(2, 3), "filter_size": 4}, "init has"),
        (np.eye(9), {"masks": [np.eye(9)] * 2}, "masks must have"),
        (np.eye(9), {"batch_size": 2, "solver": "fbpgm"}, "batch_size"),
        (np.eye(9), {"model": "unrolled", "positive": True}, "does not apply"),
        (iter([]), {"batch_size": 2}, "no training"),
    ],
)
def test_what_does_not_fit_is_named(signals, options, message):
    with pytest.raises(ValueError, match=message):
        cdlace.learn(signals, **options)
