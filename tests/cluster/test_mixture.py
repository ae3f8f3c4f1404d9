import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import entr, logsumexp
from scipy.stats import norm
from sklearn.datasets import load_iris
from sklearn.mixture import GaussianMixture

from support import blobs, three_in_a_row
from veche import DegenerateWarning
from veche.cluster import Partition, gaussian_mixture

TYPES = ["full", "tied", "diag", "spherical"]


def precisions(kind, covariances):
    return np.linalg.inv(covariances) if kind in ("full", "tied") else 1 / covariances


@pytest.mark.filterwarnings("ignore:Best performing initialization did not converge")
@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("n", "d", "k", "spread"), [(61, 1, 2, 2), (700, 6, 5, 2), (900, 19, 3, 0.4), (999, 13, 6, 2)]
)
def test_steps_match_scikit_learn(kind, n, d, k, spread):
    X, groups = blobs(n, d, k, spread)
    X *= np.linspace(1, 3, d)
    groups[:20] = 0
    options = {"init": Partition("given", groups, k), "reg_covar": 1e-3, "tol": 0}
    before, ours = (gaussian_mixture(X, k, kind, max_iter=t, **options) for t in (1, 3))
    theirs = GaussianMixture(
        k,
        covariance_type=kind,
        reg_covar=1e-3,
        max_iter=2,
        tol=0,
        init_params="random",
        weights_init=before.weights,
        means_init=before.centers,
        precisions_init=precisions(kind, before.covariances),
    ).fit(X)
    assert_allclose(ours.weights, theirs.weights_)
    assert_allclose(ours.centers, theirs.means_)
    assert_allclose(ours.covariances, theirs.covariances_, atol=1e-10)
    assert_allclose(ours.memberships, theirs.predict_proba(X), atol=1e-10)
    assert_allclose(ours.log_density(X + 1), theirs.score_samples(X + 1))
    assert_allclose(ours.objective, -n * theirs.score(X))
    assert_allclose(ours.bic, theirs.bic(X))
    assert_allclose(ours.icl, ours.bic + 2 * entr(ours.memberships).sum())


@pytest.mark.filterwarnings("ignore::veche.ConvergenceWarning")
@pytest.mark.parametrize("kind", TYPES)
def test_given_parameters_resume_a_fit(kind):
    X = blobs(400, 3, 3, 1)[0] * [1, 30, 0.1] + 50
    begun, whole = (gaussian_mixture(X, 3, kind, init=X[:3], max_iter=t, tol=0) for t in (2, 5))
    start = {"init": begun.centers, "init_weights": 7 * begun.weights, "tol": 0}
    for steps, expected in ((0, begun), (3, whole)):
        resumed = gaussian_mixture(
            X, 3, kind, init_covariances=begun.covariances, max_iter=steps, **start
        )
        assert_allclose(resumed.covariances, expected.covariances)
        assert_allclose(resumed.log_density(X), expected.log_density(X))
    for bad in (-begun.covariances, np.nan * begun.covariances, [1]):
        with pytest.raises(ValueError, match="init_covariances must"):
            gaussian_mixture(X, 3, kind, init_covariances=bad)
    with pytest.raises(ValueError, match="init_weights has -1"):
        gaussian_mixture(X, 3, kind, init_weights=[1, 1, -1])


@pytest.mark.parametrize("kind", TYPES)
def test_iris_is_as_likely_as_in_scikit_learn(kind):
    X = load_iris().data
    theirs = GaussianMixture(3, covariance_type=kind, random_state=0).fit(X)
    for seed in range(10):
        assert gaussian_mixture(X, 3, kind, random_state=seed).bic <= theirs.bic(X)


