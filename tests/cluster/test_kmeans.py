import multiprocessing
import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from support import (
    assert_cancels,
    blobs,
    by_first_appearance,
    column,
    layouts,
    three_in_a_row,
    tied_tables,
)
from veche import ConvergenceWarning, DegenerateWarning
from veche.cluster import kmeans

METRICS = ["euclidean", "cosine", "cityblock"]
unfinished = pytest.mark.filterwarnings("ignore::veche.ConvergenceWarning")


def unit(X):
    return X / np.linalg.norm(X, axis=-1, keepdims=True)


def costs(X, centers, metric):
    X, centers = X.astype(float), centers.astype(float)
    if metric == "cosine":
        return cdist(unit(X), unit(centers), "sqeuclidean") / 2
    power = 1 if metric == "cityblock" else 2
    return np.nansum(np.abs(X[:, None] - centers) ** power, axis=2)


def center_of(rows, metric):
    if metric == "cosine":
        return unit(unit(rows).mean(axis=0))
    return (np.nanmedian if metric == "cityblock" else np.nanmean)(rows, axis=0)


def lloyd(X, centers, metric, n_steps):
    for _ in range(n_steps):
        labels = costs(X, centers, metric).argmin(axis=1)
        centers = np.array([center_of(X[labels == c], metric) for c in range(len(centers))])
    return costs(X, centers, metric).argmin(axis=1), centers


def with_gaps(X, share=0.15):
    gaps = np.random.default_rng(1).random(X.shape) < share
    gaps[:, 0] &= ~gaps.all(axis=1)
    return np.where(gaps, np.nan, X)


def assert_same(a, b):
    assert_array_equal(a.labels, b.labels)
    assert_array_equal(a.centers, b.centers)
    assert (a.objective, a.n_iter) == (b.objective, b.n_iter)


@unfinished
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n", "d", "k"), [(70, 3, 4), (1100, 2, 7), (1501, 19, 13), (1030, 70, 5)])
def test_follows_lloyd(metric, n, d, k):
    X = np.random.default_rng(n).standard_normal((n, d))
    fit = kmeans(X, k, metric=metric, init=X[:k], max_iter=6, tol=0)
    labels, centers = lloyd(X, X[:k], metric, 6)
    assert_array_equal(fit.labels, labels)
    assert_allclose(fit.centers, centers, atol=1e-13)
    assert_allclose(fit.objective, costs(X, centers, metric).min(axis=1).sum(), rtol=1e-11)
    assert_array_equal(fit.predict(X), labels)


@unfinished
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_gaps_are_left_out(metric):
    complete, _ = blobs(1200, 5, spread=2)
    X = with_gaps(complete)
    fit = kmeans(X, 4, metric=metric, init=complete[:4], max_iter=5, tol=0)
    labels, centers = lloyd(X, complete[:4], metric, 5)
    assert_array_equal(fit.labels, labels)
    assert_allclose(fit.centers, centers, atol=1e-13)
    assert_allclose(fit.objective, costs(X, centers, metric).min(axis=1).sum())


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize("n", [60, 9000])
def test_a_row_of_gaps_is_unassigned(metric, n):
    complete, groups = blobs(n, 12)
    X = with_gaps(complete)
    X[7] = X[:, 3] = np.nan
    groups[7] = -1
    fit = kmeans(X, 3, metric=metric)
    assert_array_equal(fit.labels, groups)
    assert_array_equal(fit.predict(X), groups)
    assert np.isnan(fit.centers).sum() == 0


@pytest.mark.parametrize("weighted", [False, True])
def test_matches_scikit_learn_through_empty_clusters(weighted):
    X, _ = blobs(2000, 6, k=5)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X)) if weighted else None
    init = np.vstack([X[:7], np.full(6, 1e3)])
    theirs = KMeans(8, init=init, tol=0).fit(X, sample_weight=weights)
    ours = kmeans(X, 8, init=init, tol=0, sample_weight=weights)
    assert_array_equal(ours.labels, theirs.labels_)
    assert_allclose(ours.centers, theirs.cluster_centers_, atol=1e-12)
    assert_allclose(ours.objective, theirs.inertia_)
    assert (ours.n_iter, ours.converged) == (theirs.n_iter_, True)


