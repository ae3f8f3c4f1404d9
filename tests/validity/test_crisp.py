from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from sklearn import metrics

from support import assert_cancels, blobs, column, layouts, tied_tables
from veche import VecheWarning
from veche.distance import pdist
from veche.distance._metric import KERNEL_NAMES
from veche.validity import (
    calinski_harabasz,
    davies_bouldin,
    dunn,
    scatter,
    silhouette,
    silhouette_samples,
)

SCALE_FREE = [
    silhouette,
    dunn,
    calinski_harabasz,
    davies_bouldin,
    partial(scatter, criterion="invariant_trace"),
    partial(scatter, criterion="invariant_determinant"),
]
HALVES = [0, 0, 1, 1]


def naive_widths(D, labels):
    widths = np.zeros(len(D))
    for i, own in enumerate(labels):
        if (mates := np.sum(labels == own) - 1) > 0:
            a = D[i, labels == own].sum() / mates
            b = min(D[i, labels == other].mean() for other in set(labels) - {own})
            widths[i] = (b - a) / max(a, b) if a != b else 0
    return widths


def naive_dunn(D, labels):
    same = labels[:, None] == labels
    with np.errstate(divide="ignore"):
        return D[~same].min() and D[~same].min() / D[same].max()


@pytest.mark.parametrize(
    ("n", "d", "k"), [(5, 1, 2), (192, 3, 4), (193, 40, 2), (700, 2, 3), (777, 5, 400)]
)
def test_equals_scikit_learn(n, d, k):
    X, _ = blobs(n, d)
    labels = np.random.default_rng(0).integers(k, size=n)
    assert_allclose(silhouette_samples(X, labels), metrics.silhouette_samples(X, labels), atol=1e-9)
    assert calinski_harabasz(X, labels) == pytest.approx(metrics.calinski_harabasz_score(X, labels))
    assert davies_bouldin(X, labels) == pytest.approx(metrics.davies_bouldin_score(X, labels))
    assert dunn(X, labels) == pytest.approx(naive_dunn(squareform(pdist(X)), labels))


@given(tied_tables(min_rows=3))
def test_ties_and_duplicates(X):
    labels = (X[::-1, 0] + X[:, -1]).astype(int) % 5
    assume(1 < len(set(labels)) < len(X))
    D = squareform(pdist(X))
    for table, metric in [(X, "euclidean"), (D, "precomputed")]:
        widths = silhouette_samples(table, labels, metric=metric)
        assert_allclose(widths, naive_widths(D, labels), atol=1e-14)
        assert dunn(table, labels, metric=metric) == pytest.approx(naive_dunn(D, labels))


@pytest.mark.parametrize("metric", [*KERNEL_NAMES, "russellrao", lambda x, y: abs(x - y).sum()])
def test_every_metric(metric):
    X, labels = blobs(30, 4, spread=2)
    X = np.maximum(X, 0).round(1) + np.array([0, 0, 0, 1])
    keywords = {"p": 3} if metric == "minkowski" else {}
    condensed = pdist(X, metric, **keywords)
    D = squareform(condensed)
    routes = [(X, {"metric": metric, **keywords}), (condensed, {"metric": "precomputed"})]
    for table, options in routes:
        widths = silhouette_samples(table, labels, **options)
        assert_allclose(widths, naive_widths(D, labels), atol=1e-13)
        assert dunn(table, labels, **options) == pytest.approx(naive_dunn(D, labels))


def test_condensed_distances_in_several_batches():
    X, labels = blobs(2100, 2)
    widths = silhouette_samples(pdist(X), labels, metric="precomputed")
    assert_allclose(widths, silhouette_samples(X, labels))
    assert dunn(pdist(X), labels, metric="precomputed") == pytest.approx(dunn(X, labels))


def test_scatter_criteria():
    X, labels = blobs(1100, 5, spread=2)
    W = sum(np.cov(X[labels == c].T, bias=True) * np.sum(labels == c) for c in range(3))
    T = np.cov(X.T, bias=True) * len(X)
    mixed = X @ np.random.default_rng(1).normal(size=(5, 5))
    assert scatter(X, labels) == pytest.approx(np.trace(W))
    assert scatter(X, labels, "determinant") == pytest.approx(np.linalg.det(W))
    ratio = np.linalg.solve(T, W)
    assert scatter(mixed, labels, "invariant_trace") == pytest.approx(np.trace(ratio))
    assert scatter(mixed, labels, "invariant_determinant") == pytest.approx(np.linalg.det(ratio))
    assert scatter(np.c_[X, labels], labels, "determinant") == 0


def test_singular_scatter_gives_the_reason():
    X, labels = blobs(60, 2)
    with pytest.raises(ValueError, match="column 2 is constant or a linear combination"):
        scatter(np.c_[X, X.sum(axis=1)], labels, "determinant")
    with pytest.raises(ValueError, match="need 33 rows, and there are 20"):
        scatter(*blobs(20, 30), "invariant_trace")
    with pytest.raises(ValueError, match="about 1e"):
        scatter(X * 1e100, labels, "determinant")


