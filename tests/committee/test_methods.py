"""Each consensus method against a naive form of it."""

from itertools import permutations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from committee.members import noisy, one_hot, softened
from support import by_first_appearance
from veche import ConvergenceWarning
from veche.committee import align, consensus
from veche.hierarchy import cut

EXAMPLE = [[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("options", "objective"),
    [
        ({"method": "synthesis"}, 4 / 9),
        ({"method": "synthesis", "step": "bound"}, 4 / 9),
        ({"method": "synthesis", "functional": "absolute"}, 2 / 3),
        ({"method": "synthesis", "functional": "absolute", "step": "bound"}, 2 / 3),
        ({"method": "kmeans"}, 1 / 3),
    ],
)
def test_worked_example(options, objective):
    result = consensus(EXAMPLE, 2, **options)
    assert result.labels.tolist() == [0, 0, 1, 1]
    assert result.objective == pytest.approx(objective)


@pytest.mark.filterwarnings("ignore::veche.DegenerateWarning")
def test_squared_functional_matches_members_that_are_nowhere_sure():
    flat = np.array([[0.4, 0.35, 0.25], [0.25, 0.35, 0.4]] * 2)
    result = consensus([flat, flat[:, [1, 2, 0]]], 3, method="synthesis")
    assert result.objective == pytest.approx((flat * (1 - flat)).sum())


@pytest.mark.filterwarnings("ignore::veche.DegenerateWarning")
@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("functional", ["squared", "absolute"])
@pytest.mark.parametrize("step", ["exact", "bound"])
def test_synthesis_against_every_matching(soft, functional, step):
    orders = np.array(list(permutations(range(3))))
    choices = np.array(list(product([0], *[range(6)] * 3)))
    n_optimal = 0
    for seed in range(50):
        rng = np.random.default_rng(seed)
        members, _ = noisy([1] * 3, 20, 4, noise=0.6, gaps=0.1, seed=seed)
        shares = np.array([np.eye(4, 3)[member] for member in members])
        if soft:
            shares = (shares + 0.3 * rng.random(shares.shape)) * shares.any(2, keepdims=True)
        weights = rng.dirichlet([8] * 4)
        result = consensus(
            list(shares), 3, method="synthesis", weights=weights, functional=functional, step=step
        )

        shares[~shares.any(2)] = 1
        shares *= weights[:, None, None] / shares.sum(2, keepdims=True)
        b = sum(shares[t][:, orders[choices[:, t]]] for t in range(4))[result.labels >= 0]
        values = (b * (1 - b) if functional == "squared" else np.minimum(b, 1 - b)).sum((0, 2))
        reached = np.flatnonzero(np.isclose(values, result.objective, rtol=1e-10))
        voted = result.labels[result.labels >= 0]
        assert any((by_first_appearance(b[:, at].argmax(1)) == voted).all() for at in reached)
        n_optimal += np.isclose(result.objective, values.min())
    assert n_optimal >= (47 if step == "exact" else 25)  # the bound stops sooner


# The sample is decisive for the first alone, and the last leaves most cells without a vote.
@pytest.mark.parametrize(("k", "noise"), [(3, 0.2), (3, 0.7), (70, 0.6)])
def test_synthesis_of_many_rows_is_the_vote_of_all(k, noise):
    members, truth = noisy([1] * k, 9000, 15, noise)
    b = np.mean([one_hot(align(member, truth)) for member in members], axis=0)
    result = consensus(members, k, method="synthesis")
    assert result.objective == pytest.approx((b * (1 - b)).sum())
    assert_allclose(b[np.arange(9000), align(result.labels, truth)], b.max(1))


def test_synthesis_of_many_clusters_leaves_no_member_a_better_matching():
    members = np.random.default_rng(0).integers(40, size=(2, 600))
    shared = one_hot(members[0]).T @ one_hot(members[1])
    n_agreed = shared[linear_sum_assignment(shared, maximize=True)].sum()
    assert consensus(list(members), 40).objective == (600 - n_agreed) / 2


def test_synthesis_tells_when_it_is_stopped():
    members = np.random.default_rng(0).integers(6, size=(6000, 30))
    with pytest.warns(ConvergenceWarning):
        early = consensus(members, 6, method="synthesis", max_iter=1)
    assert not early.converged
    assert consensus(members, 6, method="synthesis").objective < early.objective


def reliability(member, members):
    """exp(-H / 0.4) for each of a hard member's clusters."""
    entropy = 0
    for other in members:
        shares = one_hot(member).T @ one_hot(other) / one_hot(member).sum(0)[:, None]
        entropy -= (shares * np.log2(shares + (shares == 0))).sum(1) / len(members)
    return np.exp(-entropy / 0.4)


@pytest.mark.parametrize("kind", ["hard", "soft", "weighed"])
def test_kmeans_is_kmeans_on_the_members_side_by_side(kind):
    rng = np.random.default_rng(0)
    members, _ = noisy([3, 2, 2, 1], 150, 9, noise=0.3, changes=2)
    members = [by_first_appearance(member) for member in members]
    weights = rng.dirichlet([3] * 9)
    blocks = [softened(m, rng) if kind == "soft" else one_hot(m) for m in members]
    factors = [reliability(m, members) if kind == "weighed" else 1 for m in members]
    Z = np.hstack([b * np.sqrt(w * r) for b, w, r in zip(blocks, weights, factors, strict=True)])

    result = consensus(
        blocks, 4, method="kmeans", weights=weights, weigh_clusters=kind == "weighed"
    )
    centers = np.array([Z[result.labels == c].mean(0) for c in range(4)])
    squares = ((Z[:, None] - centers) ** 2).sum(2)
    assert_array_equal(squares.argmin(1), result.labels)
    assert result.objective == pytest.approx(squares.min(1).sum())
    assert result.objective <= 1.001 * KMeans(4, n_init=10, random_state=0).fit(Z).inertia_


def test_coassociation_is_average_linkage():
    members, _ = noisy([1] * 3, 200, 30, noise=0.2)
    table = np.stack(members, axis=1)[np.arange(260) % 200]
    weights = np.random.default_rng(0).random(30)
    expected = hierarchy.linkage(pdist(table, "hamming", w=weights), "average")
    result = consensus(table, 5, method="coassociation", weights=weights)
    assert hierarchy.is_valid_linkage(result.linkage)
    assert_allclose(result.linkage[:, 2], expected[:, 2], atol=1e-12)
    assert_array_equal(
        result.labels, by_first_appearance(hierarchy.fcluster(expected, 5, "maxclust"))
    )
    assert consensus(table, 5, method="kmeans").linkage is None


def test_coassociation_averages_over_the_pairs_that_were_seen():
    members, _ = noisy([1] * 3, 60, 8, noise=0.3, gaps=0.5, seed=1)
    table = np.stack(members, axis=1)
    result = consensus(table, 3, method="coassociation")
    table = table[result.labels >= 0]
    seen = (table >= 0)[:, None] & (table >= 0)
    known = seen.any(2)
    distance = (seen & (table[:, None] != table)).sum(2) / np.maximum(seen.sum(2), 1)
    assert not known.all()

    clusters = dict(enumerate(np.eye(len(table))))
    for step, (a, b, height, _) in enumerate(result.linkage):
        rows = np.array(list(clusters.values()))
        counts = squareform(rows @ known @ rows.T, checks=False)
        sums = squareform(rows @ distance @ rows.T, checks=False)
        assert height <= (sums[counts > 0] / counts[counts > 0]).min() + 1e-12
        a, b = clusters.pop(a), clusters.pop(b)
        assert a @ distance @ b == pytest.approx(height * (a @ known @ b))
        clusters[len(table) + step] = a + b


def test_a_pair_never_seen_is_nearer_than_one_seen_apart():
    members = [[1, 1, 0, 0, -1, -1], [1, 1, -1, -1, 0, 0]]
    assert consensus(members, 2, method="coassociation").labels.tolist() == [0, 0, 1, 1, 1, 1]


def test_coassociation_of_many_distinct_rows():
    members, truth = noisy([4, 3, 2, 1], 6000, 20, noise=0.3)
    result = consensus(members, method="coassociation")
    assert adjusted_rand_score(result.labels, truth) > 0.995
    assert_array_equal(cut(result.linkage, 4), result.labels)
    last = [np.stack(members, 1)[cut(result.linkage, 2) == side] for side in (0, 1)]
    together = [
        np.bincount(a, minlength=4) @ np.bincount(b, minlength=4)
        for a, b in zip(last[0].T, last[1].T, strict=True)
    ]
    assert result.linkage[-1, 2] == pytest.approx(
        1 - np.mean(together) / len(last[0]) / len(last[1])
    )


@pytest.mark.parametrize("k", [2, 4])
def test_bipartite_follows_the_singular_vectors(k):
    """On a chain the leading singular values are close, and the vectors vary slowly along it."""
    rng = np.random.default_rng(0)
    members = [(np.arange(400) + rng.integers(25)) // 25 for _ in range(12)]
    graph = np.hstack([one_hot(member) for member in members])
    vectors = np.linalg.svd(graph / np.sqrt(graph.sum(0)), full_matrices=False)[0][:, :k]
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = KMeans(k, n_init=5, random_state=0).fit_predict(directions)
    assert adjusted_rand_score(consensus(members, k, method="bipartite").labels, expected) > 0.93
