"""What every consensus method promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from committee.members import noisy, one_hot, renamed, softened
from support import assert_cancels, blobs, by_first_appearance
from veche import DegenerateWarning, Partition
from veche.cluster import fuzzy_cmeans, kmeans
from veche.committee import align, consensus

METHODS = ["synthesis", "kmeans", "coassociation", "bipartite", "auto"]
every_method = pytest.mark.parametrize("method", METHODS)
may_lose_clusters = pytest.mark.filterwarnings("ignore::veche.DegenerateWarning")
UNEQUAL = [50, 20, 10, 10, 5, 3, 2]


def assert_same(a, b):
    for field in "labels", "support", "runner_up", "stability", "memberships", "objective":
        assert_array_equal(getattr(a, field), getattr(b, field))


@every_method
@pytest.mark.parametrize("sizes", [[16, 2, 2], [1], [5], [1] * 30, [9000, 1, 2, 1]])
def test_unanimous_members_come_back(method, sizes):
    rng = np.random.default_rng(0)
    labels = by_first_appearance(rng.permutation(np.repeat(range(len(sizes)), sizes)))
    for n_members, k in (5, len(sizes)), (5, None), (1, None):
        result = consensus([renamed(labels, rng) for _ in range(n_members)], k, method=method)
        assert_array_equal(result.labels, labels)
        assert_array_equal(result.runner_up, -1)
        assert_allclose([*result.support, *result.stability, *result.agreement], 1)


@every_method
def test_unanimous_soft_members_come_back(method):
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [30, 5, 5])
    members = [one_hot(labels) * rng.uniform(0.01, 3, (40, 1)) ** 3 + 1 for _ in range(3)]
    assert_array_equal(consensus(members, 3, method=method).labels, labels)


@every_method
@may_lose_clusters
@given(
    arrays(
        int,
        st.tuples(st.integers(1, 5), st.integers(4, 14)),
        elements=st.integers(-1, 3),
        fill=st.nothing(),
    ),
    st.sampled_from([None, 1, 2, 3, 4]),
    st.integers(0, 99),
)
def test_order_and_names_never_matter(method, table, k, seed):
    rng = np.random.default_rng(seed)
    members = [softened(m, rng) if rng.random() < 0.3 else m for m in table]
    weights, order = rng.integers(1, 3, len(table)), rng.permutation(len(table))
    result = consensus(members, k, method=method, weights=weights)
    other = consensus(
        [renamed(members[t], rng) for t in order], k, method=method, weights=weights[order]
    )
    assert_same(result, other)
    assert_array_equal(result.agreement[order], other.agreement)
    voted = result.labels[result.labels >= 0]
    assert_array_equal(result.labels < 0, (table < 0).all(axis=0))
    assert_array_equal(voted, by_first_appearance(voted))
    assert result.n_clusters == len(set(voted))


@every_method
@pytest.mark.parametrize("soft", [False, True])
def test_measures_follow_their_definitions(method, soft):
    rng = np.random.default_rng(0)
    members, _ = noisy([1] * 4, 120, 14, noise=0.3, gaps=0.2, changes=1)
    if soft:
        members[:5] = [softened(m, rng) for m in members[:5]]
    weights = rng.random(14)
    result = consensus(members, 4, method=method, weights=weights)
    final = one_hot(result.labels)
    votes, jaccard = 0, []
    for member, weight, agreement in zip(members, weights, result.agreement, strict=True):
        shares = member if member.ndim == 2 else one_hot(member)
        shares = shares[:, shares.any(axis=0)]
        shared = shares.T @ final
        votes += weight * shares @ (shared / shared.sum(1, keepdims=True))
        jaccard.append((shared / (shared.sum(0) + shared.sum(1, keepdims=True) - shared)).max(0))
        seen = shares.any(axis=1)
        assert agreement == pytest.approx(
            adjusted_rand_score(shares.argmax(1)[seen], result.labels[seen])
        )
    votes /= votes.sum(1, keepdims=True)
    assert_allclose(result.memberships, votes)
    assert_allclose(result.support, (votes * final).sum(1))
    assert_array_equal(result.runner_up, (votes - final).argmax(1))
    assert_allclose(result.stability, np.average(jaccard, 0, weights))


@every_method
@pytest.mark.parametrize("n", [600, 7000])
def test_recovers_unequal_clusters_from_noisy_members_of_different_k(method, n):
    members, truth = noisy(UNEQUAL, n, 20, noise=0.2, gaps=0.1, changes=3)
    result = consensus(members, 7, method=method, n_threads=1)
    assert adjusted_rand_score(result.labels, truth) > 0.98
    assert_same(result, consensus(members, 7, method=method, n_threads=3))


@pytest.mark.parametrize("method", ["synthesis", "coassociation", "bipartite", "auto"])
@pytest.mark.parametrize("changes", [0, 2])
def test_a_large_cluster_is_not_split_at_the_cost_of_small_ones(method, changes):
    members, truth = noisy([90, 5, 3, 1, 1], 1000, 20, noise=0.25, changes=changes)
    assert adjusted_rand_score(consensus(members, 5, method=method).labels, truth) > 0.98


def test_auto_follows_its_rule():
    members, truth = noisy([1] * 5, 300, 10, noise=0.4)
    result = consensus(members)
    assert (result.method, result.n_clusters) == ("synthesis", 5)
    for n in 300, 5000:
        assert consensus(noisy(UNEQUAL, n, 20, noise=0.1, changes=3)[0]).n_clusters == 7

    truth, angles = np.arange(600) % 2, np.random.default_rng(0).uniform(0, 2 * np.pi, 600)
    rings = np.c_[np.cos(angles), np.sin(angles)] * (1 + 2 * truth)[:, None]
    result = consensus([kmeans(rings, k, n_init=1) for k in range(15, 35)])
    assert result.method == "bipartite"
    assert_array_equal(result.labels, truth)


@pytest.mark.parametrize("method", ["kmeans", "coassociation", "bipartite", "auto"])
def test_coarse_members_can_make_finer_clusters(method):
    cells = np.arange(40) % 8
    assert_array_equal(consensus([cells & 1, cells & 2, cells & 4], 8, method=method).labels, cells)


@every_method
def test_weights(method):
    a, b = [0, 0, 0, 1, 1, 1], [0, 1, 0, 1, 0, 1]
    assert (
        consensus([a, b, b], 2, method=method, weights=[9e300, 1e300, 1e300]).labels.tolist() == a
    )
    faint = consensus([[0, 0, 1, -1], [0, 0, 1, 1]], 2, method=method, weights=[1e300, 5e-324])
    assert (faint.labels.tolist(), faint.support.tolist()) == ([0, 0, 1, 1], [1] * 4)
    result = consensus([a, b, b], 2, method=method, weights=[1, 0, 0])
    assert_same(result, consensus([a], 2, method=method))
    assert result.agreement[1] == pytest.approx(adjusted_rand_score(a, b))


@every_method
def test_gaps_abstain(method):
    result = consensus([[None, 1, 1, 2, None], [-1, 1, 1, 2, 2], [np.nan] * 5], 2, method=method)
    assert result.labels.tolist() == [-1, 0, 0, 1, 1]
    assert result.support.tolist() == [0, 1, 1, 1, 1]
    assert result.memberships[0].tolist() == [0.5, 0.5]
    assert_array_equal(result.agreement, [1, 1, np.nan])
    with pytest.warns(DegenerateWarning, match="every member abstains"):
        result = consensus([[-1, -1]], method=method)
    assert (result.labels.tolist(), result.memberships.shape) == ([-1, -1], (2, 0))


@every_method
def test_fewer_clusters_than_asked_is_told(method):
    with pytest.warns(DegenerateWarning, match="only 2 of the 4"):
        result = consensus([[0, 0, 1, 1, 1]] * 3, 4, method=method)
    assert result.labels.tolist() == [0, 0, 1, 1, 1]
    assert result.stability.shape == (2,)


def test_members_of_any_form():
    members, _ = noisy([1] * 3, 50, 4, noise=0.3, gaps=0.1)
    table = np.stack(members, axis=1)
    gaps = table < 0
    forms = [
        table,
        table.astype(np.int8),
        table.astype(">i4"),
        np.asfortranarray(table),
        table[::-1].copy()[::-1],
        np.where(gaps, -1, table * 10**15 - 7),
        np.where(gaps, -1, table + 65532).astype(np.int32),
        np.where(gaps, np.nan, table),
        np.where(gaps, np.nan, table / 3),
        np.ma.masked_array(table.astype(np.uint8), gaps),
        pd.DataFrame(table).mask(gaps).astype("Int64"),
        pd.DataFrame(table.astype(str)).mask(gaps).astype("category"),
        table.T.tolist(),
        (one_hot(member) * 3 for member in members),
        [Partition("any", member, 3) for member in members],
    ]
    for form in forms:
        assert_same(consensus(form, 3), consensus(members, 3))


def test_a_soft_partition_votes_with_its_memberships():
    X, _ = blobs(60, 2, spread=2)
    soft, hard = fuzzy_cmeans(X, 3), kmeans(X, 3)
    assert_same(consensus([soft, hard]), consensus([soft.memberships, hard.labels]))


def test_result_pickles_and_cannot_predict():
    result = consensus(noisy([1] * 3, 50, 4, noise=0.3)[0])
    assert_same(pickle.loads(pickle.dumps(result)), result)
    with pytest.raises(ValueError, match="cannot place new rows"):
        result.predict([[0]])


@pytest.mark.parametrize(
    ("members", "options", "message"),
    [
        ([], {}, "members is empty"),
        ([[]], {}, "no rows"),
        ([0, 1], {}, "member 0 is of type int"),
        ([[0, 1], [0, 1, 1]], {}, "member 1 has 3 rows"),
        ([[[0], [1]]], {}, "single column"),
        ([[[0.0], [1.0], [2.0]]], {}, "single column"),
        ([[0, 1], [[1, 0], [2, -1]]], {}, "member 1 has -1 at row 1, column 1"),
        ([np.arange(70000)], {}, "70000 clusters"),
        ([[0, 1]], {"n_clusters": 3}, "n_clusters is 3"),
        ([[0, 1]], {"weights": [-1]}, "weights"),
        ([[0, 1]], {"weights": [1, 1]}, "one value per member"),
        ([[0, 1]], {"method": "vote"}, "choose one of"),
        ([[0, 1]], {"step": "bound"}, "only to method"),
    ],
)
def test_bad_input(members, options, message):
    with pytest.raises(ValueError, match=message):
        consensus(members, **options)


def test_tables_that_cannot_fit_are_refused():
    with pytest.raises(MemoryError, match="fewer clusters"):
        consensus([np.arange(60000)] * 200, method="synthesis")


@pytest.mark.parametrize("method", METHODS[:4])
def test_cancel(method):
    table = np.random.default_rng(0).integers(40, size=(200_000, 40), dtype=np.int8)
    assert_cancels(lambda progress: consensus(table, 40, method=method, progress=progress))


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_align_reads_arrays_of_integers_as_it_reads_lists(dtype):
    rng = np.random.default_rng(0)
    for n in range(1, 60):  # numbers are skipped, unassigned, or too large to stand for themselves
        labels, reference = rng.choice([-1, 0, 2, 3, 7, 20], (n, 2)).astype(dtype).T
        assert align(labels, reference).tolist() == align(list(labels), list(reference)).tolist()


def test_align():
    assert align([5, 5, 9, 9, 7, -1], [20, 20, 10, 10, 10, 10]).tolist() == [20, 20, 10, 10, 21, -1]
    assert align([0, 0, 1, 2], ["x", "x", "y", None]).tolist() == ["x", "x", "y", 0]
    assert align([0, 0, 1], [-1, -1, -1]).tolist() == [0, 0, 1]
    assert align([-1, -1], [3, 4]).tolist() == [-1, -1]
    # Giving the largest overlap its match first would lose a row here.
    assert align([0] * 5 + [1] * 2, [0, 0, 0, 1, 1, 0, 0]).tolist() == [1] * 5 + [0] * 2
    with pytest.raises(ValueError, match="one label per row"):
        align([0, 1], [0])


@pytest.mark.parametrize("dtype", [None, "Int64", "category"])
def test_large_labels_beside_a_gap_stay_distinct(dtype):
    member = [2**60, 2**60 + 1, np.nan, 2**60]
    if dtype:
        member = pd.Series(member, dtype=object).astype("Int64").astype(dtype)
    assert consensus([member]).labels.tolist() == [0, 1, -1, 0]


@pytest.mark.parametrize("dtype", ["M8[ns]", "M8[D]", "m8[ns]"])
@pytest.mark.parametrize("form", [np.asarray, pd.Series, list])
def test_align_keeps_the_times_that_name_a_reference(dtype, form):
    times = np.array([5, 5, 9, "NaT"], dtype)
    assert list(align([1, 1, 0, 2], form(times))) == [*times[:3], 0]