def test_gaps_are_left_out_of_the_likelihood():
    X, _ = blobs(500, 5, spread=2)
    X[::2, 0] = X[::3, 4] = np.nan
    result = gaussian_mixture(X, 3, "diag", reg_covar=0, tol=1e-13)
    terms = norm.logpdf(X[:, None], result.centers, np.sqrt(result.covariances))
    scores = np.nansum(terms, axis=2) + np.log(result.weights)
    assert_allclose(result.log_density(X), logsumexp(scores, axis=1))
    assert_allclose(result.objective, -logsumexp(scores, axis=1).sum())
    masses = result.memberships[:, :, None] * ~np.isnan(X[:, None])
    variances = np.nansum(masses * (X[:, None] - result.centers) ** 2, axis=0) / masses.sum(axis=0)
    assert_allclose(result.covariances, variances, rtol=1e-5)


@pytest.mark.parametrize("kind", TYPES[:3])
@pytest.mark.parametrize("units", [1e-4, [1, 1000], [1e-9, 1e9], [1e-200, 1e50]])
def test_units_change_neither_the_partition_nor_the_best_k(kind, units):
    X, groups = three_in_a_row()
    assert_array_equal(gaussian_mixture(X * units, 3, kind).labels, groups)
    assert np.argmin([gaussian_mixture(X * units, k, kind).bic for k in (1, 2, 3, 4)]) == 2


@pytest.mark.parametrize(("dtype", "shift"), [(np.float32, 2e4), (np.float64, 1.7e9)])
def test_an_offset_costs_no_variance(dtype, shift):
    X, _ = three_in_a_row()
    shifted = gaussian_mixture((X + shift).astype(dtype), 3, "diag")
    assert_allclose(shifted.covariances, gaussian_mixture(X, 3, "diag").covariances, rtol=1e-2)


@pytest.mark.parametrize("kind", TYPES)
def test_the_space_between_groups_does_not_inflate_them(kind):
    X, groups = three_in_a_row()
    far = gaussian_mixture(X + 1e7 * groups[:, None], 3, kind)
    assert not far.redundant.any()
    assert_allclose(far.covariances, gaussian_mixture(X, 3, kind).covariances, atol=1e-3)


@pytest.mark.parametrize("kind", TYPES[:2])
@pytest.mark.parametrize("reg_covar", [None, 0])
def test_a_collinear_column_is_named(kind, reg_covar):
    X, groups = three_in_a_row()
    frame = pd.DataFrame({"x": X[:, 0], "twice": 2 * X[:, 0], "y": X[:, 1]}) * 1e6
    with pytest.warns(DegenerateWarning, match="column twice of X is redundant"):
        result = gaussian_mixture(frame, 3, kind, reg_covar=reg_covar)
    assert_array_equal(result.labels, groups)
    assert result.redundant.tolist() == [False, True, False]


@pytest.mark.parametrize("kind", TYPES)
def test_a_constant_column_collapses_nothing(kind):
    X, groups = three_in_a_row()
    result = gaussian_mixture(np.insert(X, 1, 0.1, axis=1), 3, kind)
    assert_array_equal(result.labels, groups)
    assert result.redundant.tolist() == [False, True, False]


@pytest.mark.parametrize("kind", TYPES)
def test_components_on_tied_values_are_flagged(kind):
    ratings = np.random.default_rng(0).integers(1, 6, (200, 1))
    assert not gaussian_mixture(ratings, 1, kind).collapsed.any()
    with pytest.warns(DegenerateWarning, match="collapsed in component 0, 1"):
        assert gaussian_mixture(ratings, 5, kind).collapsed.all()


def test_only_the_flat_component_is_flagged():
    X, groups = three_in_a_row()
    X[groups == 1, 1] = X[groups == 1, 0] - 10
    with pytest.warns(DegenerateWarning, match="component 1:"):
        assert gaussian_mixture(X, 3).collapsed.tolist() == [False, True, False]


def test_a_start_that_no_row_is_near_is_flagged():
    with pytest.warns(DegenerateWarning, match="component 1 with no rows"):
        result = gaussian_mixture(three_in_a_row()[0], 2, init=[[0, 0], [1e6, 0]])
    assert result.weights.tolist() == [1, 0]
    assert_array_equal(result.memberships[:, 1], 0)


