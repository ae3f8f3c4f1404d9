import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from veche import Partition, VecheWarning
from veche.validity import adjusted_rand, matched_accuracy, normalized_mutual_info

INDICES = [adjusted_rand, normalized_mutual_info, matched_accuracy]


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 6)), min_size=1, max_size=40))
def test_equals_peers(pairs):
    a, b = np.array(pairs).T
    table = metrics.cluster.contingency_matrix(a, b)
    expected = [
        metrics.adjusted_rand_score(a, b),
        metrics.normalized_mutual_info_score(a, b),
        table[linear_sum_assignment(table, maximize=True)].sum() / len(a),
    ]
    assert [index(a, b) for index in INDICES] == pytest.approx(expected)
    assert [index(b, a) for index in INDICES] == pytest.approx(expected)


def test_pair_counts_do_not_overflow():
    i = np.arange(400_000)
    assert adjusted_rand(i % 2, i // 2 % 2) == pytest.approx(-1 / (400_000 - 2))


@pytest.mark.parametrize("index", INDICES)
def test_equal_partitions_score_one(index):
    assert index.higher_is_better
    for labels in ([3], [3, 3, 3], [0, 1, 2], [0, 0, 1, 2, 2, 2, 1]):
        assert index(labels, [f"c{9 - label}" for label in labels]) == 1
    assert index(Partition("any", np.array([0, 0, 1]), 2), [True, True, False]) == 1


def test_a_cluster_for_every_row_needs_no_dense_table():
    i = np.arange(300_000)
    assert adjusted_rand(i, i // 2) == 0
    assert normalized_mutual_info(i, i[::-1]) == 1
    assert matched_accuracy(i, i // 2) == 0.5


@pytest.mark.parametrize("index", INDICES)
def test_noise_rules(index):
    a, b = [0, 0, 1, 1, -1, -1], [0, 0, 1, 1, 1, 1]
    with pytest.warns(VecheWarning, match="covers 66.7%"):
        assert index(a, b) == 1
    assert index(b, a, noise="omit") == 1
    assert index(a, b, noise="cluster") == index([0, 0, 1, 1, 2, 2], b)
    assert index(a, b, noise="singletons") == index([0, 0, 1, 1, 2, 3], b)


@pytest.mark.parametrize(
    ("a", "b", "noise", "words"),
    [
        ([0, 1], [0], "warn", "one label per row"),
        ([], [], "warn", "no labels"),
        ([0, -1], [None, 0], "omit", "no row has a label in both"),
        ([0], [0], "drop", "choose one of"),
    ],
)
def test_refusals(a, b, noise, words):
    with pytest.raises(ValueError, match=words):
        adjusted_rand(a, b, noise=noise)
