"""What every classical method promises."""

import pickle
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import assert_cancels, blobs, by_first_appearance, column, layouts, tied_tables
from veche import DegenerateWarning, cluster

METHODS = {
    "forel": cluster.forel,
    "krab": cluster.krab,
    "krab-plain": partial(cluster.krab, criterion="plain"),
    "ball_cover": partial(cluster.ball_cover, n_init=2),
    "dynamic-mean": partial(cluster.dynamic, kernel="mean"),
    "dynamic-medoid": cluster.dynamic,
    "dynamic-typical": partial(cluster.dynamic, kernel="typical"),
    "dynamic-gaussian": partial(cluster.dynamic, kernel="gaussian"),
    "k_etalons": cluster.k_etalons,
    "sequential": cluster.sequential,
    "mutual_absorption": cluster.mutual_absorption,
    "exact": cluster.exact,
    "exact-diameter": partial(cluster.exact, objective="diameter"),
}


def every_method(*left_out):
    names = [name for name in METHODS if not name.startswith(left_out)]
    return pytest.mark.parametrize("method", [METHODS[name] for name in names], ids=names)


X, GROUPS = blobs(150, 3, k=4, spread=30)


@every_method()
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_finds_clear_groups_and_places_new_rows(method, dtype):
    fit = pickle.loads(pickle.dumps(method(X[:120].astype(dtype), 4)))
    assert fit.n_clusters == 4
    assert fit.predict(X).tolist() == GROUPS.tolist()
    assert fit.predict(X[:0]).shape == (0,)
    assert fit.labels.tolist() == fit.memberships.argmax(axis=1).tolist() == GROUPS[:120].tolist()
    if fit.centers is not None:
        assert fit.centers.dtype == dtype
        assert fit.predict(fit.centers).tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="columns"):
        fit.predict(X[:, :2])


@every_method()
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e8), (3.7, -50), (1e200, 0), (1e-200, 0)])
def test_shifting_and_scaling_change_nothing(method, scale, shift):
    cloud = np.random.default_rng(1).normal(size=(40, 2))
    assert method(cloud * scale + shift, 3).labels.tolist() == method(cloud, 3).labels.tolist()


@every_method("exact")
def test_threads_change_no_bit(method):
    cloud = blobs(12_000, 3, spread=3)[0]
    one, two = (method(cloud, 3, n_threads=count) for count in (1, 2))
    assert np.array_equal(one.labels, two.labels)
    assert one.objective == two.objective


@every_method()
@settings(max_examples=20)
@given(table=tied_tables(), k=st.integers(1, 25))
def test_ties_give_a_sound_partition(method, table, k):
    k = min(k, len(table))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = method(table, k)
    assert [w.category for w in caught] == [DegenerateWarning] * (fit.n_clusters != k)
    assert np.array_equal(fit.labels, by_first_appearance(fit.labels))
    assert fit.labels.max() + 1 == fit.n_clusters
    assert len(np.unique(np.c_[table, fit.labels], axis=0)) == len(np.unique(table, axis=0))
    assert fit.objective is None or not np.isnan(fit.objective)


@every_method()
def test_degenerate_tables(method):
    assert method([[1.0, 2.0]], 1).labels.tolist() == [0]
    assert method(column(0, 1, 3, 7), 4).labels.tolist() == [0, 1, 2, 3]
    assert method(X, 1).sizes.tolist() == [len(X)]
    for values, labels in [((1, 1, 1, 5, 5), [0, 0, 0, 1, 1]), ((2, 2, 2), [0, 0, 0])]:
        with pytest.warns(DegenerateWarning):
            assert method(column(*values), 3).labels.tolist() == labels


@every_method()
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_wild_magnitudes_give_a_partition_or_a_remedy(method, dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(3)
    values = np.array([0, 1, info.smallest_subnormal, info.tiny, info.max**0.6, info.max], dtype)
    for n_values in [3, 4, 5, 6] * 3:
        table = rng.choice(np.r_[values[:n_values], -values[:n_values]], (12, 2))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DegenerateWarning)
            try:
                fit = method(table, 5)
            except ValueError as error:
                assert "overflow" in str(error)  # noqa: PT017
                continue
        assert np.array_equal(fit.labels, by_first_appearance(fit.labels))


@every_method()
def test_layouts(method):
    for table in layouts(X[:24]):
        assert method(table, 4).labels.tolist() == GROUPS[:24].tolist()


@every_method()
def test_bad_input(method):
    for table, k, words in [
        (X, 151, "n_clusters"),
        (X, 10**30, "n_clusters"),
        (X, 0, "n_clusters"),
        (X[:0], 1, "no rows"),
        (X[:, :0], 1, "no columns"),
        (X[0], 1, "2-D"),
        (column(0, np.inf), 1, "row 1, column 0"),
    ]:
        with pytest.raises(ValueError, match=words):
            method(table, k)


@every_method("dynamic-mean")
def test_gaps_are_refused(method):
    with pytest.raises(ValueError, match=r"gap .* at row 1, column 0"):
        method(column(0, np.nan), 1)


@every_method("exact")
def test_cancels(method):
    cloud = np.random.default_rng(2).random((60_000, 16))
    assert_cancels(lambda progress: method(cloud, 2000, progress=progress))


@pytest.mark.parametrize("name", ["krab", "ball_cover", "mutual_absorption", "exact-diameter"])
@pytest.mark.parametrize("metric", ["cosine", "seuclidean", "mahalanobis", "gower"])
def test_other_metrics_place_the_rows_fitted(name, metric):
    fit = METHODS[name](X[:60], 3, metric=metric)
    assert np.array_equal(fit.predict(X[:30]), fit.labels[:30])


@every_method()
def test_zero_and_minus_zero_are_one_row(method):
    with pytest.warns(DegenerateWarning):
        assert method(column(0.0, -0.0, 1, 1), 3).labels.tolist() == [0, 0, 1, 1]


@every_method()
def test_a_huge_constant_column_hides_no_difference(method):
    assert method(np.c_[X[:24], np.full(24, 1e200)], 4).labels.tolist() == GROUPS[:24].tolist()


@pytest.mark.parametrize("far", [1e12, 9.97e36, 1e200])
def test_forel_finds_the_radius_beside_a_far_row(far):
    assert cluster.forel(np.r_[X, [[far] * 3]], 5).labels.tolist() == [*GROUPS, 4]
