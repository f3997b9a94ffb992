import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import convolve2d, correlate2d
from skimage import data
from support import as_uint8, camera, unit_filters

import cdlace

IMAGES = [camera(40), camera(70, 45)[30:]]
SMALL = {"n_filters": 6, "filter_size": 5}
BOTH = pytest.mark.parametrize("solver", ["fast", "fbpgm"])


@pytest.mark.parametrize("model", ["cdl", "cdl-ace"])
@pytest.mark.parametrize("settings", [{"solver": "fast"}, {"solver": "fbpgm", "momentum": False}])
def test_bpgm_and_the_fast_solver_never_raise_the_objective(model, settings):
    learned = cdlace.learn(IMAGES, model=model, max_iter=80, tol=0, **SMALL, **settings)
    assert np.diff(learned.objective).max() <= 1e-6 * learned.objective[-1]
    assert learned.objective[-1] < 0.9 * learned.objective[0]
    assert np.linalg.norm(learned.filters, axis=(1, 2)).max() <= 1 + 1e-6


def test_the_fast_solver_reports_the_objective_that_recoding_confirms():
    learned = cdlace.learn(IMAGES, tol=1e-6, **SMALL)
    recoded = sum(cdlace.encode(image, learned, learned.alpha).objective for image in IMAGES)
    assert recoded == pytest.approx(learned.objective[-1], rel=1e-3)
    slow = cdlace.learn(IMAGES, solver="fbpgm", max_iter=300, **SMALL)
    assert learned.objective[-1] < 1.03 * slow.objective[-1]


def test_it_recovers_a_planted_filter():
    random, truth = np.random.default_rng(0), unit_filters(1, 5)[0]
    spikes = random.standard_normal((84, 84)) * (random.random((84, 84)) < 0.005)
    image = convolve2d(spikes, truth, "valid")
    settings = {"model": "cdl", "preprocessing": "none", "alpha": 0.1, "filter_size": 9}
    learned = cdlace.learn(image, n_filters=2, **settings).by_use()[0]
    assert np.abs(correlate2d(learned, truth)).max() > 0.98


@BOTH
def test_threads_do_not_change_a_bit(solver):
    one, three = (
        cdlace.learn([camera(300)], solver=solver, max_iter=8, threads=n, **SMALL) for n in (1, 3)
    )
    assert_array_equal(one.filters, three.filters)


@BOTH
def test_an_interrupted_run_resumes_to_the_same_bits(tmp_path, solver):
    settings = {"solver": solver, "max_iter": 40, "tol": 0, **SMALL}
    saving = {"checkpoint": tmp_path / "run.npz", "checkpoint_interval": 0}

    def interrupt(iteration, _):
        if iteration == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cdlace.learn(IMAGES, callback=interrupt, **settings, **saving)
    seen = []
    resumed = cdlace.learn(IMAGES, callback=lambda i, _: seen.append(i), **settings, **saving)
    whole = cdlace.learn(IMAGES, **settings)
    assert seen[0] == 26
    assert_array_equal(resumed.filters, whole.filters)
    assert_array_equal(resumed.objective, whole.objective)
    with pytest.raises(ValueError, match="past max_iter"):
        cdlace.learn(IMAGES, **settings | {"max_iter": 5}, **saving)
    with pytest.raises(ValueError, match="other seed"):
        cdlace.learn(IMAGES, seed=1, **settings, **saving)
    with pytest.raises(ValueError, match="images"):
        cdlace.learn(IMAGES[:1], **settings, **saving)


@BOTH
@pytest.mark.parametrize("max_iter", [0, 1, 2])
def test_few_iterations_and_tiny_images_give_a_valid_dictionary(solver, max_iter):
    images = [camera(37, 53), camera(1, 64), camera(3)]
    learned = cdlace.learn(images, n_filters=4, solver=solver, max_iter=max_iter, alpha=0.05)
    assert len(learned.objective) == max_iter + 1
    assert learned.filters.shape == (4, 11, 11)


def test_the_default_alpha_follows_the_images_scale():
    results = [
        cdlace.learn(x, max_iter=3, **SMALL) for x in (camera(), 255 * camera(), as_uint8(camera()))
    ]
    for result in results[1:]:
        assert_allclose(result.filters, results[0].filters, atol=1e-2)


@BOTH
def test_an_alpha_that_zeroes_every_code_names_a_usable_range(solver):
    with pytest.raises(ValueError, match=r"alpha=50 .* try \S+ to (\S+)") as error:
        cdlace.learn(IMAGES, alpha=50, solver=solver, **SMALL)
    suggested = float(str(error.value).split()[-1])
    assert cdlace.learn(IMAGES, alpha=suggested, solver=solver, max_iter=3, **SMALL).usage.any()


@pytest.mark.parametrize(
    ("images", "settings", "message"),
    [
        ([], {}, "no training images"),
        ([np.ones((9, 9))], {}, "constant"),
        ([camera(), np.full((4, 4), np.inf)], {}, "image 1 has 16 infinite"),
        (IMAGES, {"model": "ace"}, "model must be one of"),
        (IMAGES, {"n_filters": 0}, "n_filters"),
        (IMAGES, {"alpha": -1}, "alpha"),
        (IMAGES, {"momentum": False}, "fbpgm"),
    ],
)
def test_bad_input_is_named(images, settings, message):
    with pytest.raises(ValueError, match=message):
        cdlace.learn(images, **settings)


def test_a_hot_pixel_or_a_smooth_image_does_not_leave_the_filters_unused():
    hot = np.rint(camera(96) * 300 + 100).astype("u2")
    hot[60, 60] = 65535
    for image in (hot, data.retina()[500:628, 100:228]):
        assert (
            cdlace.learn([image], n_filters=32, filter_size=8, max_iter=30).usage.nonzero()[0].size
            > 28
        )


@pytest.mark.parametrize("factor", [2.0**-80, 2.0**200])
def test_any_magnitude_gives_the_same_filters(factor):
    options = {"n_filters": 4, "filter_size": 5, "max_iter": 6}
    plain, scaled = (cdlace.learn(camera(32) * f, **options) for f in (1, factor))
    assert np.allclose(scaled.filters, plain.filters, atol=1e-4)
    assert scaled.objective[-1] / factor**2 == pytest.approx(plain.objective[-1], rel=1e-4)


def test_missing_pixels_are_left_out():
    options, holes = {"n_filters": 4, "filter_size": 5, "max_iter": 6}, np.eye(32, dtype=bool)
    one = cdlace.learn(np.where(holes, np.nan, camera(32)), **options)
    other = cdlace.learn([np.ma.array(camera(32) + 9 * holes, mask=holes)], **options)
    assert np.array_equal(one.filters, other.filters)
    assert one.objective[-1] < 0.9 * one.objective[0]


@pytest.mark.parametrize("options", [{}, {"channel_axis": -1}])
def test_a_cube_with_its_images_last_is_not_misread(options):
    with pytest.raises(ValueError, match=r"axes|channel axis"):
        cdlace.learn(np.dstack([camera()] * 31), **options)
