import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy
from sklearn.metrics.pairwise import nan_euclidean_distances

from support import assert_cancels, blobs, column, layouts, tied_tables
from veche.distance import cdist, pdist
from veche.distance._metric import KERNEL_NAMES

WEIGHTED = [
    ("euclidean", {}),
    ("sqeuclidean", {}),
    ("cityblock", {}),
    ("chebyshev", {}),
    *(("minkowski", {"p": p}) for p in (0.5, 1, 1.5, 2, 3, 7, 12, np.inf)),
    ("cosine", {}),
    ("correlation", {}),
    ("canberra", {}),
    ("braycurtis", {}),
    ("hamming", {}),
    ("jaccard", {}),
]
METRICS = [*WEIGHTED, ("seuclidean", {}), ("mahalanobis", {})]
TOLERANCE = {np.float64: 1e-12, np.float32: 2e-5}

ORACLES = {
    "euclidean": lambda x, y: sum((x - y) ** 2) ** 0.5,
    "sqeuclidean": lambda x, y: sum((x - y) ** 2),
    "cityblock": lambda x, y: sum(abs(x - y)),
    "chebyshev": lambda x, y: max(abs(x - y)),
    "hamming": lambda x, y: sum(x != y) / len(x),
    "jaccard": lambda x, y: sum((x != 0) != (y != 0)) / max(1, sum((x != 0) | (y != 0))),
    "canberra": lambda x, y: sum(abs(x - y) / np.maximum(abs(x) + abs(y), 1e-300)),
}


def table(n, d, metric="", dtype=np.float64, seed=0):
    X = blobs(n, d, seed=seed)[0]
    return (np.round(X / 5) if metric in ("hamming", "jaccard") else X).astype(dtype)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(("metric", "keywords"), METRICS)
def test_matches_scipy(metric, keywords, dtype):
    for n, d in [(9, 3), (70, 17), (205, 5)]:
        X = table(n, d, metric, dtype)
        ours = pdist(X, metric, **keywords)
        assert ours.dtype == dtype
        expected = scipy.pdist(X.astype(float), metric, **keywords)
        assert_allclose(ours, expected, rtol=TOLERANCE[dtype], atol=TOLERANCE[dtype] / 10)
        assert_array_equal(cdist(X, X, metric, **keywords), scipy.squareform(ours))


@pytest.mark.parametrize(("metric", "keywords"), WEIGHTED)
def test_weights_match_scipy(metric, keywords):
    XA, XB = np.split(table(90, 6, metric), [23])
    w = np.array([0, 1, 2.5, 0.1, 7, 3])
    expected = scipy.cdist(XA, XB, metric, w=w, **keywords)
    assert_allclose(cdist(XA, XB, metric, w=w, **keywords), expected, rtol=1e-12, atol=1e-14)


def test_given_variances_and_covariance_match_scipy():
    XA, XB = np.split(table(40, 4), [7])
    V, VI = np.array([1, 2, 0.5, 9]), np.linalg.inv(np.cov(table(30, 4, seed=1).T))
    assert_allclose(cdist(XA, XB, "seuclidean", V=V), scipy.cdist(XA, XB, "seuclidean", V=V))
    assert_allclose(cdist(XA, XB, "mahalanobis", VI=VI), scipy.cdist(XA, XB, "mahalanobis", VI=VI))


@given(tied_tables(max_rows=12), st.sampled_from(sorted(ORACLES)))
def test_equals_the_definition_on_ties_and_duplicates(X, metric):
    expected = [[ORACLES[metric](x, y) for y in X] for x in X]
    assert_allclose(cdist(X, X, metric), expected, rtol=1e-15)


@given(st.integers(0, 70), st.integers(0, 150), st.integers(1, 9), st.sampled_from(list(TOLERANCE)))
def test_any_shape(m, n, d, dtype):
    XA, XB = table(m, d, dtype=dtype), table(n, d, dtype=dtype, seed=1)
    assert_allclose(cdist(XA, XB), scipy.cdist(XA, XB), rtol=TOLERANCE[dtype])
    assert_allclose(pdist(XB), scipy.pdist(XB), rtol=TOLERANCE[dtype])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "mahalanobis", "gower"])
