"""What fuzzy c-means, unascertained means and mixtures promise alike."""

import multiprocessing
import pickle
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from support import (
    assert_cancels,
    blobs,
    by_first_appearance,
    column,
    layouts,
    three_in_a_row,
    tied_tables,
)
from veche import ConvergenceWarning, DegenerateWarning, VecheWarning
from veche.cluster import fuzzy_cmeans, gaussian_mixture, unascertained_means

FITS = {
    "fuzzy": fuzzy_cmeans,
    "fuzzy-1.5": partial(fuzzy_cmeans, m=1.5),
    "unascertained": unascertained_means,
    **{
        kind: partial(gaussian_mixture, covariance_type=kind)
        for kind in ("full", "tied", "diag", "spherical")
    },
}
TAKE_GAPS = ["fuzzy", "fuzzy-1.5", "diag", "spherical"]


@pytest.fixture(params=FITS)
def fit(request):
    return FITS[request.param]


def quietly(fit, *args, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", VecheWarning)
        return fit(*args, **options)


def test_every_seed_finds_the_groups_and_numbers_them_alike(fit):
    X, groups = three_in_a_row()
    for seed in range(20):
        result = fit(X, 3, random_state=seed)
        assert_array_equal(result.labels, groups)
        assert_array_equal(result.memberships.argmax(axis=1), groups)
        assert_allclose(result.centers[:, 0], [0, 10, 20], atol=0.5)


def test_starting_centers_keep_their_order(fit):
    X, groups = three_in_a_row()
    result = fit(X, 3, init=[[20, 0], [10, 0], [0, 0]])
    assert_array_equal(result.labels, 2 - groups)
    assert_array_equal(result.predict(X), 2 - groups)


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e-200, 0), (1e200, 0), (1, 1.7e9)])
def test_units_and_offsets_change_nothing(fit, scale, shift):
    X, groups = three_in_a_row()
    moved = X * scale + shift
    result = fit(moved, 3)
    assert_array_equal(result.labels, groups)
    assert_array_equal(result.predict(moved), groups)
    assert_allclose(result.memberships, fit(X, 3).memberships, atol=1e-4)


def test_float32_keeps_its_type(fit):
    X, groups = three_in_a_row()
    result = fit((X + 2e4).astype(np.float32), 3)
    assert result.centers.dtype == np.float32
    assert_array_equal(result.labels, groups)
    assert_array_equal(result.predict(X + 2e4), groups)


def test_any_layout_gives_the_same_bits(fit):
    X, _ = three_in_a_row()
    assert len({fit(layout, 3).centers.tobytes() for layout in [X, *layouts(X)]}) == 1


def test_any_thread_count_gives_the_same_bits(fit):
    X, _ = blobs(9000, 5, 6, spread=3)
    one, three = (quietly(fit, X, 6, n_init=1, max_iter=8, n_threads=t) for t in (1, 3))
    assert (one.objective, one.centers.tobytes()) == (three.objective, three.centers.tobytes())
    assert_array_equal(one.labels, three.labels)


def test_weights_repeat_rows_and_zero_drops_them(fit):
    X, _ = blobs(200, 3, spread=4)
    X[7] = 1e5
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    weights[7] = 0
    weighted = fit(X, 3, init=X[:3], sample_weight=weights)
    repeated = fit(X.repeat(weights, axis=0), 3, init=X[:3])
    assert weighted.n_iter == repeated.n_iter
    assert_allclose(weighted.centers, repeated.centers)
    assert_allclose(weighted.objective, repeated.objective)
    assert_array_equal(weighted.labels, repeated.predict(X))


@pytest.mark.parametrize("name", TAKE_GAPS)
def test_rows_with_gaps_keep_their_place(name):
    X, groups = blobs(300, 6)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    X[5], groups[5] = np.nan, -1
    result = FITS[name](np.ma.masked_equal(np.nan_to_num(X, nan=-999), -999), 3)
    assert_array_equal(result.labels, groups)
    assert_allclose(result.memberships[5], getattr(result, "weights", 1 / 3))


@pytest.mark.parametrize("name", [name for name in FITS if name not in TAKE_GAPS])
def test_other_fits_locate_a_gap(name):
    X, _ = three_in_a_row()
    X[4, 1] = np.nan
    with pytest.raises(ValueError, match="row 4, column 1"):
        FITS[name](X, 3)


