import json
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from support import assert_cancels, layouts, tied_tables
from veche.identify import LeastSquaresStream, lstsq, pinv

SHAPES = [(1, 1), (5, 1), (1, 5), (3, 3), (7, 4), (9, 30), (200, 6), (257, 9), (600, 71), (80, 300)]


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """On a busy machine, the peers' threads spend seconds waiting for each other."""
    with threadpool_limits(1):
        yield


def draw(shape, is_complex=False, seed=0):
    re, im = np.random.default_rng(seed).standard_normal((2, *shape))
    return re + 1j * im if is_complex else re


def of_rank(shape, rank, is_complex=False):
    return draw((shape[0], rank), is_complex, 1) @ draw((rank, shape[1]), is_complex, 2)


def squares(errors):
    return (np.abs(errors) ** 2).sum(axis=0)


def exact_pinv(A):
    """Greville's recursion, in rational numbers."""
    A = np.array([[Fraction(value) for value in row] for row in A.tolist()])
    inverse = np.zeros((0, len(A)), object)
    for j, column in enumerate(A.T):
        d = inverse @ column
        c = column - A[:, :j] @ d
        row = c / (c @ c) if c.any() else d @ inverse / Fraction(1 + d @ d)
        inverse = np.vstack([inverse - np.outer(d, row), row])
    return inverse.astype(float)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("deficient", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_agrees_with_lapack(shape, deficient, is_complex):
    rank = min(shape) // 2 if deficient else min(shape)
    A, B = of_rank(shape, rank, is_complex), draw((shape[0], 3), is_complex, 3)
    inverse = scipy.linalg.pinv(A, rtol=1e-11)
    assert_allclose(pinv(A), inverse, atol=1e-10)
    solution = lstsq(A, B)
    assert solution.rank == rank
    assert_allclose(solution.coef, inverse @ B, atol=1e-10)
    assert_allclose(solution.residual, squares(A @ inverse @ B - B), atol=1e-10)
    assert_allclose(lstsq(A, B[:, 1].copy()).coef, solution.coef[:, 1], atol=1e-12)
    if rank == shape[1]:
        assert_allclose(solution.condition, np.linalg.cond(A / squares(A) ** 0.5), rtol=0.02)
    else:
        assert solution.condition == np.inf


@given(tied_tables(max_rows=7, max_cols=7))
def test_agrees_with_exact_arithmetic(A):
    inverse, b = exact_pinv(A), np.arange(len(A)) ** 2.0
    assert_allclose(pinv(A), inverse, atol=1e-10)
    solution = lstsq(A, b)
    assert_allclose(solution.coef, inverse @ b, atol=1e-9)
    assert solution.rank == round(np.trace(inverse @ A))


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("ridge", [0, 0.7])
@pytest.mark.parametrize("shape", [(300, 5), (6, 20), (9000, 3), (300, 270)])
def test_weights_and_ridge(shape, ridge, is_complex):
    n, p = shape
    A, b, weights = draw(shape, is_complex), draw((n,), is_complex, 1), np.arange(1, n + 1) % 23
    roots = np.sqrt(weights)
    stacked = np.vstack([roots[:, None] * A, np.sqrt(ridge) * np.eye(p)])
    expected = np.linalg.lstsq(stacked, np.r_[roots * b, np.zeros(p)], rcond=None)[0]
    solution = lstsq(A, b, sample_weight=weights, ridge=ridge)
    assert_allclose(solution.coef, expected, atol=1e-11)
    assert_allclose(solution.residual, squares(roots * (A @ expected - b)), atol=1e-11)
    assert solution.rank == min(shape)


@pytest.mark.parametrize("shape", [(30, 4), (3, 5)])
def test_a_batch_is_its_problems(shape):
    A, B = draw((2, 150, *shape), True), draw((2, 150, shape[0], 2))
    A[1, 7, :, 2] = 0
    weights = draw((2, 150, shape[0])) ** 2
    batch, inverses = lstsq(A, B, sample_weight=weights), pinv(A)
    for place in (0, 0), (1, 7), (1, 149):
        alone = lstsq(A[place], B[place], sample_weight=weights[place])
        for together, field in zip(batch, alone, strict=True):
            assert_array_equal(together[place], field)
        assert_array_equal(inverses[place], pinv(A[place]))
    assert lstsq(A, B[..., 0], sample_weight=weights[0, 0]).coef.shape == (2, 150, shape[1])
    assert lstsq(A[:0], B[:0]).rank.shape == (0, 150)


def test_badly_scaled_columns_lose_no_term():
    A = np.array([[0, 0], [1e5, 0], [0, 1e-4], [1e5, 1e-4]])
    assert_allclose(lstsq(A, [0, 1, 1, 2]).coef, [1e-5, 1e4], rtol=1e-14)
    times = 1.7e9 + np.arange(20)
    assert_allclose(lstsq(np.c_[np.ones(20), times], 2 * np.arange(20)).coef[1], 2, rtol=1e-13)


@pytest.mark.parametrize("n", [3, 40])
def test_a_small_column_survives_beside_large_dependent_ones(n):
    u, v = np.round(100 * draw((2, n)))
    A = np.c_[2.0**40 * u, 2.0**-40 * v, 3 * 2.0**40 * u, 2.0**-10 * u]
    assert_allclose(lstsq(A, u + v).coef, exact_pinv(A) @ (u + v), rtol=1e-11, atol=1e-25)


@pytest.mark.parametrize("scale", [1e160, 1e-160, 1e290, 1e-290])
@pytest.mark.parametrize("shape", [(700, 5), (4, 9)])
def test_extreme_magnitudes(shape, scale):
    A, b = draw(shape), draw(shape[:1], seed=1)
    A[:, 2] = A[:, 0]
    assert_allclose(lstsq(A * scale, b * scale).coef, lstsq(A, b).coef, rtol=1e-10)
    assert_allclose(pinv(A * scale) * scale, pinv(A), atol=1e-13)


def test_columns_of_opposite_extremes():
    A, b, units = draw((50, 3)), draw((50,), seed=1), np.array([1e200, 1, 1e-200])
    assert_allclose(lstsq(A * units, b).coef * units, lstsq(A, b).coef, rtol=1e-12)


@pytest.mark.parametrize("is_complex", [False, True])
def test_refinement_recovers_an_ill_conditioned_solution(is_complex):
    A = np.round(9 * draw((50_000, 5), is_complex)) + 1e7
    x = np.round(9 * draw((5, 2), is_complex, 1))
    one, three = (lstsq(A, A @ x, n_threads=n) for n in (1, 3))
    assert one.condition > 1e6
    assert_allclose(one.coef, x, atol=1e-14, rtol=0)
    assert_array_equal(one.coef, three.coef)


def test_nearly_dependent_rows_are_fitted_exactly():
    A, b = draw((4, 9)), draw((4,), seed=1)
    A[3] = A[2] + 1e-5 * A[3]
    assert_allclose(A @ lstsq(A, b).coef, b, atol=1e-9, rtol=0)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("shape", [(90, 90), (200, 75), (75, 200)])
def test_repeated_rows_and_columns_among_many(shape, is_complex):
    A, B = draw(shape, is_complex), draw((shape[0], 2), is_complex, 1)
    A[:, 9], A[:, 40], A[:, 0] = 3 * A[:, 2], A[:, 50] - A[:, 1], 0
    A[7], A[30], A[31] = A[3] + 2 * A[4], A[60], 0
    solution = lstsq(A, B)
    assert solution.rank == min(shape) - 3
    assert_allclose(solution.coef, scipy.linalg.pinv(A, rtol=1e-11) @ B, atol=1e-11)


def test_a_small_column_alone_tells_two_of_many_rows_apart():
    A, b = draw((70, 200)), np.arange(70.0)
    A[1], A[:, 5] = A[0], 1e-30 * A[:, 5]
    A[1, 5] *= 2
    solution = lstsq(A, b)
    assert solution.rank == 70
    assert_allclose(A @ solution.coef, b, atol=1e-10)


def test_equal_rows():
    solution = lstsq(np.ones((1000, 90)), np.full(1000, 90.0))
    assert solution.rank == 1
    assert_allclose(solution.coef, 1, rtol=1e-12)


def test_rcond_decides_the_rank():
    A = of_rank((50, 6), 3) + 1e-9 * draw((50, 6))
    assert [lstsq(A, A[:, 0], rcond=rcond).rank for rcond in (None, 0, 1e-6)] == [6, 6, 3]
    assert_allclose(pinv(A, rcond=1e-6), np.linalg.pinv(A, 1e-6), atol=1e-8)


# Filip's powers, once rounded to float64, determine no more than 7.6 digits.
@pytest.mark.parametrize(
    ("name", "digits"),
    {
        **{"norris": 11.8, "pontius": 10.4, "longley": 14, "noint1": 14, "noint2": 14},
        **{"wampler1": 14, "wampler2": 13, "wampler3": 14, "wampler4": 14, "wampler5": 13},
        "filip": 7.5,
    }.items(),
)
def test_nist_on_the_raw_design(public_data, name, digits):
    folder = public_data / "ident"
    certified = json.loads((folder / "nist_certified.json").read_text())[f"nist_{name}"]["coef"]
    table = np.loadtxt(folder / f"nist_{name}.csv", delimiter=",", skiprows=1)
    X, y = table[:, :-1], table[:, -1]
    if name == "longley":
        X = np.c_[np.ones(len(X)), X]
    elif len(certified) > 1:
        X = X ** np.arange(len(certified))
    assert_allclose(lstsq(X, y).coef, certified, rtol=10**-digits)
    assert_allclose(pinv(X) @ y, certified, rtol=1e-5)


@pytest.mark.parametrize("shape", [(70_001, 7), (20_000, 40), (700, 420), (150, 900)])
def test_threads_change_no_bit(shape):
    A, b = draw(shape), draw(shape[:1], seed=1)
    one, three = lstsq(A, b, n_threads=1), lstsq(A, b, n_threads=3)
    assert pickle.dumps(one) == pickle.dumps(three)
    assert np.abs(A.T @ (A @ one.coef - b)).max() < 1e-9


@pytest.mark.parametrize("is_complex", [False, True])
def test_streams_add_and_merge(is_complex):
    A, B = of_rank((900, 8), 7, is_complex), draw((900, 2), is_complex)
    weights = np.arange(900) // 100
    streams = [LeastSquaresStream(), LeastSquaresStream()]
    for i, rows in enumerate(np.split(np.arange(900), [3, 3, 150, 151, 600])):
        streams[i % 2].add(A[rows], B[rows], sample_weight=weights[rows])
    merged = LeastSquaresStream().merge(streams[0]).merge(pickle.loads(pickle.dumps(streams[1])))
    with pytest.raises(ValueError, match="NaN"):
        merged.add(A * np.nan, B)
    with pytest.raises(ValueError, match=r"3 \w+ columns .* earlier ones had 8"):
        merged.add(A[:, :3], B)
    assert merged.n_rows == 900
    for ridge in 0, 2:
        whole = lstsq(A, B, sample_weight=weights, ridge=ridge)
        for field, expected in zip(merged.solve(ridge=ridge), whole, strict=True):
            assert_allclose(field, expected, atol=1e-12)


def test_layouts_and_float32():
    A, b = draw((40, 3)).astype(np.float32), draw((40,), seed=1).astype(np.float32)
    expected = lstsq(A.astype(float), b.astype(float)).coef
    for form in [A, *layouts(A.astype(float))]:
        assert_array_equal(lstsq(form, b).coef, expected)
        assert_array_equal(lstsq(form, b.astype(float)).coef, expected)


def test_the_input_is_not_copied():
    A, b = draw((100_000, 4)).astype(np.float32), draw((100_000, 1))
    tracemalloc.start()
    lstsq(A, b, sample_weight=None, ridge=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50_000


def test_cancel():
    A = np.random.default_rng(0).random((3000, 2500))
    assert_cancels(lambda progress: lstsq(A, A[:, 0], progress=progress))
    assert_cancels(lambda progress: pinv(A[:1500], progress=progress))


EYE, ONES = np.eye(3), np.ones(3)


@pytest.mark.parametrize(
    ("A", "b", "options", "message"),
    [
        (np.diag([1, np.nan, 1]), ONES, {}, "A has a gap .* row 1, column 1"),
        (np.full((3, 9), np.inf), ONES, {}, "A has an infinite value"),
        (EYE, [1, 1, np.inf], {}, "b has an infinite value at row 2"),
        (np.ma.masked_equal(EYE, 1), ONES, {}, "A has a gap"),
        (np.ma.masked_equal(EYE * 1j, 1j), ONES, {}, "A has a gap"),
        ([EYE, EYE * np.nan], [ONES, ONES], {}, "problem 1 of the batch"),
        (EYE * 1e308, ONES, {}, "divide it by a constant"),
        (EYE * 1e-200, ONES * 1e200, {}, "a coefficient overflows"),
        (EYE, np.ones(4), {}, "A has 3 rows, but b has 4"),
        (EYE, [1, 1], {}, "b must have a value or a row for each"),
        (ONES, ONES, {}, "reshape"),
        (EYE[:0], ONES[:0], {}, "A has no rows"),
        (np.empty((3, 0)), ONES, {}, "A has no columns"),
        (EYE, ONES, {"sample_weight": [1, -1, 1]}, "sample_weight has -1"),
        (EYE, ONES, {"sample_weight": [1, 1]}, "one value per row"),
        (EYE, ONES, {"ridge": -1.0}, "ridge is -1"),
        (EYE, ONES, {"rcond": np.nan}, "rcond is nan"),
    ],
)
def test_bad_input(A, b, options, message):
    with pytest.raises(ValueError, match=message):
        lstsq(A, b, **options)


@pytest.mark.parametrize(
    ("n", "p", "rank"),
    [(300, 300, 300), (330, 290, 250), (150, 420, 149), (400, 200, 1), (99, 99, 49)],
)
@pytest.mark.parametrize("decades", [0, 2])
def test_many_columns_of_uneven_lengths(n, p, rank, decades):
    rng = np.random.default_rng(rank)
    A = rng.standard_normal((n, rank)) @ rng.standard_normal((rank, p))
    A, b = A * 10 ** rng.uniform(-decades, decades, p), rng.standard_normal((n, 70))
    expected = np.linalg.lstsq(A, b, rcond=1e-13)[0]
    solution = lstsq(A, b, n_threads=1)
    assert solution.rank == rank
    assert_allclose(solution.coef, expected, atol=1e-6 * np.abs(expected).max())
    assert_allclose(solution.residual, ((A @ expected - b) ** 2).sum(axis=0), atol=1e-6)
    assert_array_equal(lstsq(A, b, n_threads=2).coef, solution.coef)
    if rank == p:
        assert_allclose(solution.condition, np.linalg.cond(A / np.linalg.norm(A, axis=0)), 0.02)