@pytest.mark.parametrize("index", SCALE_FREE)
def test_offsets_scales_and_layouts_change_nothing(index):
    X, labels = blobs(50, 3)
    X = (X * 8).round()
    for table in [X + 1e15, X * 1e300, X * 1e-300, X.astype(np.float32), *layouts(X)]:
        assert index(table, labels) == pytest.approx(index(X, labels), rel=1e-12)


def test_worked_examples():
    assert silhouette(1.7e9 + column(0, 1, 5, 6), HALVES) == pytest.approx(79 / 99)
    assert_allclose(silhouette_samples(column(0, 1, 9), [0, 0, 1]), [8 / 9, 7 / 8, 0])
    assert davies_bouldin(column(0, 2, 3, 5) * 1e-9, HALVES) == pytest.approx(2 / 3)


def test_degenerate_clusters_get_the_score_that_they_deserve():
    assert calinski_harabasz(column(0.1, 0.1, 0.1, 5, 5), [0, 0, 0, 1, 1]) == np.inf
    assert dunn(column(0, 0, 5, 5), HALVES) == np.inf
    assert davies_bouldin(column(-1, 1, -5, 5), HALVES) == np.inf
    equal = np.full((4, 2), 0.3)
    assert [silhouette(equal, HALVES), dunn(equal, HALVES)] == [0, 0]
    with pytest.raises(ValueError, match="all the rows are equal"):
        calinski_harabasz(equal, HALVES)
    for index in (dunn, calinski_harabasz, davies_bouldin):
        with pytest.raises(ValueError, match="every row is alone"):
            index(column(0, 1, 2), [0, 1, 2])
    for index in (silhouette, dunn, calinski_harabasz, davies_bouldin):
        with pytest.raises(ValueError, match="only one cluster"):
            index(column(0, 1, 2), [0, 0, 0])


def test_noise_rules():
    X, labels = column(-50, 0, 1, 60, 10, 11), [-1, 0, 0, -1, 1, 1]
    with pytest.warns(VecheWarning, match="covers 66.7%"):
        assert silhouette(X, labels) == pytest.approx(0.900, abs=1e-3)
    assert silhouette(X, labels, noise="cluster") == pytest.approx(0.418, abs=1e-3)
    assert silhouette(X, labels, noise="singletons") == pytest.approx(0.600, abs=1e-3)


def test_a_row_left_out_keeps_its_place_and_may_have_a_gap():
    X, labels = blobs(60, 2)
    rest = np.delete(X, 7, axis=0), np.delete(labels, 7)
    D = squareform(pdist(X))
    X[7, 1] = D[7] = D[:, 7] = np.nan
    labels[7] = -1
    expected = np.insert(silhouette_samples(*rest), 7, np.nan)
    assert_array_equal(silhouette_samples(X, labels, noise="omit"), expected)
    assert_allclose(silhouette_samples(D, labels, metric="precomputed", noise="omit"), expected)
    for index in SCALE_FREE:
        assert index(X, labels, noise="omit") == pytest.approx(index(*rest))


def test_sampling_keeps_small_clusters():
    labels = np.repeat([0, 1], [997, 3])
    X = np.random.default_rng(0).normal(size=(1000, 2)) + 8 * labels[:, None]
    estimates = [silhouette(X, labels, sample_size=100, random_state=seed) for seed in range(20)]
    exact = silhouette(X, labels)
    assert len(set(estimates)) == 20
    assert_allclose(estimates, exact, atol=0.025)
    assert np.mean(estimates) == pytest.approx(exact, abs=0.004)
    assert silhouette(X, labels, sample_size=999) == pytest.approx(exact)
    for D in (pdist(X), squareform(pdist(X))):
        estimate = silhouette(D, labels, metric="precomputed", sample_size=100)
        assert estimate == pytest.approx(estimates[0])


@pytest.mark.parametrize("index", [silhouette_samples, *SCALE_FREE[1:]])
def test_thread_count_changes_no_bit(index):
    X, labels = blobs(2000, 6, k=50)
    assert_array_equal(index(X, labels, n_threads=1), index(X, labels, n_threads=3))


@pytest.mark.parametrize("index", [silhouette, dunn])
def test_cancels(index):
    X, labels = blobs(100_000, 4)
    assert_cancels(lambda progress: index(X, labels, progress=progress))


@pytest.mark.parametrize(
    ("X", "metric", "words"),
    [
        (np.ma.masked_equal(column(0, 1, -999), -999), "euclidean", "gap .* row 2"),
        (column(1, 0, 2), "cosine", "row 1"),
        (column(0, 1), "euclidean", "one label per row"),
        (column(0, 1, 2), "nearness", "choose one of"),
        (np.ones((2, 3)), "precomputed", "square"),
        (np.ones((3, 3)), "precomputed", "row 0 to row 0 is 1; it must be 0"),
        ([1, -2, 3], "precomputed", "row 0 to row 2 is -2"),
        ([1, 2, np.nan], "precomputed", "row 1 to row 2 is nan"),
        ([1, 2], "precomputed", "2 distances"),
    ],
)
@pytest.mark.parametrize("index", [silhouette, dunn])
def test_refusals(index, X, metric, words):
    with pytest.raises(ValueError, match=words):
        index(X, [0, 0, 1], metric=metric)
