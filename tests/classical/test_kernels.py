"""Dynamic clusters, k-etalons and sequential growth."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from support import blobs, by_first_appearance, column, three_in_a_row
from veche import ConvergenceWarning
from veche.cluster import dynamic, k_etalons, kmeans, sequential
from veche.validity import adjusted_rand

KERNELS = ["mean", "medoid", "typical", "gaussian"]


def cloud(n, d):
    return np.random.default_rng(n).normal(size=(n, d))


def test_dynamic_worked_example():
    fit = dynamic(column(0, 1, 2, 10, 11, 12), 2, init=column(0, 1))
    assert (fit.centers.ravel().tolist(), fit.objective) == ([1, 11], 4)
    assert [rows.tolist() for rows in fit.typical_indices] == [[1], [4]]


def test_dynamic_means_are_kmeans():
    X = cloud(300, 3)
    assert dynamic(X, 4, kernel="mean").objective == kmeans(X, 4, n_init=3, tol=0).objective


@pytest.mark.parametrize("q", [1, 2, 5])
def test_dynamic_rows_follow_their_definition(q):
    X = cloud(300, 3)
    D = cdist(X, X)
    kernels = [[0], [1], [2], [3]]
    fit = dynamic(X, 4, kernel="typical", n_typical=q, init=X[:4])
    for _ in range(fit.n_iter):
        costs = np.array([D[kernel].mean(axis=0) for kernel in kernels])
        groups = [np.flatnonzero(costs.argmin(axis=0) == c) for c in range(4)]
        kernels = [g[np.argsort(D[np.ix_(g, g)].sum(axis=1))[:q]].tolist() for g in groups]
    assert [set(rows) for rows in fit.typical_indices] == [set(rows) for rows in kernels]
    assert np.array_equal(fit.labels, costs.argmin(axis=0))
    assert np.array_equal(fit.predict(X), fit.labels)
    assert fit.objective == pytest.approx(costs.min(axis=0).sum())


@pytest.mark.parametrize("decimals", [0, 9])
def test_dynamic_descends_to_the_medoid_of_a_large_cluster(decimals):
    X = np.exp(cloud(4000, 2)).round(decimals)
    distinct = np.unique(X, axis=0)
    least = min(cdist(part, X).sum(axis=1).min() for part in np.array_split(distinct, 10))
    assert dynamic(X, 1, init=[[40, 40]]).objective == pytest.approx(least)


def test_dynamic_gaussians_are_a_fixed_point():
    groups = np.arange(600) % 2
    X = cloud(600, 2) * np.where(groups[:, None], [6, 0.3], [0.5, 0.5]) + np.outer(groups, [9, 3])
    fit = dynamic(X, 2, kernel="gaussian")
    parts = [X[fit.labels == c] for c in range(2)]
    costs = -np.array(
        [multivariate_normal(p.mean(0), np.cov(p.T, ddof=0)).logpdf(X) for p in parts]
    )
    assert np.array_equal(fit.labels, costs.argmin(axis=0))
    assert fit.objective == pytest.approx(costs.min(axis=0).sum(), rel=1e-6)
    assert adjusted_rand(groups, fit) > 0.98 > adjusted_rand(groups, kmeans(X, 2))


@pytest.mark.parametrize("kernel", KERNELS)
def test_dynamic_cost_never_rises(kernel):
    X = cloud(500, 2)
    final = dynamic(X, 5, kernel=kernel, init=X[:5])
    with pytest.warns(ConvergenceWarning):
        costs = [
            dynamic(X, 5, kernel=kernel, init=X[:5], max_iter=i).objective
            for i in range(1, final.n_iter)
        ]
    assert (np.diff([*costs, final.objective]) <= 1e-9).all()


@pytest.mark.parametrize("kernel", KERNELS)
def test_dynamic_reseeds_an_empty_cluster(kernel):
    fit = dynamic(column(0, 1, 2, 3, 4, 30), 2, kernel=kernel, init=column(2, -500))
    assert fit.labels.tolist() == [0, 0, 0, 0, 0, 1]


def test_etalons_worked_example():
    fit = k_etalons(column(0, 10, 2, 12, 4), 2)
    assert (fit.centers.ravel().tolist(), fit.objective) == ([2, 11], 10)
    assert k_etalons(column(0, 0, 10, 3), 2).centers.ravel().tolist() == [1, 10]
    assert k_etalons(column(0, 10), 2, init=column(8, 4)).centers.ravel().tolist() == [9, 2]


@pytest.mark.parametrize(("n", "d", "k"), [(200, 1, 3), (300, 7, 9), (500, 3, 43)])
def test_etalons_follow_their_definition(n, d, k):
    X = cloud(n, d)
    etalons, weights = X[:k].copy(), np.ones(k)
    for x in X[k:]:
        c = cdist([x], etalons).argmin()
        etalons[c] = (weights[c] * etalons[c] + x) / (weights[c] + 1)
        weights[c] += 1
    fit, nearest = k_etalons(X, k), cdist(X, etalons).argmin(axis=1)
    assert np.array_equal(fit.labels, by_first_appearance(nearest))
    np.testing.assert_allclose(fit.centers[fit.labels], etalons[nearest], atol=1e-12)


def test_spread_etalons_suit_a_sorted_table():
    X, groups = three_in_a_row()
    assert np.array_equal(k_etalons(X, 3, init="k-means++").labels, groups)


@pytest.mark.parametrize(
    ("X", "k"),
    [
        (cloud(400, 2), 3),
        (cloud(300, 1), 2),
        (cloud(200, 20), 40),
        (blobs(300, 3, spread=4)[0], 5),
        (cloud(60, 2)[np.r_[:60, np.arange(200) ** 2 % 60]], 4),
    ],
)
def test_sequential_follows_its_definition(X, k):
    D = cdist(X, X, "sqeuclidean")
    labels = np.r_[:k, np.full(len(X) - k, -1)]
    sums, sizes = D[:, :k].copy(), np.ones(k)
    while (free := np.flatnonzero(labels < 0)).size:
        at, c = divmod((sums[free] / sizes).argmin(), k)
        labels[free[at]] = c
        sums[:, c] += D[free[at]]
        sizes[c] += 1
    fit = sequential(X, k, init=X[:k])
    assert np.array_equal(fit.labels, labels)
    np.testing.assert_allclose(fit.centers, [X[labels == c].mean(axis=0) for c in range(k)])
    assert fit.objective == pytest.approx(((X - fit.centers[labels]) ** 2).sum())


def test_sequential_prefers_the_tighter_of_two_equally_far_classes():
    fit = sequential(column(-1, 0, 1, 5, 10), 2, init=column(0, 10))
    assert fit.labels.tolist() == [0, 0, 0, 1, 1]
