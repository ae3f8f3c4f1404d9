"""The routes that need no matrix."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import cdist, pdist

from hierarchy.test_linkage import assert_merges_closest, assert_same_tree, chain, grid
from support import assert_cancels, blobs
from veche import distance
from veche.distance._metric import KERNEL_NAMES
from veche.hierarchy import linkage

METHODS = ["single", "ward", "centroid", "median"]
every_method = pytest.mark.parametrize("method", METHODS)


def random_integers(n, d, levels, seed=0):
    return np.random.default_rng(seed).integers(levels, size=(n, d)).astype(float)


def spiral(n):
    turn = np.arange(n) ** 1.1 / 30
    return turn[:, None] * np.c_[np.cos(turn), np.sin(turn)]


TABLES = {
    "plane": blobs(2500, 2, k=10)[0],
    "space": blobs(1501, 8, k=30)[0],
    "hubs": blobs(1203, 33, k=2)[0],
    "spiral": spiral(1500),
    "heavy tails": np.random.default_rng(0).standard_cauchy((1500, 3)) ** 3,
    "geometric": 1.3 ** np.arange(-400.0, 400)[:, None],
    "far": blobs(1000, 2)[0] + 1e9,
    "far apart": blobs(1000, 3, spread=1e13)[0],
    "far apart and wide": blobs(600, 12, spread=1e13)[0],
}


@every_method
@pytest.mark.parametrize("table", TABLES)
def test_equals_scipy(table, method):
    X = TABLES[table]
    Z, expected = linkage(X, method), scipy_hierarchy.linkage(X, method)
    if table.startswith("far apart"):  # so few digits are left that heights tie
        assert_allclose(np.sort(Z[:, 2]), np.sort(expected[:, 2]), rtol=1e-10)
    else:
        assert_same_tree(Z, expected)


@every_method
@pytest.mark.parametrize(
    "X",
    [
        grid(19),
        grid(19) / 10 + 3,
        np.arange(340.0)[:, None],
        random_integers(440, 3, 10),
        random_integers(400, 12, 2),
        np.random.default_rng(0).choice([0.0, -0.0, 1, 1], (450, 10)),
    ],
)
def test_ties_give_a_valid_tree(X, method):
    assert_merges_closest(linkage(X, method), pdist(X), method)


def test_ties_among_centers_go_to_the_lowest_owner():
    X = np.random.default_rng(0).permutation(grid(19))  # midpoints of these round nothing
    centers, n = dict(enumerate(X)), len(X)
    for step, row in enumerate(linkage(X, "median")):
        names, points = np.array(list(centers)), np.array(list(centers.values()))
        owned = (np.maximum(names, n)[:, None] > names) & (names[:, None] != names)
        squares = np.where(owned, cdist(points, points, "sqeuclidean"), np.inf)
        a, b = sorted(names[list(divmod(squares.argmin(), len(names)))])
        assert (a, b) == (row[0], row[1])
        centers[n + step] = (centers.pop(a) + centers.pop(b)) / 2


@settings(max_examples=10, deadline=None)
@given(st.integers(2, 5), st.integers(0, 2**32), st.sampled_from(METHODS))
def test_random_ties(d, seed, method):
    X = random_integers(400, d, round(2000 ** (1 / d)), seed)
    assert_merges_closest(linkage(X, method), pdist(X), method)


@pytest.mark.parametrize("metric", KERNEL_NAMES)
@pytest.mark.parametrize("d", [3, 14])
def test_spanning_tree_is_that_of_the_matrix(metric, d):
    X = random_integers(600, d, 9) + np.arange(d) / 2
    X = X[~np.tril(distance.cdist(X, X, metric) == 0, -1).any(axis=1)]  # copies merge first
    expected = linkage(distance.pdist(X, metric))
    assert_array_equal(linkage(X, "single", metric), expected)


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_weights(method):
    X = blobs(500, 3)[0]
    weights = 10 ** np.random.default_rng(0).uniform(-3, 6, 500)
    expected = linkage(pdist(X), method, sample_weight=weights)
    assert_allclose(linkage(X, method, sample_weight=weights), expected, rtol=1e-8)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_ward_under_other_euclidean_metrics(metric):
    X = blobs(400, 3)[0] * [1, 100, 0.01] + 1000
    expected = scipy_hierarchy.linkage(pdist(X, metric), "ward")
    assert_allclose(linkage(X, "ward", metric), expected, rtol=1e-8)


@every_method
@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1000])
def test_any_magnitude(method, scale):
    X = blobs(400, 2)[0]
    assert_same_tree(linkage(X * scale, method), linkage(X, method) * [1, 1, scale, 1])


@every_method
def test_threads_change_no_bit(method):
    for X in (grid(70), blobs(6000, 3, k=40)[0].round(1), random_integers(1500, 20, 2)):
        assert_array_equal(linkage(X, method, n_threads=3), linkage(X, method, n_threads=1))


@every_method
@pytest.mark.parametrize("X", [chain(100_000), grid(320)], ids=["chain", "grid"])
def test_sizes_that_no_matrix_could_hold(X, method):
    Z = linkage(X, method)
    assert Z[-1, 3] == len(X)
    if method == "ward":  # half the squared heights add up to the total sum of squares
        assert (Z[:, 2] ** 2).sum() / 2 == pytest.approx(len(X) * X.var(axis=0).sum())


@every_method
def test_rows_that_differ_only_in_what_does_not_count(method):
    X = np.random.default_rng(0).choice([0.0, -0.0], (100_000, 20))
    assert not linkage(X, method)[:, 2].any()
    X = np.c_[np.arange(100_000) % 2, np.arange(100_000)]
    assert np.count_nonzero(linkage(X, method, w=[1, 0])[:, 2]) == 1


@every_method
def test_cancel(method):
    X = np.random.default_rng(0).random((40_000, 30))
    assert_cancels(lambda progress: linkage(X, method, progress=progress))
