import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, SpectralClustering

from support import assert_cancels, blobs, by_first_appearance, column, layouts, tied_tables
from veche import DegenerateWarning
from veche.cluster import density_peaks, spectral
from veche.validity import adjusted_rand

both = pytest.mark.parametrize("method", [spectral, density_peaks])


def rings(n, k=3, noise=0.07):
    rng, groups = np.random.default_rng(0), np.arange(n) % k
    angles = rng.uniform(0, 2 * np.pi, n)
    radii = 1 + groups + rng.normal(0, noise, n)
    return radii[:, None] * np.c_[np.cos(angles), np.sin(angles)], groups


def spirals(n, k=3):
    groups, radii = np.arange(n) % k, np.random.default_rng(0).uniform(1, 12, n)
    angles = radii + 2 * np.pi * groups / k
    return radii[:, None] * np.c_[np.cos(angles), np.sin(angles)], groups


def neighbors(X, m):
    D = cdist(X, X) + np.diag(np.full(len(X), np.inf))
    return D, D.argsort(axis=1)[:, :m], np.sort(D, axis=1)[:, :m]


def naive_spectral(X, k, weights):
    D, nearest, distances = neighbors(X, 10)
    A = np.zeros_like(D)
    np.put_along_axis(A, nearest, 1, axis=1)
    A = (A + A.T) * (np.exp(-3 * D**2 / np.outer(distances[:, 5], distances[:, 5])) + 1e-8)
    A *= np.outer(weights, weights)
    V = np.linalg.eigh(A / np.sqrt(np.outer(A.sum(axis=0), A.sum(axis=0))))[1][:, -k:]
    pivots, rest = [], V.copy()
    for _ in range(k):
        pivots.append(np.linalg.norm(rest, axis=1).argmax())
        axis = rest[pivots[-1]] / np.linalg.norm(rest[pivots[-1]])
        rest -= np.outer(rest @ axis, axis)
    left, _, right = np.linalg.svd(V[pivots])
    unit = V / np.linalg.norm(V, axis=1, keepdims=True)
    return KMeans(k, init=left @ right, tol=0).fit(unit, sample_weight=weights).labels_


def naive_peaks(X, k):
    _, nearest, distances = neighbors(X, 30)
    f = -np.log(np.mean(distances**2, axis=1)) / 2
    peak, group, merges = np.arange(len(X)), np.arange(len(X)), []
    for i in np.argsort(-f):
        linked = [*nearest[i, :10], *np.flatnonzero((nearest[:, :10] == i).any(axis=1))]
        if denser := [j for j in linked if f[j] > f[i]]:
            up = max(denser, key=f.__getitem__)
            peak[i], group[i] = peak[up], group[up]
        for j in denser:
            if group[j] != group[i]:
                merges.append((min(np.sum(f[group == group[x]] - f[i]) for x in (i, j)), i, j))
                group[group == group[j]] = group[i]
    merges.sort(reverse=True)
    for _, i, j in merges[k - 1 :]:
        peak[peak == peak[j]] = peak[i]
    return peak, [mass for mass, _, _ in merges]


# Between them these take the dense, factored and Lanczos solvers, with one piece and with several.
@pytest.mark.parametrize(
    ("n", "d", "spread"), [(150, 3, 2), (600, 2, 3), (600, 2, 30), (700, 8, 1)]
)
def test_spectral_equals_a_dense_oracle(n, d, spread):
    X, _ = blobs(n, d, spread=spread)
    weights = np.random.default_rng(1).uniform(1, 2, n)
    labels = spectral(X, 5, sample_weight=weights).labels
    assert_array_equal(labels, by_first_appearance(naive_spectral(X, 5, weights)))


@pytest.mark.parametrize("d", [2, 5])
def test_density_peaks_equal_a_naive_oracle(d):
    X = np.random.default_rng(d).uniform(size=(400, d))
    labels, masses = naive_peaks(X, 3)
    fit = density_peaks(X, 3)
    assert_array_equal(fit.labels, by_first_appearance(labels))
    assert_allclose(fit.masses, masses, atol=1e-12)


@both
def test_agrees_with_scikit_learn_on_touching_groups(method):
    X, groups = blobs(600, 2, spread=0)
    X[:, 0] += 5.5 * groups
    theirs = SpectralClustering(3, affinity="nearest_neighbors", random_state=0).fit_predict(X)
    assert adjusted_rand(method(X, 3), theirs) > 0.95


