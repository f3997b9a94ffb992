import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import matches, planted, unit_filters

from cdlace import ConvolutionalDictionaryLearning

ATOMS = unit_filters(2, (10,))
LABELS = np.arange(40) % 2
X = np.array([planted(ATOMS[[label]], (120,), 0.04, n)[1] for n, label in enumerate(LABELS)])


@parametrize_with_checks([ConvolutionalDictionaryLearning(2, 2, max_iter=3)])
def test_it_meets_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_tells_the_atoms_apart():
    learner = ConvolutionalDictionaryLearning(2, pooling="max")
    grid = {"convolutionaldictionarylearning__filter_size": [1, 10]}
    search = GridSearchCV(make_pipeline(learner, LogisticRegression()), grid, cv=2).fit(X, LABELS)
    assert list(search.best_params_.values()) == [10]
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((120,), {}),
        ((10, 12), {}),
        ((2, 60), {"multichannel": True}),
        ((120,), {"signal_shape": (10, 12)}),
    ],
)
def test_codes_invert_to_the_signals(shape, options):
    signals = X[:6].reshape(-1, *shape)
    learner = ConvolutionalDictionaryLearning(6, 3, alpha=1e-3, max_iter=5, **options).fit(signals)
    codes = pickle.loads(pickle.dumps(learner)).transform(signals)
    assert codes.shape == (6, len(learner.get_feature_names_out()))
    assert_allclose(learner.inverse_transform(codes), signals, atol=0.02)


def test_partial_fit_improves_its_start():
    start = ATOMS + 0.2 * np.random.default_rng(0).standard_normal(ATOMS.shape)
    learner = ConvolutionalDictionaryLearning(2, 10, init=start)
    for batch in np.split(X, 8) * 2:
        learner.partial_fit(batch)
    assert matches(ATOMS, learner.components_).min() > 0.99
