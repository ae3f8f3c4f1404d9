import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform

from support import assert_cancels, blobs, column, layouts, tied_tables
from veche import VecheWarning
from veche.hierarchy import linkage

SCIPY_METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]
METHODS = [*SCIPY_METHODS, "flexible", "within"]
SQUARED = ("centroid", "median", "ward")


def replay(Z, distances, method, beta=-0.25):
    """Yield each merge's two clusters, named by their last objects, and all distances before it.

    Centroid, median and Ward give the squares of the distances.
    """
    original = squareform(distances)
    D = original**2 if method in SQUARED else original.copy()
    np.fill_diagonal(D, np.inf)
    n = len(D)
    names, members = list(range(n)), {i: [i] for i in range(n)}
    for row in Z:
        a, b = sorted(names[int(child)] for child in row[:2])
        yield a, b, D
        ab, na, nb = D[a, b], len(members[a]), len(members[b])
        members[b] += members.pop(a)
        assert row[3] == na + nb
        names.append(b)
        others = [k for k in members if k != b]
        ak, bk, nk = D[a, others], D[b, others], np.array([len(members[k]) for k in others])
        if method == "within":
            unions = [members[b] + members[k] for k in others]
            merged = [squareform(original[np.ix_(union, union)]).mean() for union in unions]
        else:
            merged = {
                "single": np.minimum(ak, bk),
                "complete": np.maximum(ak, bk),
                "average": (na * ak + nb * bk) / (na + nb),
                "weighted": (ak + bk) / 2,
                "centroid": (na * ak + nb * bk) / (na + nb) - na * nb * ab / (na + nb) ** 2,
                "median": (ak + bk) / 2 - ab / 4,
                "ward": ((na + nk) * ak + (nb + nk) * bk - nk * ab) / (na + nb + nk),
                "flexible": (1 - beta) / 2 * (ak + bk) + beta * ab,
            }[method]
        D[b, others] = D[others, b] = merged
        D[a] = D[:, a] = np.inf


def assert_merges_closest(Z, distances, method, **options):
    found = np.array([(D[a, b], D.min()) for a, b, D in replay(Z, distances, method, **options)])
    heights = np.sqrt(found) if method in SQUARED else found
    assert_allclose(heights, Z[:, [2, 2]], rtol=1e-9, atol=1e-12)


def assert_same_tree(Z, expected):
    assert_array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(Z[:, 2], expected[:, 2], rtol=1e-10)


def chain(n):
    """Points whose gaps grow, so that only one pair at a time are each other's nearest."""
    return np.arange(n)[:, None] ** 2.01


def grid(side):
    return np.indices((side, side)).reshape(2, -1).T.astype(float)


TABLES = {
    "two": blobs(2, 3)[0],
    "odd": blobs(37, 1)[0],
    "groups": blobs(700, 5)[0],
    "hubs": blobs(600, 150, k=1)[0],
    "chain": chain(600),
    "chain reversed": chain(600)[::-1],
    "chain shuffled": np.random.default_rng(0).permutation(chain(600)),
}


@pytest.mark.parametrize("method", SCIPY_METHODS)
@pytest.mark.parametrize("table", TABLES)
def test_equals_scipy_without_ties(table, method):
    X = TABLES[table]
    distances = pdist(X)
    expected = scipy_hierarchy.linkage(distances, method)
    assert_same_tree(linkage(X, method), expected)
    assert_same_tree(linkage(distances, method), expected)
    assert_same_tree(linkage(squareform(distances), method, "precomputed"), expected)
    assert_array_equal(distances, pdist(X))


@pytest.mark.parametrize("method", SCIPY_METHODS)
def test_sizes_around_a_vector_and_around_the_largest_square(method):
    for n in (*range(2, 19), 63, 64, 65, 255, 256, 257):
        distances = pdist(blobs(n, 3)[0])
        assert_same_tree(linkage(distances, method), scipy_hierarchy.linkage(distances, method))


@pytest.mark.parametrize(
    ("method", "heights"),
    [
        ("ward", [1, 2.886751, 6.940221, 15.495161]),
        ("flexible", [1, 2.875, 6.703125, 14.544922]),
        ("within", [1, 2, 3.833333, 7.2]),
    ],
)
def test_worked_example(method, heights):
    assert_allclose(linkage(column(0, 1, 3, 7, 15), method)[:, 2], heights, atol=1e-6)