def test_same_bits_at_any_thread_count_and_batch(metric):
    X = table(1500, 40)
    whole = cdist(X, X, metric, n_threads=1)
    assert_array_equal(cdist(X, X, metric, n_threads=5), whole)
    assert_array_equal(cdist(X[:3], X, metric), whole[:3])
    assert_array_equal(pdist(X, metric, n_threads=3), scipy.squareform(whole))


def test_exact_far_from_the_origin():
    X = 1e8 + column(0, 1, 3)
    assert_array_equal(pdist(X), [1, 3, 2])
    assert_array_equal(pdist(X, w=[4]), [2, 6, 4])
    for metric in ("seuclidean", "mahalanobis"):
        assert_allclose(pdist(X, metric), pdist(X - 1e8, metric), rtol=1e-14)


@pytest.mark.parametrize(
    ("scale", "dtype"),
    [(1e200, np.float64), (1e-200, np.float64), (1e30, np.float32), (1e-30, np.float32)],
)
def test_powers_neither_overflow_nor_underflow(scale, dtype):
    X = table(70, 3)
    scaled, rtol = (X * scale).astype(dtype), 50 * TOLERANCE[dtype]
    for metric, keywords in [("euclidean", {}), ("nan_euclidean", {}), ("minkowski", {"p": 3.5})]:
        expected = pdist(X, metric, **keywords) * scale
        assert_allclose(pdist(scaled, metric, **keywords), expected, rtol=rtol)
    for metric in ("cosine", "correlation", "seuclidean", "mahalanobis", "canberra", "gower"):
        assert_allclose(pdist(scaled, metric), pdist(X, metric), rtol=rtol, atol=rtol / 100)


def test_huge_and_tiny_rows_together():
    assert_allclose(cdist([[0, 0]], [[3e200, 4e200], [3e-200, 4e-200]]), [[5e200, 5e-200]])
    assert_allclose(pdist([[0, 0], [3, 4]], "minkowski", p=2000), [4])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", lambda x, y: (y - x)[0]])
def test_unsigned_integers_do_not_wrap(metric):
    assert abs(pdist(np.array([[30], [10]], np.uint8), metric)) == [20]


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_cosine_is_zero_for_equal_rows_and_at_most_two(dtype):
    X = np.vstack([[1, 2, 3], [1, 1, 1], table(200, 3)]).astype(dtype)
    assert not cdist(X, X.copy(), "cosine").diagonal().any()
    opposite = cdist(X, -X, "cosine")
    assert 0 <= opposite.min() <= opposite.max() <= 2


def test_rows_without_a_direction_are_named():
    with pytest.raises(ValueError, match="row 1 of X is all zeros"):
        pdist([[1, 2], [0, 0], [2, 1], [0, 0]], "cosine")
    for level in (1, 0.1):
        with pytest.raises(ValueError, match="row 0 of XB is constant"):
            cdist([[1, 2, 4]], [[level] * 3], "correlation")


@pytest.mark.parametrize(
    ("metric", "expected"), [("seuclidean", 5), ("mahalanobis", 5), ("gower", 1)]
)
def test_other_queries_do_not_change_a_distance(metric, expected):
    targets = column(0, 1, 2)
    assert cdist(column(5), targets, metric)[0, 0] == pytest.approx(expected)
    assert cdist(column(5, 100), targets, metric)[0, 0] == pytest.approx(expected)


def test_redundant_columns_change_nothing():
    X = table(8, 2)
    with_sum = np.column_stack([X, X.sum(axis=1), np.full(8, 0.1)])
    assert_allclose(pdist(with_sum, "mahalanobis"), scipy.pdist(X, "mahalanobis"))
    VI = np.linalg.pinv(np.cov(with_sum.T), hermitian=True, rtol=1e-12)
    assert_allclose(pdist(with_sum, "mahalanobis", VI=VI), scipy.pdist(X, "mahalanobis"))
    assert_allclose(
        pdist([[0, 7], [1, 7], [3, 7]], "seuclidean"), pdist(column(0, 1, 3), "seuclidean")
    )


def test_set_metrics_take_counts_as_true_and_empty_sets_as_equal():
    for metric in ("dice", "jaccard", "sokalsneath"):
        assert pdist([[3, 0, 1], [2, 0, 1]], metric) == [0]
        assert pdist([[0, 0], [0, 0]], metric) == [0]
    assert pdist([[0, 0], [0, 0]], "braycurtis") == [0]


