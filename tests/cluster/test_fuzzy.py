import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

from support import blobs, column, three_in_a_row
from veche import ConvergenceWarning, DegenerateWarning
from veche.cluster import fuzzy_cmeans, unascertained_means
from veche.validity import matched_accuracy


def naive_fuzzy(X, centers, m, steps):
    for step in range(steps + 1):
        squares = np.nansum((X[:, None] - centers) ** 2, axis=2)
        closeness = squares ** (-1 / (m - 1))
        memberships = closeness / closeness.sum(axis=1, keepdims=True)
        masses = memberships**m
        if step < steps:
            centers = masses.T @ np.nan_to_num(X) / (masses.T @ ~np.isnan(X))
    return centers, memberships, (masses * squares).sum()


@pytest.mark.parametrize("m", [1.2, 2, 3.5])
@pytest.mark.parametrize(("n", "d", "k"), [(9, 1, 2), (333, 7, 5), (700, 18, 9)])
@pytest.mark.parametrize("gaps", [False, True])
def test_steps_match_the_formulas(m, n, d, k, gaps):
    X, _ = blobs(n, d, k)
    init = X[:k] + 0.1
    if gaps:
        X[::3, 1::2] = np.nan
    result = fuzzy_cmeans(X, k, m, init=init, max_iter=2, tol=0)
    centers, memberships, objective = naive_fuzzy(X, init, m, 2)
    assert result.m == m
    assert_allclose(result.centers, centers, rtol=1e-10)
    assert_allclose(result.memberships, memberships, rtol=1e-9)
    assert_allclose(result.objective, objective, rtol=1e-10)


def test_worked_example():
    with pytest.warns(ConvergenceWarning):
        result = fuzzy_cmeans(column(0, 2, 8, 10), 2, init=[[1], [9]], max_iter=1)
    assert_allclose(result.centers.ravel(), [0.994207, 9.005793], atol=1e-6)


def test_iris():
    X, species = load_iris(return_X_y=True)
    result = fuzzy_cmeans(X, 3)
    assert_allclose(result.objective, 60.505711, atol=1e-6)
    assert matched_accuracy(species, result.labels) == pytest.approx(134 / 150)


def test_a_row_on_several_centers_shares_them_equally():
    with pytest.warns(DegenerateWarning, match="only 2 of 3 are distinct"):
        result = fuzzy_cmeans(column(0, 0, 4), 3, init=[[0], [0], [4]])
    assert_allclose(result.memberships, [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]], atol=1e-200)
    assert result.objective == 0


def test_a_fuzzifier_near_one_is_nearly_crisp():
    X, groups = three_in_a_row()
    assert_allclose(fuzzy_cmeans(X, 3, 1.001).memberships, np.eye(3)[groups], atol=1e-12)


@pytest.mark.parametrize("m", [1, 0.5, np.nan, np.inf])
def test_other_fuzzifiers_are_refused(m):
    with pytest.raises(ValueError, match="above 1"):
        fuzzy_cmeans(three_in_a_row()[0], 3, m)


def test_groups_in_many_dimensions_stay_apart():
    rng = np.random.default_rng(0)
    groups = np.arange(300) % 10
    X = 3 * rng.standard_normal((10, 50))[groups] + rng.standard_normal((300, 50))
    assert_array_equal(fuzzy_cmeans(X, 10).labels, groups)


@pytest.mark.parametrize("m", [2, 10])
def test_collapse_is_told_and_its_remedy_works(m):
    X, groups = blobs(300, 50, 5, spread=1)
    with pytest.warns(DegenerateWarning, match="smaller m, such as 1.04"):
        fuzzy_cmeans(X, 5, m)
    assert matched_accuracy(groups, fuzzy_cmeans(X, 5, 1.04).labels) > 0.95


def test_the_default_m_is_lowered_only_if_centers_merge():
    X, groups = blobs(300, 50, 5, spread=1)
    result = fuzzy_cmeans(X, 5)
    assert result.m == 1.04
    assert matched_accuracy(groups, result.labels) > 0.95
    assert_array_equal(result.memberships, fuzzy_cmeans(X, 5, 1.04).memberships)
    assert fuzzy_cmeans(three_in_a_row()[0], 3).m == 2
    with pytest.warns(DegenerateWarning, match="smaller m"):
        assert fuzzy_cmeans(X, 5, init=result.centers).m == 2


def test_momentum_reaches_the_plain_fixed_point_in_fewer_steps():
    X = np.random.default_rng(0).standard_normal((1000, 3))
    quick = fuzzy_cmeans(X, 5, init=X[:5] + 0.1, tol=1e-9)
    assert_allclose(quick.centers, fuzzy_cmeans(X, 5, init=X[:5] + 0.1, tol=0).centers, atol=1e-7)
    plain = fuzzy_cmeans(X, 5, init=X[:5] + 0.1, tol=0, max_iter=2 * quick.n_iter)
    assert abs(plain.centers - quick.centers).max() > 1e-7


def test_a_far_group_does_not_stop_the_others_early():
    X, _ = blobs(200, 2, 2, spread=2)
    together = fuzzy_cmeans(np.vstack([X, X[:5] / 10 + 1e9]), 3)
    assert_allclose(together.centers[:2], fuzzy_cmeans(X, 2).centers, atol=1e-4)


@pytest.mark.parametrize(
    ("mass", "center"), [("own", [0.099144, 0.495722]), ("all", [0.118442, 0.489185])]
)
def test_unascertained_worked_example(mass, center):
    X, init = [[0, 0], [0.2, 1], [0.8, 0], [1, 0.6]], [[0.1, 0.5], [0.9, 0.3]]
    with pytest.warns(ConvergenceWarning):
        result = unascertained_means(X, 2, mass=mass, init=init, max_iter=1)
    assert_allclose(result.centers[0], center, atol=1e-6)


def test_unascertained_iris():
    X, species = load_iris(return_X_y=True)
    result = unascertained_means(X, 3)
    assert matched_accuracy(species, result.labels) == pytest.approx(144 / 150)
    assert (result.n_iter, result.sizes.tolist()) == (14, [50, 54, 46])
    assert_allclose(result.feature_weights, [0.1571, 0.0562, 0.3666, 0.4200], atol=1e-4)
    assert_allclose(result.centers[2], [6.7053, 3.0302, 5.6349, 2.0906], atol=1e-4)
    squares = ((X[:, None] - result.centers) / np.ptp(X, axis=0)) ** 2 @ result.feature_weights
    closeness = 1 / (squares + 1e-8)
    assert_allclose(result.memberships, closeness / closeness.sum(axis=1, keepdims=True))


def test_unascertained_weights_silence_noise():
    X, groups = blobs(2400, 3, spread=20, seed=1)
    noise = np.random.default_rng(0).standard_normal((len(X), 10))
    result = unascertained_means(np.hstack([X, 1000 * noise, np.ones((len(X), 1))]), 3)
    assert_array_equal(result.labels, groups)
    assert result.feature_weights[3:].sum() < 0.01


def test_unascertained_merging_is_told():
    with pytest.warns(DegenerateWarning, match="mass='own'"):
        unascertained_means(blobs(600, 20, 8, spread=2)[0], 8, mass="all", max_iter=3000)


def test_unascertained_means_does_not_pass_off_its_start_as_another():
    with pytest.raises(ValueError, match="None for the densest rows"):
        unascertained_means(three_in_a_row()[0], 3, init="k-means++")
