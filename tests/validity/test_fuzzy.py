import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_iris

from support import blobs, column
from veche import Partition, cluster
from veche.validity import fuzzy_silhouette, kwon, tang_sun_sun, xie_beni

INDICES = [xie_beni, kwon, tang_sun_sun, fuzzy_silhouette]


def scores(X, partition, **options):
    return [index(X, partition, **options) for index in INDICES]


def naive(X, V, U, m, alpha=1):
    D, gaps, rows = cdist(X, V), pdist(V, "sqeuclidean"), np.arange(len(X))
    J, top = np.sum(U**m * D**2), U.argmax(axis=1)
    a = D[rows, top]
    D[rows, top] = np.inf
    b = D.min(axis=1)
    weights = np.diff(np.sort(U)[:, -2:])[:, 0] ** alpha
    return [
        J / len(X) / gaps.min(),
        (J + np.sum((V - X.mean(axis=0)) ** 2) / len(V)) / gaps.min(),
        (J + gaps.mean()) / (gaps.min() + 1 / len(V)),
        np.average((b - a) / np.maximum(a, b), weights=weights),
    ]


def test_worked_examples():
    expected = [0.015373, 0.311494, 1.053265, 0.873144]
    assert_allclose(scores(column(0, 2, 8, 10), column(1, 9)), expected, atol=1e-6)
    X = load_iris().data
    expected = [0.136908, 21.957698, 22.271672, 0.738642]
    assert_allclose(scores(X, cluster.fuzzy_cmeans(X, 3)), expected, rtol=1e-4)
    assert [index.higher_is_better for index in INDICES] == [False, False, False, True]


@pytest.mark.parametrize(
    ("method", "options"),
    [("fuzzy_cmeans", {"m": 1.5}), ("gaussian_mixture", {}), ("kmeans", {})],
)
def test_equals_the_definitions(method, options):
    X, _ = blobs(5000, 3, k=5, spread=5)
    fit = getattr(cluster, method)(X, 5, **options)
    V, U = fit.centers, fit.memberships
    assert_allclose(scores(X, fit), naive(X, V, U, options.get("m", 2)))
    assert_allclose(scores(X, fit, m=3), naive(X, V, U, 3))
    assert_allclose(fuzzy_silhouette(X, fit, alpha=0.5), naive(X, V, U, 2, alpha=0.5)[3])
    assert scores(X, fit, n_threads=1) == scores(X, fit, n_threads=3)


def test_degenerate_cases():
    X = column(0, 2, 8, 10)
    assert scores(X, column(5, 5)) == [np.inf, np.inf, 34 / 0.5, 0]
    assert scores(column(0, 0, 4), column(0, 4))[::3] == [0, 1]


@pytest.mark.parametrize("index", [xie_beni, kwon, fuzzy_silhouette])
def test_offsets_and_scales_change_nothing(index):
    X, V = column(0, 2, 8, 10), column(1, 9)
    for scale, offset in [(1, 1e15), (1e-300, 0), (1e300, 0)]:
        assert index(X * scale + offset, V * scale + offset) == pytest.approx(index(X, V))


@pytest.mark.parametrize(
    ("partition", "options", "words"),
    [
        (column(1), {}, "only one cluster"),
        (np.eye(2), {}, "centers have 2 columns"),
        (column(0, 1), {"m": 1}, "m is 1"),
        (column(0, 1), {"alpha": -1}, "alpha is -1"),
        (Partition("genie", np.arange(3), 3), {}, "genie gives none"),
        (Partition("any", np.arange(2), 2, centers=column(0, 1)), {}, "partition has 2"),
    ],
)
def test_refusals(partition, options, words):
    with pytest.raises(ValueError, match=words):
        fuzzy_silhouette(column(0, 1, 2), partition, **options)


def test_the_example_reproduces_sedykh_and_makarov():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "choose_clusters.py"))
    published = np.array(list(example["PUBLISHED"].values()))
    sweeps = [example["run"](seed) for seed in range(example["N_DRAWS"])]
    minimized, not_five = [0, 2, 3], np.arange(2, 11) != 5
    for draws, rows, tolerance in [(sweeps[:1], slice(3), 0.07), (sweeps, not_five, 0.1)]:
        ours, theirs = example["median_table"](draws)[rows], published[rows]
        assert_allclose(ours[:, minimized], theirs[:, minimized], rtol=tolerance)
        assert_allclose(ours[:, 1], theirs[:, 1], atol=0.015)
    assert np.median([each.best["kwon"] for each in sweeps]) == 9


def test_gaps_are_left_out_as_in_the_fit():
    X = np.random.default_rng(0).normal(size=(700, 3))
    X[::3, 1] = X[5] = np.nan
    fit = cluster.fuzzy_cmeans(X, 3, 1.5)
    gap = pdist(fit.centers, "sqeuclidean").min()
    assert xie_beni(X, fit) == pytest.approx(fit.objective / 699 / gap)
    from_middle = np.sum((fit.centers - np.nanmean(X, axis=0)) ** 2) / 3
    assert kwon(X, fit) == pytest.approx((fit.objective + from_middle) / gap)
