"""FOREL and the cover by balls."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from support import blobs, column, three_in_a_row
from veche import DegenerateWarning
from veche.cluster import ball_cover, forel
from veche.committee import consensus
from veche.validity import adjusted_rand


@pytest.mark.parametrize("seed", range(5))
def test_forel_worked_example(seed):
    fit = forel(column(0, 1, 2, 10, 11, 20), radius=1.5, random_state=seed)
    assert fit.labels.tolist() == [0, 0, 0, 1, 1, 2]
    assert (fit.centers.ravel().tolist(), fit.objective, fit.radius) == ([1, 10.5, 20], 3, 1.5)


@pytest.mark.parametrize(("n", "d", "radius"), [(900, 2, 0.3), (333, 5, 1.8), (50, 1, 0.2)])
def test_forel_takes_settled_balls_in_some_order(n, d, radius):
    X = np.random.default_rng(n).normal(size=(n, d))
    fit = forel(X, radius=radius)
    means = [X[fit.labels == c].mean(axis=0) for c in range(fit.n_clusters)]
    np.testing.assert_allclose(fit.centers, means, atol=1e-12)
    distances = cdist(fit.centers, X)
    assert fit.objective == pytest.approx(distances[fit.labels, np.arange(n)].sum())
    own, free = fit.memberships.T > 0, np.ones(n, bool)
    while free.any():
        next_balls = (((distances <= radius) & free) == own).all(axis=1)
        assert next_balls.any()
        free &= ~own[next_balls].any(axis=0)
    assert np.array_equal(forel(X * 1e3 + 7, radius=radius * 1e3).labels, fit.labels)


def test_forel_extreme_radii():
    X = column(0, 1, 1, 3)
    assert forel(X, radius=0).labels.tolist() == [0, 1, 1, 2]
    assert forel(X, radius=1).labels.tolist() == [0, 0, 0, 1]
    assert forel(X, radius=np.inf).n_clusters == 1


def test_forel_finds_a_count_of_its_own():
    for X, groups in [three_in_a_row(), blobs(600, 5, k=6, spread=20)]:
        assert np.array_equal(forel(X).labels, groups)
    assert forel(np.ones((5, 2))).n_clusters == 1


def test_forel_meets_the_count_despite_a_far_outlier():
    X, groups = three_in_a_row()
    assert forel(np.r_[X, [[1e7, 0]]], 4).labels.tolist() == [*groups, 3]


def test_forel_reports_a_missed_count():
    with pytest.warns(DegenerateWarning, match="no radius that gives 2 clusters"):
        assert forel(np.eye(4), 2).n_clusters == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"radius": -1}, "at least 0"),
        ({"radius": np.nan}, "at least 0"),
        ({"radius": 1, "n_clusters": 2}, "only one"),
    ],
)
def test_forel_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        forel(np.eye(3), **options)


def test_cover_worked_example():
    fit = ball_cover(column(0, 1, 2, 6, 9, 12), 2)
    assert (fit.center_indices.tolist(), fit.radii.tolist(), fit.objective) == ([1, 4], [1, 3], 10)
    assert fit.predict(column(2.9, 3.1)).tolist() == [0, 1]  # the ratios meet at 3


def least_cover(X, k):
    D = cdist(X, X)
    labels = np.indices((k,) * len(X)).reshape(len(X), -1).T[:, None] == np.arange(k)[:, None]
    return min(
        ((labels * D[list(centers)]).max(axis=2) ** 2).sum(axis=1).min()
        for centers in combinations(range(len(X)), k)
    )


def test_cover_is_nearly_always_the_least():
    rng = np.random.default_rng(0)
    problems = [(rng.random((9, 2)), 2) for _ in range(30)] + [
        (rng.random((7, 2)), 3) for _ in range(20)
    ]
    ratios = np.array([ball_cover(X, k).objective / least_cover(X, k) for X, k in problems])
    assert ratios.min() > 1 - 1e-12
    assert np.mean(ratios < 1 + 1e-12) >= 0.9


@pytest.mark.parametrize("sample_size", [30, 512])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_every_local_optimum_is_a_cover(sample_size, metric):
    X = np.random.default_rng(1).random((300, 2))
    fit = ball_cover(X, 5, metric=metric, sample_size=sample_size, n_init=4)
    assert fit.objective == min(optimum.objective for optimum in fit.local_optima)
    for optimum in fit.local_optima:
        ratios = cdist(X, X[optimum.center_indices], metric) / (optimum.radii + 1e-300)
        assert np.array_equal(optimum.cover, ratios <= 1 + 1e-12)
        assert np.array_equal(optimum.labels, ratios.argmin(axis=1))
        assert optimum.cover.any(axis=1).all()
        assert optimum.objective == pytest.approx((optimum.radii**2).sum())
        shares = optimum.cover / optimum.cover.sum(axis=1, keepdims=True)
        assert np.array_equal(optimum.memberships, shares)


def test_an_outlier_takes_a_ball_of_radius_zero():
    fit = ball_cover(column(0, 1, 2, 50), 2)
    assert (fit.labels.tolist(), fit.radii.tolist()) == ([0, 0, 0, 1], [1, 0])
    assert ball_cover(column(0, 9), 2).predict(column(4, 5)).tolist() == [0, 1]


def test_a_committee_of_local_optima_beats_the_average_one():
    X, groups = blobs(400, 3, k=10, spread=9)
    optima = ball_cover(X, 10, n_init=20).local_optima
    scores = [adjusted_rand(groups, optimum) for optimum in optima]
    assert len(set(scores)) > 1
    assert adjusted_rand(groups, consensus(optima, 10)) > np.mean(scores)
