import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from support import assert_cancels, by_first_appearance, tied_tables
from veche import DegenerateWarning, VecheWarning
from veche.committee import mixture_1d

FITS = [("gaussian", "em"), ("gaussian", "genetic"), ("uniform", "auto"), ("uniform", "genetic")]


def two_gaussians(n=3000):
    rng = np.random.default_rng(0)
    return np.concatenate([rng.normal(0, 1, 7 * n // 10), rng.normal(4, 0.5, 3 * n // 10)])


def uniforms(*parts, seed=0):
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.uniform(*part) for part in parts])


def in_order(result):
    order = result.parameters[:, 0].argsort()
    return np.column_stack([result.parameters, result.weights])[order]


def laplace(x, center, width):
    return np.exp(-abs(x - center) / width) / (2 * width)


def test_em_matches_scikit_learn():
    x = two_gaussians()
    ours = mixture_1d(x, 2)
    theirs = GaussianMixture(2, tol=1e-8, means_init=ours.centers).fit(x[:, None])
    assert_allclose(ours.objective, -len(x) * theirs.score(x[:, None]), rtol=1e-6)
    assert_allclose(ours.memberships, theirs.predict_proba(x[:, None]), atol=2e-3)
    assert ours.identified is None


@pytest.mark.parametrize("outlier", [[], [1e6]])
def test_the_genetic_fit_recovers_gaussians(outlier):
    for seed in range(5):
        x = np.append(two_gaussians(), outlier)
        result = mixture_1d(x, 2, method="genetic", random_state=seed)
        assert_allclose(in_order(result), [[0, 1, 0.7], [4, 0.5, 0.3]], atol=0.1)


def test_posteriors_follow_bayes_and_a_gap_gets_the_weights():
    x = two_gaussians()
    x[3] = np.nan
    result = mixture_1d(x, 2, method="genetic")
    joint = result.weights * norm.pdf(x[:, None], *result.parameters.T)
    assert_allclose(result.objective, -np.nansum(np.log(joint.sum(axis=1))))
    joint[3] = result.weights
    assert_allclose(result.memberships, joint / joint.sum(axis=1, keepdims=True))
    assert result.labels[3] == -1


def test_a_prior_evens_out_only_what_the_data_leave_open():
    one_group = np.random.default_rng(0).standard_normal(200)
    assert mixture_1d(one_group, 3, method="genetic", prior=15).weights.min() > 0.25
    assert_allclose(
        mixture_1d(two_gaussians(), 2, method="genetic", prior=15).weights[0], 0.7, 0.05
    )


def test_any_density_can_be_fitted():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.laplace(10, 1, 3000), rng.laplace(20, 2, 1000)])
    result = mixture_1d(x, 2, laplace, bounds=[(0, 30), (0.1, 5)])
    assert_allclose(in_order(result), [[10, 1, 0.75], [20, 2, 0.25]], rtol=0.15)
    assert pickle.loads(pickle.dumps(result)).predict([9, 21, 1e9]).tolist() == [0, 1, -1]