def test_other_names_and_functions_go_to_scipy():
    X = abs(table(12, 4))
    assert_allclose(pdist(X, "jensenshannon"), scipy.pdist(X, "jensenshannon"))
    assert_allclose(cdist(X, X[:2], scipy.minkowski, p=3), scipy.cdist(X, X[:2], "minkowski", p=3))
    assert pdist([["ab"], ["abcd"]], lambda a, b: len(b[0]) - len(a[0])) == [2]
    assert pdist(X.astype(np.float32), "yule").dtype == np.float32


@pytest.mark.parametrize("alias", ["Euclidean", "eu", "cb", "cheby", "cos", "co", "se", "mah", "m"])
def test_aliases(alias):
    X = table(9, 3)
    assert_allclose(pdist(X, alias), scipy.pdist(X, alias), atol=1e-14)


def test_nan_euclidean_matches_scikit_learn():
    X = table(60, 4)
    X[np.random.default_rng(0).random(X.shape) < 0.4] = np.nan
    expected = scipy.squareform(nan_euclidean_distances(X), checks=False)
    assert np.isnan(expected).any()
    assert_allclose(pdist(X, "nan_euclidean"), expected, atol=1e-9)


def test_masked_cells_are_gaps():
    X = np.ma.masked_equal([[0, 1], [0, -999]], -999)
    assert pdist(X, "nan_euclidean") == [0]
    with pytest.raises(ValueError, match=r"gap \(NaN\) at row 1, column 1"):
        pdist(X)


def test_any_layout_gives_the_same_result():
    X = table(20, 3)
    for form in layouts(X):
        assert_array_equal(pdist(form), pdist(X))
        assert_array_equal(cdist(form, form), cdist(X, X))
        assert_array_equal(form, X)


def test_out_and_dtype():
    X = table(10, 3, dtype=np.float32)
    out = np.empty(45)
    assert pdist(X, out=out) is out
    assert_allclose(out, scipy.pdist(X), rtol=1e-15)
    assert_array_equal(pdist(X, dtype=np.float64), out)
    assert cdist(X, X.astype(float)).dtype == np.float64
    assert cdist(X.astype(float), X, dtype="float32").dtype == np.float32


