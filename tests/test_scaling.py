import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from support import blobs, column, tied_tables
from veche import scaling

PEERS = {"standard": StandardScaler, "range": MinMaxScaler, "robust": RobustScaler}


@pytest.mark.parametrize("method", PEERS)
def test_matches_scikit_learn_with_gaps(method):
    X = blobs(5000, 4)[0]
    X[::7, 1] = np.nan
    expected = PEERS[method]().fit_transform(X)
    assert_allclose(scaling.fit(X, method).transform(X), expected, atol=1e-13)


@given(tied_tables(), st.sampled_from(list(PEERS)))
def test_inverse_undoes_transform(X, method):
    scaler = scaling.fit(X, method)
    assert_allclose(scaler.inverse(scaler.transform(X)), X, atol=1e-14)


@pytest.mark.parametrize("method", PEERS)
def test_constant_column_maps_to_exactly_zero(method):
    X = np.full((7, 1), 0.1)
    assert not scaling.fit(X, method).transform(X).any()


@pytest.mark.parametrize("method", PEERS)
@pytest.mark.parametrize(("shift", "factor"), [(2.0**40, 1), (0, 1e200), (0, 1e-200)])
def test_units_do_not_matter(method, shift, factor):
    X = column(0, 1, 2, 5)
    moved = X * factor + shift
    expected = scaling.fit(X, method).transform(X)
    assert_allclose(scaling.fit(moved, method).transform(moved), expected, atol=1e-14)


def test_same_bits_at_any_thread_count():
    X = blobs(100_000, 3)[0]
    assert_array_equal(scaling.fit(X, n_threads=1)[1:3], scaling.fit(X, n_threads=3)[1:3])


def test_reference_scaling_and_float32():
    X = np.array([[2, 30]], np.float32)
    scaled = scaling.fit(X, "reference", [4, -10]).transform(X)
    assert scaled.dtype == np.float32
    assert scaled.tolist() == [[0.5, -3]]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: scaling.fit([[1, 2]], "reference", [1, 0]), "column 1"),
        (lambda: scaling.fit([[1, 2]], "reference"), "go together"),
        (lambda: scaling.fit([[1, 2]], "minmax"), "choose one of"),
        (lambda: scaling.fit([[1, np.nan]]), "only gaps in column 1"),
        (lambda: scaling.fit(np.empty((0, 2))), "no rows"),
        (lambda: scaling.fit([[1, 2]]).transform([[1]]), "fitted on 2"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "shape", [*((n, 2) for n in range(2, 10)), (20_011, 1), (9001, 3), (700, 13), (130, 131)]
)
def test_constants_of_any_shape(shape, dtype):
    X = np.random.default_rng(0).normal(5, 2, shape).astype(dtype)
    X[2::7, 0] = np.nan
    X[0, -1] = 1e9  # the first row is where the sums start from
    wide = X.astype(np.float64)
    low, median, high = np.nanpercentile(wide, [25, 50, 75], axis=0)
    least = np.nanmin(wide, axis=0)
    expected = {
        "standard": (np.nanmean(wide, axis=0), np.nanstd(wide, axis=0)),
        "range": (least, np.nanmax(wide, axis=0) - least),
        "robust": (median, high - low),
    }
    for method, (offset, scale) in expected.items():
        scaler = scaling.fit(X, method)
        assert_allclose([scaler.offset, scaler.scale], [offset, scale], rtol=1e-11)
        assert_allclose(scaler.transform(X), (wide - offset) / scale, rtol=1e-6, atol=1e-9)


def test_quartiles_of_columns_too_long_for_a_task():
    n = 2**22 + 1
    X = np.stack([np.arange(n)[::-1], np.arange(n) * 7 % n], axis=1).astype(np.float32)
    X[:4, 0] = np.nan
    scaler = scaling.fit(X, "robust")
    assert_array_equal([scaler.offset, scaler.scale], [[2**21 - 2, 2**21]] * 2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("d", [1, 2, 3, 8])
def test_tall_tables_stored_by_columns(d, dtype):
    X = np.asfortranarray(np.random.default_rng(0).random((8003, d), dtype))
    unchanged = scaling.fit([[0] * d, [1] * d], "range")
    for table in X, X[2:, ::-1], np.broadcast_to(X[:, :1], X.shape):
        assert_array_equal(unchanged.transform(table), table, strict=True)
