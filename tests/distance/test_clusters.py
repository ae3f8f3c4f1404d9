from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist

from support import assert_cancels, blobs, column, tied_tables
from veche.distance import between_clusters, to_clusters

METHODS = ["single", "complete", "average", "within", "centroid", "ward"]


def naive_between(X, labels, method, metric="euclidean"):
    sets = [X[labels == label] for label in np.unique(labels)]
    result = np.zeros((len(sets), len(sets)))
    for (i, A), (j, B) in combinations(enumerate(sets), 2):
        across, gap = cdist(A, B, metric), np.linalg.norm(A.mean(axis=0) - B.mean(axis=0))
        result[i, j] = result[j, i] = {
            "single": across.min(),
            "complete": across.max(),
            "average": across.mean(),
            "within": pdist(np.r_[A, B], metric).mean(),
            "centroid": gap,
            "ward": gap * np.sqrt(2 / (1 / len(A) + 1 / len(B))),
        }[method]
    return result


@given(tied_tables())
def test_equals_the_definitions(X):
    labels = X[::-1, 0].astype(int) % 4
    for method in METHODS:
        expected = naive_between(X, labels, method)
        assert_allclose(between_clusters(X, labels, method), expected, atol=1e-14)
    means = [cdist(X + 0.5, X[labels == c], "sqeuclidean").mean(axis=1) for c in np.unique(labels)]
    assert_allclose(to_clusters(X + 0.5, X, labels), np.transpose(means))


@pytest.mark.parametrize("method", METHODS[:4])
def test_large_clusters_another_metric_and_threads(method):
    X, labels = blobs(1300, 3, k=2)
    ours = between_clusters(X, labels, method, metric="cityblock", n_threads=1)
    assert_allclose(ours, naive_between(X, labels, method, "cityblock"))
    assert_array_equal(ours, between_clusters(X, labels, method, metric="cityblock", n_threads=3))


@pytest.mark.parametrize("method", ["single", "complete", "average", "centroid", "ward"])
def test_is_the_height_of_scipys_last_merge(method):
    X, _ = blobs(40, 2, k=2)
    Z = linkage(X, method)
    assert between_clusters(X, fcluster(Z, 2, "maxclust"), method)[0, 1] == pytest.approx(Z[-1, 2])


@pytest.mark.parametrize("method", METHODS)
def test_offsets_and_extreme_scales(method):
    X, labels = column(0, 1, 3, 7, 15), [0, 0, 0, 1, 1]
    expected = between_clusters(X, labels, method)
    assert_allclose(between_clusters(X + 1e15, labels, method), expected)
    for scale in (1e-250, 1e250):
        assert_allclose(between_clusters(X * scale, labels, method), expected * scale)


def test_to_clusters_follows_sorted_labels_and_skips_unassigned_rows():
    X, labels = column(0, 2, np.nan, 7), ["b", "b", None, "a"]
    assert_array_equal(to_clusters(column(4) + 1e15, X + 1e15, labels), [[9, 10]])
    assert_allclose(to_clusters(column(4e120), X * 1e120, labels), [[9e240, 10e240]])
    assert_array_equal(to_clusters(column(4), X * 1e-200, labels), [[16, 16]])
    assert to_clusters(np.empty((0, 1)), X, labels).shape == (0, 2)


def test_cancels():
    X, labels = blobs(100_000, 4)
    assert_cancels(lambda progress: between_clusters(X, labels, progress=progress))


def test_refusals():
    X = column(1, 2)
    with pytest.raises(ValueError, match="choose one of single"):
        between_clusters(X, [0, 1], "median")
    with pytest.raises(ValueError, match="Euclidean"):
        between_clusters(X, [0, 1], "ward", metric="cityblock")
    with pytest.raises(ValueError, match="every row is unassigned"):
        to_clusters(X, X, [-1, -1])
    with pytest.raises(ValueError, match="queries has 2 columns and X has 1"):
        to_clusters([[1, 2]], X, [0, 1])
    with pytest.raises(MemoryError, match="fewer clusters"):
        between_clusters(np.zeros((10**6, 1)), np.arange(10**6))