SQUARE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: pdist([1, 2, 3]), ValueError, r"X must be 2-D.*one row, or X.reshape"),
        (lambda: pdist([[1, 2], [3]]), ValueError, "differ in length"),
        (lambda: pdist([[1, 2], [3, "x"]]), ValueError, "'x' at row 1, column 1"),
        (lambda: pdist([[1, np.inf], [3, 4]]), ValueError, "infinite value at row 0, column 1"),
        (lambda: pdist([[1, np.nan], [3, 4]], "dice"), ValueError, "row 0, column 1"),
        (lambda: pdist([[1j], [2]]), TypeError, "complex"),
        (lambda: pdist(np.empty((3, 0))), ValueError, "no columns"),
        (lambda: cdist(SQUARE, np.eye(2)), ValueError, "XA has 3 columns and XB has 2"),
        (lambda: pdist(SQUARE, "euclidian"), ValueError, "choose one of euclidean"),
        (lambda: pdist(SQUARE, p=3), TypeError, "takes no argument 'p'"),
        (lambda: pdist(SQUARE, "minkowski", p=0), ValueError, "p is 0"),
        (lambda: pdist(SQUARE, w=[1, -1, 1]), ValueError, "w has -1 at position 1"),
        (lambda: pdist(SQUARE, w=[1, 1]), ValueError, "one value per column"),
        (lambda: pdist(SQUARE, "seuclidean", V=[1, 0, 1]), ValueError, "column 1"),
        (lambda: pdist(SQUARE, "mahalanobis"), ValueError, "from 3 rows"),
        (lambda: pdist(SQUARE, "mahalanobis", VI=-SQUARE), ValueError, "semidefinite"),
        (lambda: pdist(SQUARE, out=np.empty(4)), ValueError, r"shape \(3,\)"),
        (lambda: cdist(SQUARE, SQUARE, out=SQUARE), ValueError, "overlaps"),
        (lambda: pdist(SQUARE, n_threads=0), ValueError, "n_threads"),
        (lambda: pdist(np.zeros((3_000_000, 1))), MemoryError, r"36000\.0 GB.*nearest"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_cancels():
    X = table(1500, 300)
    assert_cancels(lambda progress: pdist(X, "minkowski", p=1.5, n_threads=1, progress=progress))


def test_a_function_is_given_integers_as_integers():
    table = np.arange(9.0).reshape(3, 3)
    assert pdist([[0], [1], [2]], lambda u, v: table[u[0], v[0]]).tolist() == [1, 2, 5]
    assert pdist(np.array([[10], [30]], np.uint8), lambda u, v: abs(u - v).sum()).tolist() == [20]
    hashes = np.array([[2**63], [2**63 + 1]], np.uint64)
    assert pdist(hashes, lambda u, v: (u ^ v).sum()).tolist() == [1]


def test_columns_named_like_methods_of_arrays():
    assert pdist(pd.DataFrame({"filled": [0, 3], "toarray": [0, 4]})).tolist() == [5]


def test_one_column_takes_a_number_for_its_inverse_variance():
    assert pdist(column(0, 3), "mahalanobis", VI=4) == pytest.approx([6])


def test_cancel_while_factoring_a_wide_covariance():
    X, VI = np.eye(2, 2500), np.eye(2500)
    assert_cancels(lambda progress: pdist(X, "mahalanobis", VI=VI, progress=progress))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "canberra", "braycurtis"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_few_queries_get_the_bits_that_many_do(metric, dtype):
    X = blobs(3001, 37)[0].astype(dtype)
    expected = cdist(X[:20], X, metric)
    for count in (1, 3, 4, 15):
        assert_array_equal(cdist(X[:count], X, metric), expected[:count])


def test_costly_bands_are_cut_across():
    X = np.random.default_rng(0).random((300, 2000))
    assert_allclose(pdist(X * 1e200), scipy.pdist(X) * 1e200, rtol=1e-12)
    assert_allclose(cdist(X[:17] * 1e200, X * 1e200), scipy.cdist(X[:17], X) * 1e200, rtol=1e-12)


def test_scipy_computes_a_large_matrix_in_batches(monkeypatch):
    monkeypatch.setattr("veche.distance._foreign._BATCH_CELLS", 500)
    X = np.random.default_rng(0).random((41, 4))
    assert_array_equal(pdist(X, "jensenshannon"), scipy.pdist(X, "jensenshannon"))
    assert_array_equal(cdist(X[:9], X, "jensenshannon"), scipy.cdist(X[:9], X, "jensenshannon"))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "correlation", "hamming"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_one_query_finds_a_bad_value_in_any_part(metric, bad):
    X = table(9001, 7)
    X[8000, 6] = bad
    with pytest.raises(ValueError, match=r"XB has .* at row 8000, column 6"):
        cdist(X[:1], X, metric)
    with pytest.raises(ValueError, match=r"XA has .* at row 8000, column 6"):
        cdist(X, X[:1], metric)


@pytest.mark.parametrize(
    ("dtype", "unit"), [("f8", 1e200), ("f8", 1e-200), ("f4", 1e25), ("f4", 1e-25)]
)
def test_one_query_is_exact_beside_one_extreme_row(dtype, unit):
    X = table(9001, 7).astype(dtype)
    X[8000] = np.array([3, 4, 0, 0, 0, 0, 0]) * unit
    assert_allclose(cdist(np.zeros((1, 7), dtype), X)[0, 8000], 5 * unit, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rows_of_every_short_width_are_packed(dtype):
    for d in range(1, 19):
        X = table(83, d).astype(dtype)
        assert_allclose(cdist(X[:2], X), scipy.cdist(X[:2], X), rtol=1e-5)
        assert_array_equal(cdist(X, X[:1]), cdist(X[:1], X).T)


@pytest.mark.parametrize("metric", [m for m in KERNEL_NAMES if m != "mahalanobis"])
def test_a_few_long_rows_agree_with_many(metric):
    X = table(12, 4099).round(1)
    keywords = {"V": X.var(axis=0) + 1} if metric == "seuclidean" else {"w": abs(X[0])}
    for passed in keywords, {}:
        whole = cdist(X, X, metric, **passed)
        assert_allclose(cdist(X[:3], X, metric, **passed), whole[:3], rtol=1e-12)
    assert_array_equal(pdist(X[:5], metric), scipy.squareform(cdist(X[:5], X[:5], metric)))


def test_unit_rows_along_an_axis_are_exact():
    lengths = np.arange(1.0, 200)[:, None]
    assert_array_equal(cdist(lengths * [1, 0], [[7, 0], [0, 49]], "cosine"), [[0, 1]] * 199)
