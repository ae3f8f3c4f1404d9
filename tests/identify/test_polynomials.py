import json
import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import assert_cancels
from veche.identify._polynomials import Polynomials, fit_polynomials


def up_to(degree, n_inputs):
    powers = product(range(degree + 1), repeat=n_inputs)
    return np.array(sorted((term for term in powers if sum(term) <= degree), key=sum))


def design(X, exponents):
    return (X[:, None, :] ** np.asarray(exponents)).prod(axis=2)


def draw(shape, is_complex=False, seed=0):
    re, im = np.random.default_rng(seed).uniform(-1, 4, (2, *shape))
    return re + 1j * im if is_complex else re


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("exponents", [up_to(3, 2), [[1, 0], [0, 2]], [[0, 0], [1, 0], [0, 2]]])
def test_each_cluster_gets_its_least_squares_fit(exponents, is_complex):
    X, Y = draw((1000, 2), is_complex), draw((1000, 3), is_complex, 1)
    labels, weights = np.arange(1000) % 4 - 1, np.arange(1000) % 5
    model = fit_polynomials(X, Y, exponents, labels, 3, sample_weight=weights)
    predicted = model.predict(X, labels)
    assert np.isnan(predicted[labels < 0]).all()
    for c in range(3):
        own = labels == c
        A, roots = design(X[own], exponents), np.sqrt(weights[own, None])
        coef, residual, rank, _ = np.linalg.lstsq(roots * A, roots * Y[own], rcond=None)
        assert_allclose(model.raw_coef()[c], coef, atol=1e-11)
        assert_allclose(predicted[own], A @ coef, atol=1e-11)
        assert_allclose(model.residual[c], residual)
        seen = X[own & (weights > 0)].real
        assert (model.rank[c], model.n_rows[c]) == (rank, len(seen))
        assert_array_equal(model.bounds[c].real, [seen.min(axis=0), seen.max(axis=0)])


@pytest.mark.parametrize("is_complex", [False, True])
def test_jacobian_is_the_slope(is_complex):
    X, labels = draw((90, 3), is_complex), np.arange(90) % 2
    model = fit_polynomials(X, draw((90, 2), seed=1), up_to(3, 3)[:-4], labels, 2)
    for i, step in enumerate(1e-5 * np.eye(3)):
        slope = (model.predict(X + step, labels) - model.predict(X - step, labels)) / 2e-5
        assert_allclose(model.jacobian(X, labels)[:, :, i], slope, atol=1e-7)
    assert not fit_polynomials(X, X, [[0, 0, 0]]).jacobian(X).any()


@pytest.mark.parametrize("is_complex", [False, True])
def test_dependent_inputs_give_the_pseudoinverse_coefficients(is_complex):
    x, Y, exponents = draw((60,), is_complex), draw((60, 2), seed=1), up_to(2, 3)
    X = np.c_[x, 2 * x + 1, np.full(60, 5)]
    model = fit_polynomials(X, Y, exponents)
    assert (model.rank[0], model.condition[0]) == (3, np.inf)
    assert_allclose(
        model.raw_coef()[0], np.linalg.pinv(design(X, exponents), 1e-12) @ Y, atol=1e-12
    )
    new = draw((5, 3), is_complex, 2)
    assert_allclose(design(new, exponents) @ model.raw_coef(False)[0], model.predict(new))


def test_a_cluster_with_too_few_rows_takes_the_global_model():
    X, Y, labels = draw((40, 2)), draw((40, 1), seed=1), np.r_[0, 0, [1] * 37, 3]
    model, whole = fit_polynomials(X, Y, up_to(1, 2), labels, 4), fit_polynomials(X, Y, up_to(1, 2))
    assert model.is_global.tolist() == [True, False, True, True]
    assert model.n_rows.tolist() == [2, 37, 0, 1]
    for c in 0, 2, 3:
        assert_array_equal(model.predict(X, np.full(40, c)), whole.predict(X))
        assert_allclose(model.residual[c], ((whole.predict(X) - Y)[labels == c] ** 2).sum())