def test_a_partition_with_unassigned_rows_can_start_a_fit():
    X, groups = three_in_a_row()
    start = Partition("given", np.where(np.arange(150) % 2, 2 - groups, -1), 3)
    assert_array_equal(gaussian_mixture(X + 1e9, 3, init=start).labels, 2 - groups)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance_type": "round"}, "choose one of full"),
        ({"reg_covar": -1}, "reg_covar is -1"),
        ({"reg_covar": [1, 2, 3]}, "one value per column"),
        ({"init": Partition("given", np.zeros(150, int), 1)}, "150 rows into 3 clusters"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gaussian_mixture(three_in_a_row()[0], 3, **options)


@pytest.mark.parametrize("kind", TYPES)
def test_a_fill_value_takes_one_component_and_spares_the_rest(kind):
    X, groups = three_in_a_row()
    X[-1], groups[-1] = 1e37, 3
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DegenerateWarning)  # unless tied, it is flat
        assert_array_equal(gaussian_mixture(X, 4, kind).labels, groups)


def test_a_column_too_narrow_to_divide_by_is_refused():
    with pytest.raises(ValueError, match="column 0 of X varies by less"):
        gaussian_mixture(three_in_a_row()[0] * 1e-310, 3)


def test_wide_covariances_are_factored_rightly():
    X = np.random.default_rng(0).normal(size=(40, 640))
    X[20:] += 10
    with pytest.warns(DegenerateWarning):
        result = gaussian_mixture(X, 2, reg_covar=0.5, init=X[[0, 20]])
    expected = 40 * np.log(2)
    for half in (X[:20], X[20:]):
        variances = np.linalg.eigvalsh(np.cov(half.T, bias=True)) + 0.5
        expected += 10 * np.sum(np.log(2 * np.pi * variances) + 1 - 0.5 / variances)
    assert_allclose(result.objective, expected)


@pytest.mark.filterwarnings("ignore::veche.DegenerateWarning")
@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("units", [1e-200, 1e-150])
def test_a_floor_that_dwarfs_the_data_is_the_variance(kind, units):
    result = gaussian_mixture(three_in_a_row()[0] * units, 2, kind, reg_covar=1e-6)
    assert_allclose(result.objective, 150 * np.log(2 * np.pi * 1e-6))
    assert_allclose(result.covariances.max(), 1e-6)


@pytest.mark.parametrize("apart", [0, 10, 100, 1e3, 1e6])
def test_tied_steps_lose_no_digits_to_the_space_between_groups(apart):
    X, groups = blobs(400, 8, 4, spread=1)
    X += apart * (groups[:, None] // 2)
    weights = np.arange(400) % 3
    options = {"init": Partition("given", groups, 4), "sample_weight": weights, "reg_covar": 0}
    before, after = (gaussian_mixture(X, 4, "tied", max_iter=t, tol=0, **options) for t in (1, 2))
    masses = before.memberships.T * weights
    means = masses @ X / masses.sum(axis=1, keepdims=True)
    offsets = X - means[:, None]
    pooled = np.einsum("cn,cni,cnj->ij", masses, offsets, offsets) / weights.sum()
    assert_allclose(after.centers, means, atol=1e-9)
    assert_allclose(after.covariances, pooled, atol=1e-9)


def test_rounding_in_a_singular_covariance_does_not_keep_a_fit_going():
    for seed in range(20):
        X = blobs(200, 2, spread=3, seed=seed)[0]
        with pytest.warns(DegenerateWarning, match="redundant"):
            assert gaussian_mixture(np.c_[X, X @ [0.3, 0.7]], 3, reg_covar=0).converged


def test_restarts_do_not_favor_a_collapse():
    X = load_iris().data
    for seed in range(10):
        assert not gaussian_mixture(X, 7, n_init=8, random_state=seed).collapsed.any()