def test_a_faulty_density_is_reported():
    with pytest.raises(ZeroDivisionError):
        mixture_1d([1, 2, 3], 2, lambda x, a: 1 // 0, bounds=[(0, 1)])
    with pytest.raises(ValueError, match="the density is -"):
        mixture_1d([1, 2, 3], 2, lambda x, a: -x, bounds=[(0, 1)])


@pytest.mark.parametrize(
    "parts",
    [
        [(0, 2, 3000), (1, 5, 2000)],
        [(0, 10, 3000), (4, 5, 2000)],
        [(0, 1, 200), (2, 3, 200)],
        [(0, 3, 6000), (1, 4, 2000), (6, 7, 1000)],
    ],
)
def test_uniform_components_are_identified(parts):
    expected = np.array(parts) / [1, 1, sum(part[2] for part in parts)]
    for seed in range(5):
        result = mixture_1d(uniforms(*parts, seed=seed), len(parts), "uniform")
        assert result.identified
        assert_allclose(in_order(result), expected, atol=0.1)


@pytest.mark.parametrize(
    "parts",
    [
        [(0, 1, 2000), (1, 2, 2000)],  # flat, so it can be split anywhere
        [(0, 2, 2000), (1, 3, 2000)],  # also 3/4 on (0, 3) and 1/4 on (1, 2)
        [(0, 1, 3000), (1, 2, 1000)],  # also 1/2 on (0, 2) and 1/2 on (0, 1)
    ],
)
def test_an_ambiguous_uniform_mixture_is_reported(parts):
    for seed in range(5):
        with pytest.warns(DegenerateWarning, match="cannot be identified"):
            result = mixture_1d(uniforms(*parts, seed=seed), 2, "uniform")
        assert result.identified is False
        assert np.isfinite(result.objective)


def test_a_value_outside_all_intervals_joins_the_nearest():
    result = mixture_1d(uniforms((0, 10, 500), (13, 14, 500)), 2, "uniform")
    assert result.predict([-5, 11, 12, 99]).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(("density", "method"), FITS)
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e300, 0), (1, 1.7e9)])
def test_units_change_nothing(density, method, scale, shift):
    x = uniforms((0, 1, 200), (3, 4, 100)) * scale + shift
    assert_array_equal(mixture_1d(x, 2, density, method=method).labels, np.arange(300) >= 200)


@pytest.mark.parametrize(("density", "method"), FITS)
@given(tied_tables(max_cols=1), st.integers(1, 4))
def test_small_tied_samples_give_a_consistent_result(density, method, x, k):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", VecheWarning)
        result = mixture_1d(x, min(k, len(x)), density, method=method)
    assert result.n_clusters == min(k, len(np.unique(x)))
    assert np.isfinite(result.objective)
    assert_array_equal(result.labels, by_first_appearance(result.labels))
    assert_array_equal(result.predict(x), result.labels)
    assert_allclose(result.memberships.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([np.nan, np.nan], {}, "only gaps"),
        ([1, np.inf], {}, "row 1"),
        ([1], {}, "n_components is 2"),
        ([[1, 2], [3, 4]], {}, "one variable"),
        ([1, 2], {"density": "uniform", "method": "em"}, "only Gaussian"),
        ([1, 2], {"method": "polynomial"}, "only uniform"),
        ([1, 2], {"prior": -1}, "prior is -1"),
        ([1, 2], {"density": laplace}, "pass bounds"),
        ([1, 2], {"density": laplace, "bounds": [(0, 1), (2, 1)]}, r"bounds\[1\]"),
    ],
)
def test_bad_input_is_refused(x, options, message):
    with pytest.raises(ValueError, match=message):
        mixture_1d(x, 2, **options)


def test_cancel():
    x = two_gaussians()
    assert_cancels(
        lambda report: mixture_1d(x, 2, method="genetic", max_iter=10**9, progress=report)
    )


def test_a_value_too_far_for_any_density_joins_the_widest_gaussian():
    rng = np.random.default_rng(0)
    result = mixture_1d(np.r_[rng.normal(0, 1, 200), rng.normal(50, 3, 200)], 2)
    assert result.predict([-1e100, 1e100, -1e200, 1e200, np.nan]).tolist() == [1, 1, 1, 1, -1]
    assert mixture_1d([0, 0, 1, 1], 2).predict([-1e200, 1e200]).tolist() == [0, 1]


def test_genetic_fit_of_few_values_is_nearly_as_likely_as_that_of_em():
    shortfalls = []
    for seed in range(20):
        x = np.random.default_rng(seed).normal(8 * (np.arange(23) % 2))
        shortfalls.append(mixture_1d(x, 2, method="genetic").objective - mixture_1d(x, 2).objective)
    assert np.median(shortfalls) < 0.15 * len(x)
