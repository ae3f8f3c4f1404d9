from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal

from support import assert_cancels, blobs, column, tied_tables
from veche.recognize import etalons, splitting_etalons


def naive(X, y, query):
    """The class of one row, and whether every level had a sphere for it."""

    def distances(rows, point):
        return np.sqrt(((rows - point) ** 2).sum(axis=-1))

    while True:
        classes = np.unique(y)
        centers = np.array([X[y == c].mean(axis=0) for c in classes])
        table = distances(X[:, None], centers)
        radii = np.array([table[y == c, s].max() for s, c in enumerate(classes)])
        held, holders = table <= radii, distances(query, centers) <= radii
        if len(classes) > 1 and held.all():
            a = X[distances(X, X.mean(axis=0)).argmax()]
            b = X[distances(X, a).argmax()]
            side = distances(query, a) > distances(query, b)
            same = (distances(X, a) > distances(X, b)) == side
        else:
            if not holders.any():
                return classes[distances(query, centers).argmin()], False
            same = (held == holders).all(axis=1)
            if not same.any():
                return classes[np.where(holders, radii, np.inf).argmin()], True
            if len(set(y[same])) == 1:
                return y[same][0], True
        X, y = X[same], y[same]


@pytest.mark.parametrize(("d", "k"), [(2, 2), (3, 4), (9, 3), (2, 70)])
def test_equals_the_definition(d, k):
    X, y = blobs(450, d, k, spread=1 if k < 70 else 9)
    model = splitting_etalons(X[:350], y[:350])
    labels, held = zip(*(naive(X[:350], y[:350], row) for row in X[350:]), strict=True)
    assert_array_equal(model.predict(X[350:]), labels)
    model.reject = True
    assert_array_equal(model.predict(X[350:]), np.where(held, labels, None))


def test_worked_example():
    X, y, queries = column(0, 1, 2, 7, 5, 6, 10, 11), list("AAAABBBB"), column(3, 5.5, 6.8, 9, 20)
    model = splitting_etalons(X, y)
    assert (model.n_levels, model.n_spheres, "".join(model.predict(queries))) == (2, 4, "ABABB")
    refusing = splitting_etalons(X, y, reject=True)
    assert refusing.predict(queries).tolist() == ["A", "B", None, "B", None]


def test_xor_ends_and_still_refuses():
    X = [[0, 0], [1, 1], [0, 1], [1, 0]]
    model = splitting_etalons(X, [0, 0, 1, 1], reject=True)
    assert model.predict([*X, [9, 9]]).tolist() == [0, 0, 1, 1, None]


@given(tied_tables(max_rows=60, max_cols=3))
def test_only_coincident_rows_are_missed(X):
    y = np.random.default_rng(len(X)).integers(3, size=len(X))
    groups = [Counter(y[(row == X).all(axis=1)]) for row in np.unique(X, axis=0)]
    unavoidable = sum(group.total() - max(group.values()) for group in groups)
    model = splitting_etalons(X * 0.1, y, reject=True)
    assert np.sum(model.predict(X * 0.1) != y) == model.n_errors == unavoidable


@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9), (1, None)])
def test_training_rows_are_recognized_at_any_magnitude(factor, offset):
    X, y = blobs(300, 3, spread=1)
    X = X.astype(np.float32) if offset is None else X * factor + offset
    assert_array_equal(splitting_etalons(X, y, reject=True).predict(X), y)


def test_limits():
    X, y = blobs(600, 4, spread=2)
    assert_array_equal(splitting_etalons(X, y, max_levels=1).predict(X), etalons(X, y).predict(X))
    model = splitting_etalons(X, y, accuracy=0.97)
    assert 0 < np.sum(model.predict(X) != y) == model.n_errors <= 18
    assert splitting_etalons(X, y, max_levels=model.n_levels - 1).n_errors > 18
    with pytest.raises(ValueError, match="accuracy is 97"):
        splitting_etalons(X, y, accuracy=97)


@pytest.mark.parametrize("kind", ["standard_normal", "standard_cauchy"])
def test_noise_does_not_make_the_tree_deep(kind):
    rng = np.random.default_rng(0)
    X, y = getattr(rng, kind)((20_000, 8)), rng.integers(2, size=20_000)
    one, many = (splitting_etalons(X, y, n_threads=n) for n in (1, 3))
    assert one.n_levels < 500
    assert_array_equal(one.predict(X), y)
    assert_array_equal(one.predict(X[:999] + 0.1), many.predict(X[:999] + 0.1))


def test_cancel():
    X, y = blobs(300_000, 16, spread=0)
    assert_cancels(lambda progress: splitting_etalons(X, y, progress=progress))
