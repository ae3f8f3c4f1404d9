import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from support import assert_cancels, blobs, column, layouts, tied_tables
from veche.cluster._nearest_row import NearestRow
from veche.distance import cdist, nearest
from veche.distance._metric import KERNEL_NAMES, prepare


def assert_as_sorted_matrix(X, k, queries=None, **options):
    matrix = cdist(X if queries is None else queries, X, **options)
    if queries is None:
        np.fill_diagonal(matrix, np.nan)
    expected = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    distances, indices = nearest(X, k, queries, **options)
    assert distances.dtype == matrix.dtype
    assert_array_equal(indices, expected)
    assert_array_equal(distances, np.take_along_axis(matrix, expected, axis=1))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("d", [3, 17])
@pytest.mark.parametrize("metric", KERNEL_NAMES)
def test_every_metric(metric, d, dtype):
    X = blobs(430, d, spread=3)[0].astype(dtype)
    assert_as_sorted_matrix(X, 5, metric=metric)
    assert_as_sorted_matrix(X[:300], 3, X[300:], metric=metric)


@pytest.mark.parametrize("p", [0.5, 1, 1.5, 2, 3, np.inf])
def test_powers_and_weights(p):
    X = blobs(400, 4)[0].round(1)
    assert_as_sorted_matrix(X, 6, metric="minkowski", p=p, w=[3, 0, 0.1, 1])


@pytest.mark.parametrize("k", [1, 17, 32, 33, 64, 65, 192, 193, 499])
@pytest.mark.parametrize(("d", "step"), [(1, 1), (2, 0.1), (5, 1), (12, 0.1)])
def test_ties_go_to_the_lowest_row(d, step, k):
    X = np.random.default_rng(0).integers(6, size=(500, d)) * step
    assert_as_sorted_matrix(X, k)
    assert_as_sorted_matrix(X, k + 1, X[:101] + step / 2)
    assert_as_sorted_matrix(X, k + 1, X[:3])


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("spread", [1, 1e5, 1e9])
def test_float32_screening_hides_no_neighbor(spread, metric):
    X = blobs(1100, 24, spread=spread)[0]
    X[:200] = X[:200].round()
    X[200:220] = X[200] * (1 + 1e-9 * X[220:240] / spread)
    assert_as_sorted_matrix(X, 3, metric=metric)
    assert_as_sorted_matrix(X * 1e-60, 2, X[::-1] * 1.001e-60, metric=metric)


@given(tied_tables(min_rows=2), st.data())
def test_small_tables(X, data):
    assert_as_sorted_matrix(X, data.draw(st.integers(1, len(X) - 1)))


@pytest.mark.parametrize("d", [2, 64])
def test_agrees_with_scipy_and_scikit_learn(d):
    X, queries = np.split(blobs(3000, d)[0], [2000])
    for found, expected in [
        (nearest(X, 7, queries), KDTree(X).query(queries, 7)),
        (nearest(X, 7), NearestNeighbors(n_neighbors=7).fit(X).kneighbors()),
    ]:
        assert_allclose(found.distances, expected[0])
        assert_array_equal(found.indices, expected[1])


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("f8", 2.0**700), ("f8", 2.0**-700), ("f4", 2.0**90), ("f4", 2.0**-90)],
)
def test_squares_out_of_range(dtype, scale):
    X = blobs(300, 2)[0].astype(dtype)
    plain, scaled = nearest(X, 3), nearest(X * scale, 3)
    assert_array_equal(scaled.indices, plain.indices)
    assert_allclose(scaled.distances, plain.distances * scale, rtol=1e-6)


def test_magnitudes_that_no_scale_can_hold():
    X = blobs(300, 2)[0] * np.repeat([1e-250, 1, 1e250], 100)[:, None]
    assert_as_sorted_matrix(X, 3)


def test_distances_that_overflow_still_name_rows():
    distances, indices = nearest(column(-1e308, 1e308, 1e308), 2, metric="cityblock")
    assert_array_equal(indices, [[1, 2], [2, 0], [1, 0]])
    assert_array_equal(distances[0], [np.inf, np.inf])


def test_far_from_the_origin():
    assert_array_equal(nearest(1e8 + column(0, 1, 3), 1).distances, column(1, 1, 2))


def test_heavy_duplicates():
    X = np.zeros((200_000, 2))
    X[::50] = 5 + np.random.default_rng(0).random((4000, 2))
    indices = nearest(X, 2).indices
    assert_array_equal(indices[[1, 2, 3, -1]], [[2, 3], [1, 3], [1, 2], [1, 2]])
    assert_array_equal(indices[::50], 50 * nearest(X[::50], 2).indices)


def test_skewed_and_sparse_columns():
    assert_as_sorted_matrix(column(*1.5 ** np.arange(600)), 3)
    assert_as_sorted_matrix(np.eye(300), 3)


def test_layouts_and_threads_change_nothing():
    X = blobs(5000, 3)[0].round(1)
    expected = nearest(X, 4, n_threads=1)
    assert_array_equal(nearest(X, 4, n_threads=3), expected)
    for table in layouts(X):
        assert_array_equal(nearest(table, 4), expected)


def test_no_queries():
    assert nearest(column(0, 1), 2, np.empty((0, 1))).indices.shape == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((column(0, 1), 2), ValueError, "n_neighbors is 2, but X has only 1 other rows"),
        ((column(0, 1), 10**15, column(0)), ValueError, "but X has only 2 rows"),
        ((column(0, 1), 0), ValueError, "n_neighbors is 0"),
        ((column(0, 1), 1.0), TypeError, "whole number"),
        ((column(0, 1), 1, [[0, 0]]), ValueError, "queries has 2 columns"),
        ((column(0, 1), 1, column(np.nan)), ValueError, "queries has .* row 0"),
        ((np.zeros((10**6, 1)), 10**6 - 1), MemoryError, "fewer neighbors"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        nearest(*arguments)


def test_cancel():
    X = np.random.default_rng(0).random((60_000, 32))
    assert_cancels(lambda progress: nearest(X, 1, progress=progress))


def test_model_predicts_under_the_metric_of_the_fit():
    table = pd.DataFrame({"size": [1.0, 2.0, 9.0], "kind": ["a", "b", "b"]})
    rows, metric = prepare(table, "gower")
    model = NearestRow(rows, np.array([0, 1, -1]), metric)
    assert model.rows is rows
    new = pd.DataFrame({"kind": ["a", "b", "b"], "size": [4.0, 1.0, 8.0]})
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new, None), [0, 1, -1])


def test_model_refuses_other_columns():
    rows, metric = prepare(column(0, 1), "euclidean")
    with pytest.raises(ValueError, match="X has 2 columns, but the fit had 1"):
        NearestRow(rows, np.arange(2), metric).predict([[0, 0]], None)
