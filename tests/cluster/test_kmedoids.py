import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from support import assert_cancels, blobs, by_first_appearance, column, layouts, tied_tables
from veche import ConvergenceWarning, DegenerateWarning, distance
from veche.cluster import kmedoids


def assert_no_swap_helps(fit, D, weights=None, rtol=1e-9):
    weights = np.ones(len(D)) if weights is None else weights
    rows = D[fit.medoids]
    assert_array_equal(fit.labels, by_first_appearance(fit.labels))
    assert_array_equal(fit.labels[fit.medoids], np.arange(fit.n_clusters))
    assert_allclose(rows[fit.labels, np.arange(len(D))], rows.min(axis=0), rtol=rtol)
    assert_allclose(fit.objective, rows.min(axis=0) @ weights, rtol=rtol)
    for slot in range(fit.n_clusters):
        others = np.delete(rows, slot, axis=0).min(axis=0, initial=np.inf)
        assert (np.minimum(D[weights > 0], others) @ weights).min() >= fit.objective * (1 - rtol)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(1, 2, 1), (9, 2, 9), (64, 3, 1), (150, 2, 2), (333, 5, 17), (130, 200, 4)]
)
def test_no_swap_helps(n, d, k, dtype):
    X = np.random.default_rng(n).standard_normal((n, d)).astype(dtype)
    D = squareform(pdist(X))
    for given_as, metric in [
        (X, "euclidean"),
        (D.astype(dtype), "precomputed"),
        (pdist(X).astype(dtype), "precomputed"),
    ]:
        fit = kmedoids(given_as, k, metric=metric)
        assert (fit.n_clusters, fit.converged) == (k, True)
        assert_no_swap_helps(fit, D, rtol=1e-9 if dtype == np.float64 else 1e-5)


@pytest.mark.parametrize(
    ("metric", "keywords"),
    [
        ("cityblock", {}),
        ("cosine", {}),
        ("canberra", {}),
        ("seuclidean", {}),
        ("mahalanobis", {}),
        ("gower", {}),
        ("minkowski", {"p": 1.5}),
        ("jensenshannon", {}),
        (lambda a, b: np.abs(a - b).max(), {}),
    ],
)
def test_any_metric_predicts_its_labels(metric, keywords):
    X = np.random.default_rng(0).random((70, 4)) * [1, 5, 25, 1]
    fit = kmedoids(X, 5, metric=metric, **keywords)
    assert_no_swap_helps(fit, squareform(distance.pdist(X, metric, **keywords)))
    assert_array_equal(fit.predict(X), fit.labels)


@pytest.mark.filterwarnings("ignore::veche.VecheWarning")
@given(tied_tables(), st.integers(1, 6), st.sampled_from(["euclidean", "cityblock", "hamming"]))
def test_ties_and_duplicates(X, k, metric):
    k, D = min(k, len(X)), squareform(pdist(X, metric))
    fit = kmedoids(X, k, metric=metric)
    assert fit.n_clusters == min(k, len(np.unique(X, axis=0)))
    assert_no_swap_helps(fit, D)
    assert_array_equal(fit.centers, X[fit.medoids])
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(X), fit.labels)
    assert_no_swap_helps(kmedoids(D, k, metric="precomputed"), D)


def test_weights():
    X, _ = blobs(200, 2, spread=2)
    weights = np.random.default_rng(0).integers(4, size=len(X))
    weights[:30] = 1
    kept = np.flatnonzero(weights)
    fit = kmedoids(X, 6, sample_weight=weights)
    assert_no_swap_helps(fit, squareform(pdist(X)), weights)
    dropped = kmedoids(X[kept], 6, sample_weight=weights[kept])
    assert set(fit.medoids) == set(kept[dropped.medoids])