@pytest.mark.parametrize("is_complex", [False, True])
def test_the_ridge_spares_the_constant(is_complex):
    X, Y = draw((50, 2), is_complex), 100 + draw((50, 1), is_complex, 1)
    model = fit_polynomials(X, Y, up_to(2, 2), ridge=3)
    A = design((X - model.shift) / model.scale, model.exponents)
    expected = np.linalg.solve(A.conj().T @ A + np.diag([0, 3, 3, 3, 3, 3]), A.conj().T @ Y)
    assert_allclose(model.coef[0], expected)


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1), (0, 1e160), (0, 1e-160)])
def test_far_offsets_and_extreme_units(offset, unit):
    steps = np.arange(20.0)[:, None]
    X, Y = offset + unit * steps, 1 + 2 * steps - steps**3
    assert_allclose(fit_polynomials(X, Y, up_to(3, 1)).predict(X), Y, atol=1e-10)


def test_a_row_without_weight_has_no_say():
    X, Y = np.c_[[0, 1, 2, 1e200]], np.c_[[0, 1, 4, 7]]
    model = fit_polynomials(X, Y, up_to(2, 1), sample_weight=[1, 1, 1, 0])
    assert_allclose(model.raw_coef().ravel(), [0, 0, 1], atol=1e-14)


@pytest.mark.parametrize(
    ("name", "digits"),
    {
        **{"norris": 11.8, "pontius": 10.4, "longley": 11.3, "noint1": 14, "noint2": 14},
        **{"wampler1": 7.5, "wampler2": 11.2, "wampler3": 7.5, "wampler4": 7.3, "wampler5": 6.1},
        "filip": 12.6,
    }.items(),
)
def test_nist(public_data, name, digits):
    folder = public_data / "ident"
    certified = json.loads((folder / "nist_certified.json").read_text())[f"nist_{name}"]["coef"]
    table = np.loadtxt(folder / f"nist_{name}.csv", delimiter=",", skiprows=1)
    exponents = up_to(len(certified) - 1, 1) if len(certified) > 1 else [[1]]
    if name == "longley":
        exponents = np.eye(7, 6, -1, dtype=int)
    model = fit_polynomials(table[:, :-1], table[:, -1:], exponents)
    assert_allclose(model.raw_coef().ravel(), certified, rtol=10**-digits)


def test_threads_and_storage_change_no_bit():
    X, Y, labels = draw((60_000, 3)), draw((60_000, 1), seed=1), np.arange(60_000) % 2
    one, three = (fit_polynomials(X, Y, up_to(3, 3), labels, 2, n_threads=n) for n in (1, 3))
    assert pickle.dumps(one) == pickle.dumps(three)
    stored = Polynomials(**three.arrays())
    assert_array_equal(stored.predict(X, labels, 3), one.predict(X, labels, 1))
    assert_array_equal(stored.predict(X[-1:], labels[-1:]), one.predict(X, labels)[-1:])


def test_cancel():
    X = draw((200_000, 4))
    assert_cancels(lambda progress: fit_polynomials(X, X, up_to(8, 4), progress=progress))


def test_bad_input():
    X = draw((9, 2))
    for arguments, message in [
        ((X * np.nan, X, [[1, 0]]), "X has a gap"),
        ((X, X[1:], [[1, 0]]), "y has 8"),
        ((X, X, [[1, -1]]), "the power -1"),
        ((X, X, [[1]]), "exponents must have the shape"),
        ((X, X, [[1, 0]], np.arange(9), 3), "labels has 3 at row 3"),
        ((X, X, [[1, 0]], None, 2), "labels are needed"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit_polynomials(*arguments)
    model = fit_polynomials(X, X, [[1, 0]])
    with pytest.raises(ValueError, match="X has 1 columns"):
        model.predict(X[:, :1])
    with pytest.raises(TypeError, match="X is complex"):
        model.predict(X * 1j)