HARD_FOR_A_GRID = {
    "outliers": lambda X: X * np.where(np.arange(len(X)) % 301 == 0, 1e7, 1)[:, None],
    "heavy tails": lambda X: np.exp(3 * X),
    "distant groups": lambda X: X + 1e5 * (np.arange(len(X)) % 2)[:, None],
    "one wide column": lambda X: X * np.r_[1e4, np.ones(X.shape[1] - 1)],
    "far offset": lambda X: X + 1e6,
    "ties": lambda X: np.round(X),
    "mostly equal": lambda X: X * (np.arange(len(X)) % 20 == 0)[:, None],
}


@unfinished
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("d", [3, 40])
@pytest.mark.parametrize("distort", HARD_FOR_A_GRID.values(), ids=HARD_FOR_A_GRID)
def test_screening_changes_no_label(distort, d, dtype):
    X = distort(np.random.default_rng(d).standard_normal((3000, d))).astype(dtype)
    fit = kmeans(X, 21, max_iter=4)
    assert fit.centers.dtype == dtype
    unscreened = np.concatenate([fit.predict(few) for few in np.split(X, 10)])
    assert_array_equal(fit.labels, unscreened)
    assert_array_equal(fit.predict(X), unscreened)
    distances = cdist(X, fit.centers, "sqeuclidean")
    own = distances[np.arange(len(X)), fit.labels]
    assert_allclose(own, distances.min(axis=1), rtol=100 * np.finfo(dtype).eps)
    assert_allclose(fit.objective, own.sum(), rtol=1e-9)


def test_an_outlier_leaves_no_trace_in_a_cluster_it_has_left():
    X = np.vstack([three_in_a_row()[0], [[1e14, 0]], [[1.5e14, 0]]])
    fit = kmeans(X, 4, init=[[0, 0], [10, 0], [20, 0], [2.5e14, 0]], tol=0)
    assert_allclose(fit.centers, [X[fit.labels == c].mean(axis=0) for c in range(4)], rtol=1e-12)


@pytest.mark.filterwarnings("ignore::veche.DegenerateWarning")
@given(tied_tables(), st.integers(1, 6), st.sampled_from(["euclidean", "cityblock"]), st.booleans())
def test_ends_at_a_fixed_point(X, k, metric, given_start):
    X, k = X / 10, min(k, len(X))
    fit = kmeans(X, k, metric=metric, tol=0, init=X[:k] if given_start else "k-means++")
    assert fit.converged
    assert fit.n_clusters == min(k, len(np.unique(X + 0.0, axis=0)))
    assert_array_equal(fit.predict(X), fit.labels)
    centers = [center_of(X[fit.labels == c], metric) for c in range(fit.n_clusters)]
    assert_allclose(fit.centers, centers, atol=1e-15)
    assert_allclose(fit.objective, costs(X, fit.centers, metric).min(axis=1).sum(), atol=1e-14)
    if not given_start:
        assert_array_equal(fit.labels, by_first_appearance(fit.labels))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n", [90, 6000])
def test_a_weight_of_zero_drops_the_row(metric, n):
    X, _ = blobs(n, 2, spread=3)
    X[5] = 1e5 if n < 100 else 1e300
    weights = np.random.default_rng(0).integers(3, size=n) * (np.arange(n) != 5)
    kept = weights > 0
    weighted = kmeans(X, 3, metric=metric, sample_weight=weights)
    assert_array_equal(weighted.predict(X), weighted.labels)
    weighted.labels = weighted.labels[kept]
    assert_same(weighted, kmeans(X[kept], 3, metric=metric, sample_weight=weights[kept]))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", [1, 2.0**-1000, 2.0**900])