def test_too_few_distinct_rows_are_told(fit):
    with pytest.warns(DegenerateWarning) as told:
        result = fit(column(1, 1, 1, 5, 5), 3)
    assert "only 2 of 3" in str(told[0].message)
    assert result.labels.tolist() == [0, 0, 0, 1, 1]
    assert_allclose(result.centers, [[1], [5]])
    assert result.memberships.shape == (5, 2)


def test_stopping_early_is_told(fit):
    with pytest.warns(ConvergenceWarning):
        result = fit(blobs(300, 2, spread=1)[0], 3, max_iter=2)
    assert (result.n_iter, result.converged) == (2, False)


def test_a_tolerance_of_zero_asks_for_every_step(fit):
    result = fit(blobs(300, 2, spread=1)[0], 3, max_iter=2, tol=0)
    assert (result.n_iter, result.converged) == (2, False)


@pytest.mark.parametrize("name", FITS)
@given(tied_tables(), st.integers(1, 5))
def test_small_tied_tables_give_a_consistent_result(name, X, k):
    result = quietly(FITS[name], X, min(k, len(X)))
    assert result.n_clusters == min(k, len(np.unique(X, axis=0)))
    assert np.isfinite(result.objective)
    assert_array_equal(result.labels, by_first_appearance(result.labels))
    assert_array_equal(result.predict(X), result.labels)
    assert_allclose(result.memberships.sum(axis=1), 1)
    chosen = result.memberships[np.arange(len(X)), result.labels]
    assert_allclose(chosen, result.memberships.max(axis=1))


def test_new_rows_of_any_size_get_memberships(fit):
    X, _ = three_in_a_row()
    result = pickle.loads(pickle.dumps(fit(X, 3)))
    assert_array_equal(result.predict_memberships(X), result.memberships)
    assert_allclose(result.predict_memberships([[1e308, -1e308], [0, 1e30]]).sum(axis=1), 1)
    assert result.predict(X[:0]).shape == (0,)
    with pytest.raises(ValueError, match="3 columns, but the fit had 2"):
        result.predict(np.zeros((1, 3)))


def test_memberships_wait_until_asked_for(fit):
    X, _ = blobs(4000, 2, 50)
    tracemalloc.start()
    quietly(fit, X, 50, n_init=1, max_iter=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 50


def test_more_clusters_than_rows_are_refused(fit):
    with pytest.raises(ValueError, match="n_clusters is 3"):
        fit(three_in_a_row()[0].T, 3)


def test_cancel(fit):
    X = np.random.default_rng(0).random((20_000, 4))
    assert_cancels(lambda progress: fit(X, 30, n_init=1000, tol=0, progress=progress))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit():
    run = partial(gaussian_mixture, blobs(5000, 4)[0], 3, n_threads=2)
    run()
    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_the_global_generator_is_untouched(fit):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    fit(three_in_a_row()[0], 3)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize(
    ("method", "second", "message"),
    [
        (unascertained_means, 1e6, "1 of 3 clusters with no rows; try another init"),
        (gaussian_mixture, 1e6, "component 1 with no rows; try another init"),
        (fuzzy_cmeans, 1, "an init without equal rows"),
    ],
)
def test_a_useless_start_is_blamed_on_init(method, second, message):
    with pytest.warns(DegenerateWarning, match=message):
        result = method(column(0, 1, 2, 10, 11, 12), 3, init=column(1, second, 11))
    assert result.sizes.tolist() == [3, 0, 3]


@pytest.mark.parametrize("method", [fuzzy_cmeans, gaussian_mixture])
def test_the_best_trial_is_taken_to_the_tolerance(method):
    X = np.random.default_rng(0).random((400, 2))
    trial, final = (method(X, 5, n_init=4, tol=tol) for tol in (1e-3, 1e-9))
    assert final.converged
    assert final.n_iter > trial.n_iter
    assert final.objective < trial.objective
    start = {"init": trial.centers}
    if method is gaussian_mixture:
        start |= {"init_weights": trial.weights, "init_covariances": trial.covariances}
    assert final.objective == pytest.approx(method(X, 5, tol=1e-9, **start).objective)
