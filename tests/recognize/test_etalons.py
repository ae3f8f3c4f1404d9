import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestCentroid

import veche
from support import blobs, column, layouts
from veche.recognize import etalons

X, Y = blobs(901, 5, k=7, spread=2)
MEANS = np.array([X[c == Y].mean(axis=0) for c in range(7)])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("n", "d", "k"), [(9, 1, 2), (901, 16, 10), (3001, 3, 700), (99, 211, 3)])
def test_equals_scikit_learn(n, d, k, dtype):
    rows, labels = blobs(n, d, k, spread=2)
    model, peer = etalons(rows.astype(dtype), labels), NearestCentroid().fit(rows, labels)
    assert_allclose(model.etalons, peer.centroids_, atol=1e-12 if dtype is np.float64 else 1e-6)
    assert_array_equal(model.predict(rows.astype(dtype)), peer.predict(rows))


@pytest.mark.parametrize(
    ("metric", "given", "implied"),
    [
        *[(name, {}, {}) for name in ("cityblock", "chebyshev", "cosine", "correlation")],
        *[(name, {}, {}) for name in ("canberra", "sqeuclidean", lambda a, b: abs(a - b).min())],
        ("minkowski", {"p": 3}, {}),
        ("euclidean", {"w": [1, 2, 0, 4, 5]}, {}),
        ("seuclidean", {}, {"V": X.var(axis=0, ddof=1)}),
        ("mahalanobis", {}, {"VI": np.linalg.inv(np.cov(X.T))}),
    ],
)
def test_metrics_take_their_scales_from_the_training_rows(metric, given, implied):
    model = etalons(X, Y, metric=metric, **given)
    expected = cdist(X[:200], MEANS, metric, **given, **implied)
    assert_allclose(model.distances(X[:200]), expected, atol=1e-9)
    assert_array_equal(model.predict(X[:200]), expected.argmin(axis=1))


def test_mahalanobis_survives_constant_and_repeated_columns():
    more = np.c_[X, X[:, 0] * 1e6, np.ones(len(X))]
    expected = etalons(X, Y, metric="mahalanobis").predict(X)
    assert_array_equal(etalons(more, Y, metric="mahalanobis").predict(more), expected)


def test_gower_counts_each_column_once():
    table = {"size": [0, 2, 8, 10], "color": ["r", "g", "g", "g"], "y": list("aabb")}
    model = etalons(table, "y", metric="gower")
    assert_allclose(model.distances({"size": 3, "color": "r"}), [[(0.2 + 0.5) / 2, (0.6 + 1) / 2]])


@pytest.mark.parametrize("metric", ["hamming", "jaccard", "dice"])
def test_metrics_that_match_values_get_the_commonest(metric):
    rows = [[1, 1, 0], [1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1], [0, 0, 1]]
    model = etalons(rows, list("aaabbb"), metric=metric)
    assert model.etalons.tolist() == [[1, 1, 0], [0, 0, 1]]
    assert model.predict(rows).tolist() == list("aaabbb")


def test_mean_squared_distance():
    model = etalons(X, Y, method="mean_squared")
    expected = np.array([cdist(X, X[c == Y], "sqeuclidean").mean(axis=1) for c in range(7)]).T
    assert_allclose(model.distances(X), expected)
    assert_array_equal(model.predict(X), expected.argmin(axis=1))
    tied = etalons(column(0, 2, 7, 7), ["wide", "wide", "tight", "tight"], method="mean_squared")
    assert_allclose(tied.distances([[4]]), [[9, 10]])


@pytest.mark.parametrize("method", ["nearest", "mean_squared"])
@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_magnitudes_change_nothing(method, factor, offset):
    moved = X * factor + offset
    expected = etalons(X, Y, method=method).predict(X)
    assert_array_equal(etalons(moved, Y, method=method).predict(moved), expected)


def test_gaps_are_left_out():
    rows = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    rows[:3] = np.nan
    model = etalons(rows, Y)
    means = np.array([np.nanmean(rows[c == Y], axis=0) for c in range(7)])
    assert_allclose(model.etalons, means)
    expected = np.nansum((rows[:, None] - means) ** 2, axis=2).argmin(axis=1)
    assert_array_equal(model.predict(rows), expected)


def test_a_class_without_values_takes_the_overall_mean_and_an_empty_row_the_largest_class():
    model = etalons([[0, np.nan], [4, 1], [6, 5]], list("abb"))
    assert model.etalons.tolist() == [[0, 3], [5, 3]]
    assert model.predict([[np.nan, np.nan]]).tolist() == ["b"]


def test_ties_go_to_the_first_class():
    assert etalons(column(2, 0), ["z", "a"]).predict([[1]]).tolist() == ["a"]


def test_numbers_are_scaled_only_beside_categories_or_on_request():
    frame, wide = pd.DataFrame(X * [1, 1, 1, 1, 1000]), X * [1, 1, 1, 1, 1000]
    assert_array_equal(etalons(frame, Y).predict(frame), etalons(wide, Y).predict(wide))
    standard = veche.scaling.fit(X).transform(X)
    expected = etalons(standard, Y).predict(standard)
    assert_array_equal(etalons(wide, Y, scale="standard").predict(wide), expected)
    frame["kind"] = np.where(np.arange(len(X)) < 7, "a", "b")
    model = etalons(frame, Y)
    assert_allclose(model.etalons[:, :5], MEANS * [1, 1, 1, 1, 1000])
    assert np.mean(model.predict(frame) == expected) > 0.99


def test_layouts_and_threads():
    for rows in layouts(X):
        assert_allclose(etalons(rows, Y).etalons, MEANS)
    rows, labels = blobs(100_001, 9, 5)
    one, many = (etalons(rows, labels, n_threads=n) for n in (1, 3))
    assert_array_equal(one.etalons, many.etalons)
    assert_array_equal(one.predict(rows, n_threads=1), many.predict(rows, n_threads=3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "nothing"}, "metric is 'nothing'"),
        ({"method": "mean_squared", "metric": "cosine"}, "needs the Euclidean"),
        ({"method": "best"}, "method is 'best'"),
        ({"scale": "log"}, "scale is 'log'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        etalons(X, Y, **options)