def test_whole_weights_repeat_the_row(metric, scale):
    X, _ = blobs(200, 3, spread=2)
    counts = np.random.default_rng(0).integers(1, 4, size=len(X))
    weighted = kmeans(X, 5, metric=metric, init=X[:5], sample_weight=counts * scale)
    repeated = kmeans(np.repeat(X, counts, axis=0), 5, metric=metric, init=X[:5])
    assert_array_equal(np.repeat(weighted.labels, counts), repeated.labels)
    assert_allclose(weighted.centers, repeated.centers, atol=1e-13)
    assert_allclose(weighted.objective / scale, repeated.objective)
    assert weighted.n_iter == repeated.n_iter


def test_predicts_far_from_the_origin():
    X = 1.7e9 + column(0, 1, 10, 11)
    fit = pickle.loads(pickle.dumps(kmeans(X, 2)))
    assert fit.labels.tolist() == fit.predict(X).tolist() == [0, 0, 1, 1]
    assert fit.objective == 1
    assert fit.predict(np.empty((0, 1))).shape == (0,)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(np.float64, 1e-300), (np.float64, 1e300), (np.float32, 1e-30), (np.float32, 1e30)],
)
def test_units_do_not_matter(metric, dtype, scale):
    X, groups = blobs(1500, 8)
    assert_array_equal(kmeans(X * scale, 3, metric=metric, init=X[:3] * scale).labels, groups)
    fit = kmeans((X * scale).astype(dtype), 3, metric=metric)
    assert_array_equal(fit.labels, groups)
    assert_array_equal(fit.predict((X * scale).astype(dtype)), groups)
    expected = kmeans(X, 3, metric=metric).centers * (1 if metric == "cosine" else scale)
    assert_allclose(fit.centers, expected, rtol=1e-4)


@pytest.mark.parametrize("repeats", [1, 1000])
@pytest.mark.parametrize("init", ["k-means++", column(0, 0.3, 9)])
def test_fewer_distinct_rows_than_clusters(init, repeats):
    X = np.repeat(column(0.1, 0.1, 0.1, 0.7, 0.7), repeats, axis=0)
    with pytest.warns(DegenerateWarning, match="only 2 of 3 clusters"):
        fit = kmeans(X, 3, init=init)
    assert (fit.n_clusters, fit.objective) == (2, 0)
    assert_array_equal(fit.centers[fit.labels], X)


def test_parallel_rows_are_one_direction():
    X = np.outer(np.arange(1, 40), [0.3, 0.7, 1.1])
    with pytest.warns(DegenerateWarning):
        assert kmeans(X, 30, metric="cosine").converged


@pytest.mark.parametrize("n", [1, 2, 70])
def test_a_cluster_for_every_row(n):
    X, _ = blobs(n, 2)
    fit = kmeans(X, n)
    assert_array_equal(fit.centers, X)
    assert fit.objective == 0


def test_float64_rows_keep_their_digits_after_a_float32_fit():
    fit = kmeans(np.float32([[0], [2]]), 2)
    assert fit.predict([[1 - 1e-12], [1 + 1e-12]]).tolist() == [0, 1]
    assert kmeans(np.float32([[0], [1e38]]), 2).predict([[1e39], [-1e39]]).tolist() == [1, 0]


def test_tells_of_stopping_early():
    X = np.random.default_rng(0).random((500, 2))
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        fit = kmeans(X, 9, max_iter=1)
    assert (fit.converged, fit.n_iter) == (False, 1)


def test_one_numbering_whatever_the_seed():
    X, groups = three_in_a_row()
    for seed in range(20):
        assert_array_equal(kmeans(X, 3, random_state=seed).labels, groups)


@pytest.mark.parametrize("metric", METRICS)
def test_restarts_keep_the_best(metric):
    X = np.random.default_rng(0).random((300, 5))
    gains = []
    for seed in range(5):
        one, best = (kmeans(X, 12, metric=metric, n_init=n, random_state=seed) for n in (1, 6))
        assert_allclose(
            best.objective, costs(X, best.centers, metric)[range(300), best.labels].sum()
        )
        gains.append(one.objective - best.objective)
    assert min(gains) >= 0 < max(gains)


