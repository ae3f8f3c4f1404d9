from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize
from scipy.spatial.distance import cdist

from support import assert_cancels, layouts
from veche.assignment import linear_sum_assignment

INF = np.inf
SHAPES = st.tuples(st.integers(1, 5), st.integers(1, 5))


def total(cost, maximize=False):
    """Solve, check that the pairs form an assignment, and add their costs without rounding."""
    rows, cols = linear_sum_assignment(cost, maximize)
    assert len(set(cols)) == len(rows) == min(cost.shape)
    assert np.all(np.diff(rows) > 0)
    return sum(cost[rows, cols].tolist())


def exhaustive(cost, maximize=False):
    wide = (cost if len(cost) <= cost.shape[1] else cost.T).tolist()
    orders = permutations(range(max(cost.shape)), len(wide))
    totals = (sum(row[j] for row, j in zip(wide, order, strict=True)) for order in orders)
    return max(totals) if maximize else min(totals)


def costs(kind, n, m, seed=0):
    rng = np.random.default_rng(seed)
    geometric = cdist(rng.random((n, 2)), rng.random((m, 2)) + 0.1 * (kind == "apart"))
    diagonal = np.eye(n, m, dtype=bool)
    return {
        "uniform": lambda: rng.random((n, m)),
        "geometric": lambda: geometric,
        "apart": lambda: geometric**2,
        "tied": lambda: rng.integers(n // 3 + 2, size=(n, m)),
        "rounded": lambda: (geometric * 100).astype(int),
        "offset": lambda: 2.0**44 + np.round(geometric * 50),
        "penalties": lambda: np.where(diagonal | (geometric < 0.3), geometric, 1e18),
        "forbidden": lambda: np.where(diagonal | (geometric < 0.2), geometric, INF),
    }[kind]()


@pytest.mark.parametrize(
    "shape", [(1, 1), (7, 7), (33, 33), (9, 30), (30, 9), (800, 100), (705, 705)]
)
@pytest.mark.parametrize(
    "kind", ["uniform", "geometric", "apart", "tied", "rounded", "offset", "penalties", "forbidden"]
)
def test_matches_scipy(kind, shape):
    cost = costs(kind, *shape)
    pairs = optimize.linear_sum_assignment(cost)
    for rows, cols in linear_sum_assignment(cost), linear_sum_assignment(-cost, maximize=True):
        assert len(set(rows)) == len(set(cols)) == min(shape)
        assert (cost[rows, cols] - cost[pairs]).sum() == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("n_rows", [200, 750])
def test_products_pair_the_largest_with_the_smallest(n_rows):
    cost = np.outer(np.arange(1, n_rows + 1), np.arange(750))
    assert linear_sum_assignment(cost)[1].tolist() == list(range(n_rows))[::-1]


@given(arrays(float, SHAPES, elements=st.sampled_from([-2, 0, 0.5, 1, 3, INF]), fill=st.nothing()))
def test_forbidden_pairs_against_every_permutation(cost):
    if exhaustive(cost) == INF:
        with pytest.raises(ValueError, match="infeasible"):
            linear_sum_assignment(cost)
    else:
        assert total(cost) == exhaustive(cost)


@given(
    st.sampled_from([np.int64, np.uint64, np.int8]).flatmap(lambda t: arrays(t, SHAPES)),
    st.booleans(),
)
def test_integers_of_any_size_are_exact(cost, maximize):
    assert total(cost, maximize) == exhaustive(cost, maximize)


@pytest.mark.parametrize("shape", [(5, 5), (4, 6), (6, 4)])
def test_low_bits_can_outweigh_high_ones(shape):
    rng = np.random.default_rng(0)
    for _ in range(40):
        cost = 2**60 + rng.integers(2**34, size=shape) + 2**50 * rng.integers(2, size=shape)
        assert total(cost) == exhaustive(cost)


@pytest.mark.parametrize("shape", [(700, 700), (680, 700)])
def test_large_problem_in_wide_integers(shape):
    coarse, fine = costs("rounded", *shape), costs("rounded", *shape, seed=1)
    pairs = optimize.linear_sum_assignment(coarse * 2**18 + fine)
    cost = coarse * 2**55 + fine
    assert total(cost) == sum(cost[pairs].tolist())


def test_costs_are_not_rounded():
    assert linear_sum_assignment(1e8 + 1 - np.eye(4))[1].tolist() == [0, 1, 2, 3]
    assert linear_sum_assignment(2**53 + np.eye(2, dtype=int))[1].tolist() == [1, 0]


@pytest.mark.parametrize("n", [20, 700])
@pytest.mark.parametrize("scale", [1.7e308, 1e-300])
def test_extreme_magnitudes(scale, n):
    cost = costs("geometric", n, n) - 0.7
    expected = linear_sum_assignment(cost)
    np.testing.assert_array_equal(linear_sum_assignment(cost * scale), expected)


def test_equal_costs_give_the_identity():
    for shape in (19, 19), (3, 19), (19, 3):
        rows, cols = linear_sum_assignment(np.ones(shape))
        assert rows.tolist() == cols.tolist() == list(range(min(shape)))


def test_large_infeasible_problem():
    cost = costs("geometric", 700, 700).astype(float)
    cost[-20:, 19:] = INF
    with pytest.raises(ValueError, match="infeasible"):
        linear_sum_assignment(cost)


@pytest.mark.parametrize(
    "shape", [(1000, 10, 10), (50, 3, 8), (50, 8, 3), (2, 700, 700), (3, 70, 700), (1, 2, 2)]
)
@pytest.mark.parametrize("dtype", [float, int])
def test_batch_equals_single_calls(shape, dtype):
    batch = np.random.default_rng(0).integers(50, size=shape).astype(dtype)
    expected = np.stack([linear_sum_assignment(cost) for cost in batch], axis=1)
    for n_threads in 1, 3:
        np.testing.assert_array_equal(linear_sum_assignment(batch, n_threads=n_threads), expected)


@pytest.mark.parametrize(
    ("shape", "result"), [((0, 3), (0,)), ((2, 3, 0), (2, 0)), ((0, 2, 3), (0, 2))]
)
def test_empty(shape, result):
    rows, cols = linear_sum_assignment(np.empty(shape))
    assert rows.shape == cols.shape == result


def test_layouts():
    cost = costs("uniform", 6, 9)
    for form in layouts(cost):
        np.testing.assert_array_equal(linear_sum_assignment(form), linear_sum_assignment(cost))


@pytest.mark.parametrize(
    ("cost", "maximize", "message"),
    [
        ([[1, INF], [2, INF]], False, "infeasible"),
        ([[1, np.nan], [2, 3]], False, "NaN at row 0, column 1"),
        ([[1, 2], [3, 4], [-INF, 3]], False, "-inf at row 2, column 0"),
        ([[1, INF], [2, 3]], True, ": inf at row 0, column 1"),
        ([[[1.0]], [[INF]]], False, "cost matrix 1 is infeasible"),
        (np.ma.masked_equal([[0, 1], [0, -999]], -999), False, "NaN at row 1, column 1"),
        ([1, 2], False, "not 1-D"),
        ([[1, "a"]], False, "row 0, column 1"),
    ],
)
def test_bad_input(cost, maximize, message):
    with pytest.raises(ValueError, match=message):
        linear_sum_assignment(cost, maximize)


def test_cancel():
    cost = np.outer(np.arange(2500.0), np.arange(2500))
    assert_cancels(lambda progress: linear_sum_assignment(cost, progress=progress))


@pytest.mark.parametrize(
    "cost",
    [
        pd.DataFrame([[2**53 + 1, 2**53], [2**53, 2**53 + 1]], dtype="Int64"),
        [[2**70 + 1, 2**70], [2**70, 2**70 + 1]],
        [[2**63 + 1, 2**63], [-1, -1]],
    ],
)
def test_integers_that_numpy_would_round_stay_exact(cost):
    assert linear_sum_assignment(cost)[1].tolist() == [1, 0]
    assert linear_sum_assignment(cost, maximize=True)[1].tolist() == [0, 1]
