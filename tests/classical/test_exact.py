from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from scipy.special import stirling2

from support import assert_cancels, blobs, column, tied_tables
from veche import ConvergenceWarning
from veche.cluster import count_partitions, exact, kmeans

OBJECTIVES = ["squares", "pairs", "diameter"]


def all_partitions(n, k):
    """Label strings in which a label exceeds all earlier ones by at most 1."""
    strings = [(0,)]
    for _ in range(n - 1):
        strings = [(*s, c) for s in strings for c in range(min(max(s) + 2, k))]
    return np.array([s for s in strings if max(s) == k - 1])


def costs(X, labelings, objective, metric="euclidean"):
    D = squareform(pdist(X, "sqeuclidean" if objective == "squares" else metric))
    together = labelings[:, :, None] == labelings[:, None, :]
    if objective == "diameter":
        return (together * D).max(axis=(1, 2))
    sizes = together.sum(axis=2, keepdims=True) if objective == "squares" else 1
    return (together * D / sizes).sum(axis=(1, 2)) / 2


def assert_best(X, k, objective, **options):
    result = exact(X, k, objective=objective, **options)
    metric = options.get("metric", "euclidean")
    least = costs(X, all_partitions(len(X), k), objective, metric).min()
    assert result.optimal
    assert result.lower_bound == result.objective == pytest.approx(least)
    assert costs(X, result.labels[None], objective, metric)[0] == pytest.approx(least)
    assert len(set(result.labels)) == result.n_clusters == k


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("algorithm", ["branch", "subsets"])
@given(X=tied_tables(max_rows=8, max_cols=2), k=st.integers(1, 5))
def test_agrees_with_enumeration(objective, algorithm, X, k):
    assert_best(X, min(k, len(np.unique(X, axis=0))), objective, algorithm=algorithm)


@given(X=tied_tables(max_rows=9, max_cols=1), k=st.integers(1, 5))
def test_runs_agree_with_enumeration(X, k):
    assert_best(X, min(k, len(np.unique(X))), "squares", algorithm="runs")


@pytest.mark.parametrize("objective", ["pairs", "diameter"])
@pytest.mark.parametrize("metric", ["cityblock", "cosine", "sqeuclidean"])
def test_other_metrics(objective, metric):
    assert_best(np.random.default_rng(1).normal(size=(9, 3)), 3, objective, metric=metric)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_search_and_subsets_agree(objective):
    rng = np.random.default_rng(2)
    for k in [2, 3, 4, 6, 9, 13] * 2:
        X = rng.normal(size=(14, rng.integers(1, 9)))
        ways = ("auto", "branch", "subsets")
        found = [exact(X, k, objective=objective, algorithm=way).objective for way in ways]
        assert found == pytest.approx([found[0]] * 3, rel=1e-12)


@pytest.mark.parametrize("k", [2, 7, 40])
def test_runs_agree_with_the_quadratic_program(k):
    x = np.sort(np.random.default_rng(k).lognormal(size=120).round(2))
    run = np.full((len(x) + 1,) * 2, np.inf)
    for a, b in combinations(range(len(x) + 1), 2):
        run[a, b] = x[a:b].var() * (b - a)
    least = run[0]
    for _ in range(k - 1):
        least = (least[:, None] + run).min(axis=0)
    assert exact(x[::-1, None], k).objective == pytest.approx(least[-1], rel=1e-12)


def test_worked_example():
    X = column(1, 2, 4, 7, 11, 16)
    two, three = exact(X, 2), exact(X, 3)
    assert (two.labels.tolist(), two.objective) == ([0, 0, 0, 0, 1, 1], 33.5)
    assert two.centers.tolist() == [[3.5], [13.5]]
    assert three.labels.tolist() == [0, 0, 0, 1, 1, 2]
    assert three.objective == pytest.approx(38 / 3)


@pytest.mark.parametrize(("algorithm", "n"), [("runs", 3000), ("branch", 15), ("subsets", 7)])
@pytest.mark.parametrize("gap", [1e8, 1e14])
def test_groups_far_apart_keep_their_digits(algorithm, n, gap):
    X = np.random.default_rng(3).normal(size=(2 * n, 1))
    X[n:] += gap
    halves = X[:n], X[n:] - gap
    least = min(
        sum(exact(h, c).objective for h, c in zip(halves, (a, 4 - a), strict=True))
        for a in (1, 2, 3)
    )
    assert exact(X, 4, algorithm=algorithm).objective == pytest.approx(least, rel=1e-10)


@pytest.mark.parametrize(("k", "least"), [(2, 152.347952), (3, 78.851441)])
def test_proves_iris(k, least):
    from sklearn.datasets import load_iris

    result = exact(load_iris().data, k)
    assert result.optimal
    assert result.objective == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("budget", [0, 500, 1500])
def test_a_spent_budget_brackets_the_optimum(objective, budget):
    X = np.random.default_rng(4).normal(size=(22, 3))
    least = exact(X, 4, objective=objective).objective
    with pytest.warns(ConvergenceWarning, match="raise the budget"):
        result = exact(X, 4, objective=objective, budget=budget)
    assert not result.optimal
    assert not result.converged
    assert 0 <= result.lower_bound <= least <= result.objective * (1 + 1e-12)
    assert result.objective == pytest.approx(costs(X, result.labels[None], objective)[0])
    assert len(set(result.labels)) == 4


def test_a_spent_budget_still_matches_kmeans_and_bounds_it():
    X = np.random.default_rng(5).random((500, 2))
    with pytest.warns(ConvergenceWarning):
        result = exact(X, 4, budget=3e7)
    assert result.objective <= kmeans(X, 4, n_init=10, tol=0).objective * (1 + 1e-12)
    assert result.lower_bound > result.objective / 2


def test_few_rows_are_proved_whatever_the_budget():
    X = np.random.default_rng(6).normal(size=(12, 30))
    assert exact(X, 4, objective="pairs", budget=0).optimal


def test_many_rows_need_one_column_or_few_distinct():
    X, _ = blobs(6000, 2)
    with pytest.raises(ValueError, match=r"6000 distinct rows.*use kmeans"):
        exact(X, 3)
    assert exact(X[:, :1], 3).optimal
    assert exact(X, 1).objective == pytest.approx(X.var(axis=0).sum() * len(X))
    assert exact(np.tile(X[:30], (200, 1)), 3).objective == pytest.approx(
        200 * exact(X[:30], 3).objective
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"objective": "sum"}, "choose one of squares"),
        ({"metric": "cosine"}, "pairs or diameter"),
        ({"algorithm": "runs"}, "one column"),
        ({"algorithm": "subsets"}, "at most 24"),
        ({"budget": -1}, "budget is -1"),
        ({"budget": np.nan}, "budget is nan"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        exact(blobs(30, 2)[0], 2, **options)


@pytest.mark.parametrize(
    ("shape", "algorithm"), [((300_000, 1), "runs"), ((80, 10), "branch"), ((22, 3), "subsets")]
)
def test_cancels(shape, algorithm):
    X = np.random.default_rng(7).random(shape)
    assert_cancels(lambda progress: exact(X, 12, algorithm=algorithm, progress=progress))


def test_counts_partitions():
    assert count_partitions(6, 3) == len(all_partitions(6, 3)) == 90
    assert [count_partitions(10, 3), count_partitions(15, 4)] == [9330, 42355950]
    for n, k in [(0, 0), (3, 0), (3, 4), (5, 5), (20, 4), (200, 37)]:
        assert count_partitions(n, k) == stirling2(n, k, exact=True)