@pytest.mark.parametrize(("side", "size"), [(5, 40), (5, 400), (12, 20)])
def test_the_default_start_recovers_a_grid(side, size):
    groups = np.repeat(np.arange(side**2), size)
    noise = np.random.default_rng(0).standard_normal((len(groups), 2))
    X = 8 * np.column_stack(np.divmod(groups, side)) + noise
    for seed in range(15):
        assert kmeans(X, side**2, random_state=seed).objective <= (noise**2).sum()


@pytest.mark.parametrize("noise", [0, 1])
def test_the_default_start_finds_tiny_groups_in_a_large_table(noise):
    groups = np.zeros(40000, dtype=int)
    groups[[7, 9000, 9001, 30000, 39999]] = 1, 2, 2, 3, 4
    X = column(0, 1e3, -1e3, 1e6, 1e12)[groups]
    X += noise * np.random.default_rng(0).standard_normal(X.shape)
    for seed in range(5):
        assert_array_equal(kmeans(X, 5, random_state=seed).labels, groups)


@unfinished
@pytest.mark.parametrize("metric", METRICS)
def test_same_bits_at_any_thread_count(metric):
    X = np.random.default_rng(0).random((20000, 4))
    one, *more = (kmeans(X, 8, metric=metric, max_iter=10, n_threads=t) for t in (1, 2, 5))
    for other in more:
        assert_same(one, other)


def test_any_layout():
    X, _ = three_in_a_row()
    for layout in layouts(X):
        assert_same(kmeans(layout, 3), kmeans(X, 3))


def test_fits_after_a_fork():
    X, _ = blobs(50000, 4)
    kmeans(X, 3, n_threads=2)
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=kmeans, args=(X, 3), kwargs={"n_threads": 2}, daemon=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of other libraries' threads
        child.start()
    child.join(30)
    assert child.exitcode == 0


def test_cancels():
    X = np.random.default_rng(0).random((20000, 8))
    assert_cancels(lambda progress: kmeans(X, 50, n_init=10**6, progress=progress))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_clusters": 4}, "n_clusters is 4; it must be between 1 and the number of rows, 3"),
        ({"n_clusters": 10**30}, "n_clusters is"),
        ({"X": [[0, 1], [np.inf, 2]]}, "infinite value at row 1, column 0"),
        ({"X": np.full((3, 2), np.nan)}, "nothing but gaps"),
        ({"X": np.empty((0, 2))}, "no rows"),
        ({"X": [[1, 1], [0, 0]], "metric": "cosine"}, "row 1 of X is all zeros"),
        ({"X": [[1, 1], [1, np.nan]], "metric": "cosine"}, "gap .* row 1, column 1"),
        ({"init": [[1, 1], [0, 0]], "metric": "cosine"}, "row 1 of init is all zeros"),
        ({"init": [[0, 0]]}, r"init must have the shape \(2, 2\)"),
        ({"init": [[0, 0], [np.nan, 0]]}, "init has a gap"),
        ({"init": [[0, 0], [1e300, 0]]}, "init at row 1, column 0"),
        ({"init": "best"}, "init is 'best'"),
        ({"metric": "chebyshev"}, "use kmedoids"),
        ({"tol": np.nan}, "tol is nan"),
        ({"max_iter": 0}, "max_iter is 0"),
        ({"sample_weight": [1, -1, 1]}, "sample_weight has -1 at position 1"),
    ],
)
def test_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        kmeans(**{"X": [[0, 1], [2, 3], [4, 5]], "n_clusters": 2, **arguments})


def test_predict_refuses_other_columns():
    with pytest.raises(ValueError, match="X has 2 columns, but the centers have 1"):
        kmeans(column(0, 1), 2).predict([[0, 1]])