def test_restarts_keep_the_best():
    X = np.random.default_rng(0).random((200, 8))
    gains = [
        kmedoids(X, 15, random_state=seed).objective
        - kmedoids(X, 15, random_state=seed, n_init=6).objective
        for seed in range(5)
    ]
    assert min(gains) >= 0 < max(gains)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_units_do_not_matter(scale):
    X, groups = blobs(90, 3)
    assert_array_equal(kmedoids(X * scale, 3).labels, groups)
    assert_array_equal(kmedoids(pdist(X) * scale, 3, metric="precomputed").labels, groups)


def test_tolerates_rounding_and_refuses_asymmetry():
    X, groups = blobs(60, 2)
    D = squareform(pdist(X)) + 1e-9 * np.random.default_rng(0).random((60, 60))
    fit = kmedoids(D, 3, metric="precomputed")
    assert_array_equal(fit.labels, groups)
    assert fit.centers is None
    with pytest.raises(ValueError, match="cannot place new rows"):
        fit.predict(X)
    D[3, 40] += 1
    with pytest.raises(ValueError, match=r"not symmetric: \(3, 40\)"):
        kmedoids(D, 3, metric="precomputed")


def test_warns():
    with pytest.warns(DegenerateWarning, match="only 2 of 3"):
        assert kmedoids(column(1, 1, 1, 5, 5), 3).labels.tolist() == [0, 0, 0, 1, 1]
    with pytest.warns(ConvergenceWarning):
        assert not kmedoids(np.random.default_rng(0).random((400, 3)), 30, max_iter=1).converged


def test_same_result_for_any_threads_and_layout():
    X = np.random.default_rng(0).random((1200, 3))
    one = kmedoids(X, 12, n_threads=1)
    for layout in layouts(X):
        other = kmedoids(layout, 12, n_threads=3)
        assert_array_equal(other.medoids, one.medoids)
        assert other.objective == one.objective


def test_cancels():
    X = np.random.default_rng(0).random((50000, 3))
    assert_cancels(lambda progress: kmedoids(X, 20, progress=progress))


@pytest.mark.parametrize(
    ("X", "arguments", "message"),
    [
        (column(0, 1), {"n_clusters": 3}, "n_clusters is 3"),
        (column(0, np.nan), {}, "gap"),
        (column(-1.7e308, 1.7e308), {}, "overflows"),
        (column(0, 1), {"sample_weight": [0, 0]}, "zero everywhere"),
        ([1, -1, 2], {"metric": "precomputed"}, "between objects 0 and 2"),
        ([1, 2], {"metric": "precomputed"}, "no condensed matrix"),
        (np.zeros((2, 3)), {"metric": "precomputed"}, "must be square"),
    ],
)
def test_refuses(X, arguments, message):
    with pytest.raises(ValueError, match=message):
        kmedoids(X, **{"n_clusters": 1, **arguments})


@pytest.mark.parametrize("metric", ["euclidean", "precomputed", lambda a, b: abs(a - b).sum()])
def test_given_starts_keep_their_order(metric):
    X = column(0, 1, 2, 10, 11, 12, 20, 21, 22)
    given = pdist(X) if metric == "precomputed" else X
    for init in [[5, 6, 0]] + ([] if metric == "precomputed" else [[[13], [19], [-4]]]):
        fit = kmedoids(given, 3, metric=metric, init=init)
        assert fit.medoids.tolist() == [4, 7, 1]
        assert fit.labels.tolist() == [2, 2, 2, 0, 0, 0, 1, 1, 1]


def test_a_repeated_or_weightless_start_is_replaced():
    X, weights = column(0, 1, 2, 10, 11, 12, 20, 21, 22, 99), [1] * 9 + [0]
    assert sorted(kmedoids(X, 3, init=[9, 0, 0], sample_weight=weights).medoids) == [1, 4, 7]


@pytest.mark.parametrize("init", [[0, 3], [0, -1], [0, 0.5], [0], [[0, 1], [2, 3]], "build"])
def test_a_bad_start_is_refused(init):
    with pytest.raises(ValueError, match=r"^init "):
        kmedoids(column(0, 1, 2), 2, init=init)
