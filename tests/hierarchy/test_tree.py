from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster, is_valid_linkage, leaves_list
from scipy.cluster.hierarchy import linkage as scipy_linkage
from scipy.spatial.distance import pdist, squareform

from support import assert_cancels, blobs, by_first_appearance, column, tied_tables
from veche import VecheWarning
from veche.hierarchy import cut, linkage, to_newick


@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
def test_cut_at_a_height_equals_fcluster(method):
    Z = linkage(blobs(80, 3)[0], method)
    for height in [0, *Z[:, 2], np.inf]:
        expected = by_first_appearance(fcluster(Z, height, "distance"))
        assert_array_equal(cut(Z, height=height), expected)


def test_cut_by_count_equals_fcluster():
    Z = linkage(blobs(60, 3)[0], "average")
    for k in range(1, 60):
        assert_array_equal(cut(Z, k), by_first_appearance(fcluster(Z, k, "maxclust")))
    assert_array_equal(cut(Z, 60), np.arange(60))
    assert cut(np.empty((0, 4)), 1).tolist() == [0]


@pytest.mark.parametrize(("k", "labels"), [(2, [0, 0, 0, 1]), (3, [0, 0, 1, 2])])
def test_a_tie_still_gives_k_clusters(k, labels):
    with pytest.warns(VecheWarning, match="tie at the height 1"):
        assert cut(linkage(pdist(column(0, 1, 2, 3))), k).tolist() == labels


def test_an_inversion_still_gives_k_clusters():
    Z = linkage([[0, 0], [2, 0], [1, 1.8]], "centroid")
    with pytest.warns(VecheWarning, match=r"inversion, from 2 down to the height 1\.8"):
        assert cut(Z, 2).tolist() == [0, 0, 1]
    assert cut(Z, height=1.9).tolist() == [0, 1, 2]


def test_bad_cuts():
    Z = linkage(column(0, 1, 3, 7))
    for options in ({"n_clusters": 0}, {"n_clusters": 5}, {"height": np.nan}):
        with pytest.raises(ValueError, match=next(iter(options))):
            cut(Z, **options)
    for options in ({}, {"n_clusters": 2, "height": 1}, {"n_clusters": 2.5}):
        with pytest.raises(TypeError, match="n_clusters"):
            cut(Z, **options)


@pytest.mark.parametrize("read", [lambda Z: cut(Z, 2), lambda Z: cut(Z, height=1), to_newick])
@pytest.mark.parametrize(
    ("root", "message"),
    [
        ([2, 3, 2, 2], "size 2"),
        ([2, 3, np.nan, 3], "height nan"),
        ([2, 3, -1, 3], "height -1"),
        ([1.5, 3, 2, 3], "merges 1.5"),
        ([2, 4, 2, 3], "merges 4"),
        ([-1, 3, 2, 3], "merges -1"),
        ([1, 3, 2, 3], "merges 1 a second time"),
    ],
)
def test_malformed_trees_are_refused(read, root, message):
    with pytest.raises(ValueError, match=f"row 1 of Z.*{message}"):
        read([[0, 1, 1, 2], root])


def test_newick_quotes_names():
    Z = linkage(column(0, 1, 3))
    assert to_newick(Z, ["it's", "a:b,(c)", 7]) == "('7':2.0,('it''s':1.0,'a:b,(c)':1.0):1.0);"
    assert to_newick(np.empty((0, 4))) == "'0';"
    with pytest.raises(ValueError, match="one name per object"):
        to_newick(Z, ["a"])
    with pytest.raises(ValueError, match="line break"):
        to_newick(Z, ["a", "b\n", "c"])


def test_deep_trees_need_no_stack():
    Z = linkage(np.arange(3000.0)[:, None] ** 2)
    assert to_newick(Z).count("(") == 2999
    assert cut(Z, 2).sum() == 1


def path_length(order, D):
    return D[order[:-1], order[1:]].sum()


def shortest_by_flipping(Z, D):
    orders = [[[i]] for i in range(len(D))]
    for left, right in Z[:, :2].astype(int):
        pairs = list(product(orders[left], orders[right]))
        orders.append([a + b for a, b in pairs] + [b + a for a, b in pairs])
    return min(path_length(order, D) for order in orders[-1])


def shortest_by_recurrence(Z, D):
    """Each cluster's leaves, and the least length for each two of them as its ends."""
    tables = [([i], np.zeros((1, 1))) for i in range(len(D))]
    for left, right in Z[:, :2].astype(int):
        (us, left_cost), (ws, right_cost) = tables[left], tables[right]
        across = (left_cost[:, :, None] + D[np.ix_(us, ws)]).min(axis=1)
        across = (across[:, :, None] + right_cost).min(axis=1)
        cost = np.full((len(us + ws),) * 2, np.inf)
        cost[: len(us), len(us) :] = across
        tables.append((us + ws, np.minimum(cost, cost.T)))
    return tables[-1][1].min()


@pytest.mark.filterwarnings("ignore:X looks like")
@given(tied_tables(min_rows=2, max_rows=9), st.sampled_from(["single", "average", "centroid"]))
def test_ordering_beats_every_flip(X, method):
    D = squareform(pdist(X))
    Z = linkage(X, method, optimal_ordering=True)
    assert path_length(leaves_list(Z), D) == pytest.approx(shortest_by_flipping(Z, D))


@pytest.mark.parametrize("method", ["single", "ward"])
def test_ordering_of_a_large_tree(method):
    distances = pdist(blobs(450, 4, k=2)[0])
    D = squareform(distances)
    plain, Z = linkage(distances, method), linkage(distances, method, optimal_ordering=True)
    assert is_valid_linkage(Z)
    assert_array_equal(np.hstack([np.sort(Z[:, :2]), Z[:, 2:]]), plain)
    assert path_length(leaves_list(Z), D) == pytest.approx(shortest_by_recurrence(plain, D))
    assert_array_equal(
        linkage(distances * 2.0**1016, "single", optimal_ordering=True)[:, :2],
        linkage(distances, "single", optimal_ordering=True, n_threads=1)[:, :2],
    )


def test_ordering_is_shorter_than_scipys():
    X = np.array([[9, 9], [2, 6], [6, 0], [7, 6], [8, 4]], float)
    D = squareform(pdist(X))
    ours, theirs = (f(X, "average", optimal_ordering=True) for f in (linkage, scipy_linkage))
    assert path_length(leaves_list(ours), D) == pytest.approx(17.93, abs=0.005)
    assert path_length(leaves_list(ours), D) <= path_length(leaves_list(theirs), D)


def test_ordering_cancels():
    X = blobs(4000, 2)[0]
    assert_cancels(lambda progress: linkage(X, "ward", optimal_ordering=True, progress=progress))


def test_cut_at_several_counts():
    Z = linkage(column(0, 1, 3, 7))
    assert cut(Z, [2, 4]).T.tolist() == [[0, 0, 0, 1], [0, 1, 2, 3]]
    assert cut(Z, np.array([3])).tolist() == [[0], [0], [1], [2]]
    assert cut(Z, range(0)).shape == (4, 0)
    with pytest.raises(ValueError, match="n_clusters is 0"):
        cut(Z, [2, 0])