@both
@pytest.mark.parametrize("shape", [rings, spirals])
def test_rings_and_spirals(method, shape):
    X, groups = shape(6000)
    fit = pickle.loads(pickle.dumps(method(X, 3)))
    assert_array_equal(fit.labels, groups)
    assert_array_equal(fit.predict(X[:50] + 0.01), groups[:50])


@pytest.mark.parametrize("seed", range(3))
def test_spectral_finds_groups_that_only_outliers_connect(seed):
    """The leading eigenvalues are then equal to 12 digits, and a solver can miss some."""
    X, groups = blobs(2400, 12, k=8, spread=0, seed=seed)
    centers = 80 * np.eye(8, 12)
    X = np.r_[X + centers[groups], (centers[0] + centers[1:]) / 2]
    assert_array_equal(spectral(X, 8).labels[:2400], groups)


@both
def test_surplus_pieces_join_whole_and_by_their_gaps(method):
    sizes = [200, 200, 100, 100, 15]
    X = np.repeat(column(0, 5, 40, 45, 90), sizes) + np.arange(615) % 201 / 200
    assert_array_equal(method(X[:, None], 2, n_neighbors=10).sizes, [400, 215])


@both
def test_weights_are_copies(method):
    X, _ = blobs(300, 2, spread=3)
    weights = np.random.default_rng(0).integers(0, 30, 300)
    weighted, copied = method(X, 4, sample_weight=weights), method(X.repeat(weights, axis=0), 4)
    assert adjusted_rand(weighted, copied.predict(X)) == 1
    assert adjusted_rand(weighted.predict(X + 0.1), copied.predict(X + 0.1)) == 1
    assert_array_equal(method(X, 4, sample_weight=weights * 2.0**900).labels, weighted.labels)


@both
@given(tied_tables(), st.integers(1, 25))
def test_any_small_table_gets_its_clusters(method, X, k):
    distinct, copies = np.unique(X, axis=0, return_inverse=True)
    k = min(k, len(distinct))
    fit = method(X, k)
    assert fit.n_clusters == len(set(fit.labels)) == k
    assert_array_equal(fit.labels, by_first_appearance(fit.labels))
    assert len(set(zip(copies, fit.labels, strict=True))) == len(distinct)


@both
def test_tells_of_too_few_distinct_rows(method):
    with pytest.warns(DegenerateWarning, match="only 2 of 3"):
        assert_array_equal(method(column(0, -0.0, 1, 1), 3).labels, [0, 0, 1, 1])
    with pytest.warns(DegenerateWarning, match="only 1 of 2"):
        assert_array_equal(method(np.ones((3, 2)), 2).labels, [0, 0, 0])


@both
def test_offsets_scales_layouts_and_threads_change_nothing(method):
    X = (blobs(400, 3, spread=3)[0] * 2**16).round()
    labels = method(X, 4, n_threads=1).labels
    for table in [X + 1e15, X * 1e290, X * 1e-300, X.astype(np.float32), *layouts(X)]:
        assert_array_equal(method(table, 4, n_threads=3).labels, labels)


@pytest.mark.parametrize("widest", [0, 5000])
def test_spectral_recovers_when_lanczos_stalls(monkeypatch, widest):
    X, _ = blobs(700, 8, spread=1)
    expected = spectral(X, 5)
    monkeypatch.setattr("veche.cluster._eigen._RESTARTS", 1)
    monkeypatch.setattr("veche.cluster._eigen._WIDEST_FACTORED", widest)
    assert adjusted_rand(spectral(X, 5), expected) > 0.99


def test_spectral_is_repeatable_where_eigenvalues_tie():
    assert_array_equal(spectral(np.eye(400), 7).labels, spectral(np.eye(400), 7).labels)


@both
def test_another_metric(method):
    X, groups = blobs(200, 5, k=2)
    X *= np.random.default_rng(0).lognormal(0, 3, (200, 1))
    assert_array_equal(method(X, 2, metric="cosine").labels, groups)


@both
def test_cancels(method):
    X = np.random.default_rng(0).normal(size=(50_000, 20))
    assert_cancels(lambda progress: method(X, 2, progress=progress))


@both
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n_clusters": 4}, "between 1 and the number of rows"),
        ({"n_neighbors": 0}, "n_neighbors is 0"),
        ({"sample_weight": [1, -1, 1]}, "position 1"),
        ({"X": column(0, np.nan, 1)}, "gap .* row 1"),
        ({"metric": "precomputed"}, "choose one of"),
    ],
)
def test_refusals(method, options, words):
    with pytest.raises(ValueError, match=words):
        method(**{"X": column(0, 1, 2), "n_clusters": 2, **options})