@pytest.mark.parametrize("beta", [-1, -0.25, 0, 0.6])
def test_flexible_merges_the_closest_pair(beta):
    X = np.repeat(blobs(30, 3)[0], np.arange(30) % 4 + 1, axis=0)
    assert_merges_closest(linkage(X, "flexible", beta=beta), pdist(X), "flexible", beta=beta)


def test_within_is_the_mean_over_the_union():
    X = blobs(45, 3)[0]
    assert_merges_closest(linkage(X, "within"), pdist(X), "within")


@pytest.mark.filterwarnings("ignore:X looks like")
@given(tied_tables(min_rows=2, max_rows=16), st.sampled_from(METHODS))
def test_ties_and_duplicates_give_a_valid_tree(X, method):
    distances = pdist(X)
    assert_merges_closest(linkage(distances, method), distances, method)
    assert_merges_closest(linkage(X, method), distances, method)


@pytest.mark.parametrize("method", METHODS)
def test_ties_in_a_matrix_large_enough_for_sweeps(method):
    X = np.random.default_rng(0).integers(7, size=(100 if method == "within" else 330, 3))
    distances = pdist(X)
    assert_merges_closest(linkage(distances, method), distances, method)
    assert_merges_closest(linkage(X, method), distances, method)


@pytest.mark.parametrize("method", ["complete", "weighted", "median"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_ties_go_to_the_lowest_last_objects(method, shuffle):
    X = np.random.default_rng(0).permutation(grid(17)) if shuffle else grid(17)
    distances = pdist(X, "cityblock")  # these methods then round nothing
    for a, b, D in replay(linkage(distances, method), distances, method):
        assert (a, b) == divmod(D.argmin(), len(D))


@pytest.mark.parametrize("side", [9, 17])
def test_single_linkage_ties_go_to_the_lowest_edge(side):
    X = np.random.default_rng(0).permutation(grid(side))
    distances = pdist(X, "cityblock")
    cluster, expected = np.arange(len(X)), []
    for edge in np.transpose(np.triu_indices(len(X), 1))[np.argsort(distances, kind="stable")]:
        pair = sorted(cluster[edge])
        if pair[0] != pair[1]:
            cluster[np.isin(cluster, pair)] = len(X) + len(expected)
            expected.append(pair)
    assert_array_equal(linkage(distances)[:, :2], expected)


@pytest.mark.parametrize("method", ["single", "average", "centroid"])
def test_threads_change_no_bit(method):
    for X in (grid(58), blobs(1700, 10)[0]):  # large enough to be shared
        distances = pdist(X)
        expected = linkage(distances, method, n_threads=1)
        assert_array_equal(linkage(distances, method, n_threads=3), expected)


@pytest.mark.parametrize("method", METHODS)
def test_a_weight_stands_for_copies(method):
    X = blobs(40, 3)[0]
    counts = np.arange(40) % 5 + 1
    copies = np.repeat(X, counts, axis=0)
    expected = linkage(pdist(copies), method)[-39:, 2]
    assert_allclose(linkage(copies, method)[-39:, 2], expected)
    for y in (X, pdist(X)):
        Z = linkage(y, method, sample_weight=counts)
        assert_allclose(Z[:, 2], expected)
        assert Z[-1, 3] == 40


@pytest.mark.parametrize("method", METHODS)
def test_many_copies_need_no_matrix(method):
    Z = linkage(np.tile(column(0, 1, 5), (50_000, 1)), method)
    assert np.count_nonzero(Z[:, 2]) == 2
    assert Z[-2:, 3].tolist() == [100_000, 150_000]


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_and_extreme_input(method):
    assert linkage([[1.0, 2.0]], method).shape == linkage([], method).shape == (0, 4)
    assert not linkage(np.ones((70, 2)), method)[:, 2].any()
    assert not linkage(np.zeros(70 * 69 // 2), method)[:, 2].any()
    X = blobs(30, 2)[0]
    for scale in (2.0**-1000, 2.0**1000):
        expected = linkage(X, method) * [1, 1, scale, 1]
        assert_same_tree(linkage(X * scale, method), expected)
        assert_same_tree(linkage(pdist(X) * scale, method), expected)


@pytest.mark.parametrize("method", METHODS)
def test_a_far_outlier_leaves_the_other_heights_alone(method):
    distances = pdist(blobs(20, 2)[0])
    Z = linkage(np.r_[np.full(20, 1e200), distances], method)
    assert_allclose(Z[:-1, 2], linkage(distances, method)[:, 2])


@pytest.mark.parametrize("method", SCIPY_METHODS)
def test_float32_gives_the_float64_tree(method):
    X = blobs(200, 4)[0].astype(np.float32)
    for y in (X, pdist(X).astype(np.float32)):
        assert_same_tree(linkage(y, method), scipy_hierarchy.linkage(y.astype(float), method))


@pytest.mark.parametrize("method", ["single", "average"])
@pytest.mark.parametrize(
    ("metric", "keywords"),
    [
        ("cosine", {}),
        ("seuclidean", {}),
        ("minkowski", {"p": 3}),
        ("jensenshannon", {}),
        (lambda u, v: abs(u - v).sum(), {}),
    ],
)
def test_metrics(method, metric, keywords):
    X = np.random.default_rng(0).random((30, 4))
    X[7] = X[2]  # a copy still counts toward the variances
    expected = scipy_hierarchy.linkage(pdist(X, metric, **keywords), method)
    assert_allclose(linkage(X, method, metric, **keywords), expected, atol=1e-12)


def test_any_layout():
    X = blobs(20, 3)[0]
    for same in layouts(X):
        assert_array_equal(linkage(same, "average"), linkage(X, "average"))
    assert_array_equal(linkage(pdist(X).astype(">f8")[::-1].copy()[::-1]), linkage(pdist(X)))


def test_square_matrix_is_not_mistaken_for_rows():
    D = squareform(pdist(column(0, 1, 3, 7)))
    assert linkage(D, metric="precomputed")[:, 2].tolist() == [1, 2, 4]
    with pytest.warns(VecheWarning, match="precomputed"):
        linkage(D)


def test_rounding_is_not_asymmetry():
    D = squareform(pdist(blobs(30, 5)[0]))
    rounded = D * (1 + 1e-15 * np.random.default_rng(0).standard_normal(D.shape))
    assert_same_tree(linkage(rounded, "ward", "precomputed"), linkage(squareform(D), "ward"))


ROWS = [[0, 0], [1, 3], [4, 1], [6, 6]]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([2, -1, 3], {}, "objects 0 and 2 is -1"),
        ([1, np.inf, np.inf], {}, "objects 0 and 2 is inf"),
        ([1, 2, np.nan], {}, "objects 1 and 2 is nan"),
        ([1, 2, 10, 11], {}, "pass them as a column"),
        ([[0, 1, 9], [9, 0, 5], [1, 5, 0]], {"metric": "precomputed"}, r"symmetric: \(0, 1\)"),
        ([[1, 0.5], [0.5, 1]], {"metric": "precomputed"}, "object 0 is at 1 from itself"),
        (ROWS, {"metric": "precomputed"}, "must be square"),
        (ROWS, {"method": "ward", "metric": "cityblock"}, "Euclidean"),
        (ROWS, {"method": "median", "metric": "sqeuclidean"}, "Euclidean"),
        (ROWS, {"method": "centroid", "metric": "dice"}, "Euclidean"),
        (ROWS, {"method": "mean"}, "choose one of single"),
        (ROWS, {"method": "flexible", "beta": 1}, "beta is 1"),
        (ROWS, {"sample_weight": [1, 0, 1, 1]}, "0 at row 1"),
        (ROWS, {"sample_weight": [1, 1]}, "one value per row"),
        (ROWS, {"method": "within", "sample_weight": [1, 1, 0.5, 1]}, "0.5 at row 2"),
        (np.ma.masked_equal([[0, 1], [0, -999]], -999), {}, "row 1, column 1"),
        (np.empty((0, 2)), {}, "no rows"),
        (np.zeros((2, 2, 2)), {}, "2-D"),
        ([[-1e308], [1e308]], {"method": "average"}, "is infinite"),
        ([1, 1e300, 1e300], {"method": "ward"}, "too far apart"),
        ([1.7e308] * 2 + [1e308], {"method": "ward"}, "overflows"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        linkage(y, **options)


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"GB.*need no matrix"):
        linkage(np.arange(2e6)[:, None], "average")


@pytest.mark.parametrize("method", ["average", "within"])
def test_cancel(method):
    X = blobs(8000, 200)[0]
    assert_cancels(lambda progress: linkage(X, method, n_threads=1, progress=progress))
