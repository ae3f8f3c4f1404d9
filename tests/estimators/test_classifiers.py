import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestCentroid

from veche import estimators, recognize

pytestmark = pytest.mark.any_cpu

CLASSIFIERS = [
    (estimators.EtalonClassifier, recognize.etalons, {"metric": "cosine"}),
    (estimators.SplittingEtalonClassifier, recognize.splitting_etalons, {"max_levels": 2}),
    (estimators.RuleClassifier, recognize.rules, {"n_rules": 2}),
    (estimators.EnsembleClassifier, recognize.ensemble, {"members": ["splitting", "linear"]}),
]
each_classifier = pytest.mark.parametrize(("kind", "function", "parameters"), CLASSIFIERS)


@each_classifier
def test_a_mixed_table_is_recognized_as_by_the_function(kind, function, parameters):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.assign(bed=np.array(["north", "south"])[np.arange(150) % 2])
    X.iloc[::9, 1] = np.nan
    y = y.map({0: "setosa", 1: "versicolor", 2: "virginica"})
    fit = pickle.loads(pickle.dumps(kind(**parameters).fit(X, y)))
    assert_array_equal(fit.predict(X), function(X, y, **parameters).predict(X))
    assert fit.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    defaults = kind().get_params()
    for name, parameter in signature(function).parameters.items():
        if name not in ("X", "y", "progress", "kwargs"):
            assert defaults[name] == parameter.default


@each_classifier
def test_a_later_change_to_the_rows_changes_no_prediction(kind, function, parameters):
    X, y = load_iris(return_X_y=True)
    queries, fit = X.copy(), kind(**parameters).fit(X, y)
    before = fit.predict(queries)
    X[:], y[:] = 0, 7
    assert_array_equal(fit.predict(queries), before)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_etalons_are_the_nearest_centroids(form):
    X, y = load_iris(return_X_y=True)
    X, y = form(np.c_[X, np.arange(150)]), y - 1  # what looks like an identifier; -1 as a class
    ours, theirs = estimators.EtalonClassifier().fit(X, y), NearestCentroid().fit(X, y)
    assert_allclose(ours.centroids_, theirs.centroids_)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_search_can_rank_by_the_decision_function():
    X, y = load_iris(return_X_y=True)
    grid = {"metric": ["euclidean", "mahalanobis"]}
    search = GridSearchCV(estimators.EtalonClassifier(), grid, scoring="roc_auc")
    assert search.fit(X[50:], y[50:]).best_score_ > 0.95


def test_a_refused_row_counts_as_wrong():
    fit = estimators.SplittingEtalonClassifier(reject=True).fit([[0], [2], [7], [9]], list("aabb"))
    assert fit.score([[1], [99]], ["a", "b"], sample_weight=[1, 3]) == 0.25


def test_the_columns_to_ignore_may_be_an_index():
    X, y = load_iris(return_X_y=True, as_frame=True)
    fit = estimators.EtalonClassifier(ignore=X.columns[:2]).fit(X, y)
    assert_allclose(fit.centroids_, X.iloc[:, 2:].groupby(y).mean())
