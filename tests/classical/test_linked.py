"""KRAB and mutual absorption."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from support import by_first_appearance, column, three_in_a_row, tied_tables
from veche.cluster import krab, mutual_absorption
from veche.validity import adjusted_rand


def naive_krab(X, k, criterion):
    n = len(X)
    tree = minimum_spanning_tree(cdist(X, X)).tocoo()
    ends, lengths = np.c_[tree.row, tree.col], tree.data / tree.data.max()
    touching = (ends[:, None, :, None] == ends[None, :, None, :]).any(axis=(2, 3))
    beside = np.where(touching & ~np.eye(n - 1, dtype=bool), lengths, np.inf).min(axis=1)
    jumps = lengths / np.maximum(beside, 1e-3 * np.sort(lengths)[(n - 1) // 2])

    def score(cuts):
        graph = np.zeros((n, n))
        graph[*np.delete(ends, cuts, axis=0).T] = 1
        count, labels = connected_components(graph, directed=False)
        if criterion == "lambda":
            edges = ((jumps / jumps.max()) ** 2 * lengths)[cuts].prod()
        else:
            edges = (lengths * jumps * (n - 2) / (lengths.sum() - lengths))[cuts].prod()
        return np.prod(count * np.bincount(labels) / n) ** 4 * edges, labels

    cuts = []
    for _ in range(k - 1):
        cuts.append(max(set(range(n - 1)) - set(cuts), key=lambda e: score([*cuts, e])[0]))
    return score(cuts)


@pytest.mark.parametrize("criterion", ["lambda", "plain"])
@pytest.mark.parametrize(("n", "d", "k"), [(30, 2, 2), (40, 1, 4), (45, 6, 5)])
def test_krab_follows_its_definition(criterion, n, d, k):
    X = np.random.default_rng(n).normal(size=(n, d))
    value, labels = naive_krab(X, k, criterion)
    fit = krab(X, k, criterion=criterion)
    assert np.array_equal(fit.labels, by_first_appearance(labels))
    assert fit.objective == pytest.approx(-np.log(value))


def test_krab_worked_example():
    fit = krab(column(0, 1, 2, 6, 7, 8, 15), 2)
    assert fit.labels.tolist() == [0, 0, 0, 1, 1, 1, 1]
    # Lengths are in units of the longest edge, 7; in units of the diameter, 15, F is 0.0802.
    assert np.exp(-fit.objective) * 7 / 15 == pytest.approx(0.0802, abs=5e-5)


@pytest.mark.parametrize("criterion", ["lambda", "plain"])
@pytest.mark.parametrize("far", [1e7, 1e200])
def test_a_far_row_changes_no_other_cut(criterion, far):
    X = np.random.default_rng(0).normal(size=(80, 2))
    fit = krab(np.r_[X, [[far, 0]]], 5, criterion=criterion)
    assert np.array_equal(fit.labels, [*krab(X, 4, criterion=criterion).labels, 4])
    assert np.isfinite(fit.objective)


def test_krab_does_not_take_a_duplicate_for_a_jump():
    X, groups = three_in_a_row()
    assert np.array_equal(krab(np.r_[X, X[::3]], 3).labels, np.r_[groups, groups[::3]])


@pytest.mark.parametrize("method", [krab, mutual_absorption])
@pytest.mark.parametrize("name", ["sipu_spiral", "fcps_lsun"])
def test_shapes(public_data, method, name):
    table = np.loadtxt(public_data / "shapes" / f"{name}.csv", delimiter=",", skiprows=1)
    assert adjusted_rand(table[:, -1], method(table[:, :-1], 3)) > 0.99


def naive_absorption(X, m):
    points, inverse = np.unique(X, axis=0, return_inverse=True)
    D = cdist(points, points)
    radii = np.sort(D)[:, min(m, len(points) - 1)]
    labels = connected_components(np.minimum.outer(radii, radii) >= D)[1]
    return by_first_appearance(labels[inverse])


@given(X=tied_tables(), m=st.integers(1, 6))
def test_absorption_follows_its_definition_with_ties(X, m):
    assert np.array_equal(mutual_absorption(X, n_neighbors=m).labels, naive_absorption(X, m))


@pytest.mark.parametrize("m", [1, 3, 6, 1000])
def test_absorption_follows_its_definition(m):
    X = np.random.default_rng(m).normal(size=(400, 3))
    assert np.array_equal(mutual_absorption(X, n_neighbors=m).labels, naive_absorption(X, m))


def test_absorption_worked_example():
    X = column(0, 1, 2, 10, 11, 20)
    for m, labels in [(1, [0, 0, 0, 1, 1, 2]), (2, [0, 0, 0, 1, 1, 1])]:
        assert mutual_absorption(X, n_neighbors=m).labels.tolist() == labels
        by_count = mutual_absorption(X, max(labels) + 1)
        assert (by_count.labels.tolist(), by_count.n_neighbors) == (labels, m)


def test_absorption_meets_every_count():
    X = np.random.default_rng(0).normal(size=(40, 2))
    assert [len(set(mutual_absorption(X, k).labels)) for k in range(1, 41)] == list(range(1, 41))


def test_absorption_spends_no_cluster_on_an_outlier():
    X, groups = three_in_a_row()
    X = np.r_[X, [[-40, 0], [20, 60]]]
    assert mutual_absorption(X).n_clusters >= 5
    assert mutual_absorption(X, 3).labels.tolist() == [*groups, 0, 2]
