import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_circles
from sklearn.mixture import GaussianMixture

import veche
from support import blobs, by_first_appearance, tied_tables
from veche.validity import adjusted_rand


def test_finds_the_groups_and_their_number(analysis):
    assert analysis.n_clusters == analysis.alternatives[0].n_clusters == 3
    assert_array_equal(analysis.labels, np.arange(300) % 3)
    assert analysis.truth == ("segment", 1, 1)
    assert analysis.confidence.mean() > 0.9
    assert (analysis.runner_up != analysis.labels).all()
    assert sum(member.weight for member in analysis.members) == pytest.approx(1)
    assert json.loads(json.dumps(analysis.to_dict(), allow_nan=False))["n_clusters"] == 3
    assert repr(analysis).startswith("3 clusters in 300 rows")


def test_says_what_became_of_each_column(analysis):
    assert {column.name: column.kind for column in analysis.columns} == {
        "customer_id": "identifier",
        "age": "numeric",
        "spend": "numeric",
        "visits": "numeric",
        "channel": "categorical",
        "coin": "set aside",
        "comment": "text",
        "country": "constant",
        "segment": "ignored",
    }
    assert list(analysis.importance)[-1] == "coin"


def test_rules_state_their_true_precision_and_coverage(analysis, customers):
    for rule in analysis.at(4).rules + analysis.rules:
        meets = pd.Series(True, customers.index)
        for column, low, high, levels, _ in rule.conditions:
            if levels:
                meets &= customers[column].isin(levels)
            if low is not None:
                meets &= customers[column] > low
            if high is not None:
                meets &= customers[column] <= high
        inside = (analysis if rule in analysis.rules else analysis.at(4)).labels == rule.cluster
        assert rule.precision == pytest.approx(inside[meets].mean())
        assert rule.coverage == pytest.approx(meets[inside].mean())
    assert min(min(rule.precision, rule.coverage) for rule in analysis.rules) > 0.95


def test_profiles_are_in_the_columns_own_units(analysis, customers):
    young = analysis.profiles[0]
    age = next(trait for trait in young.traits if trait.column == "age")
    assert (young.size, age.inside) == (100, customers.age[::3].median())
    assert age.text.startswith("lower age")
    assert analysis.labels[young.typical_rows].tolist() == [0, 0, 0]


def test_a_cluster_between_the_others_is_described_as_such(analysis):
    assert any(trait.text.startswith("middling age") for trait in analysis.profiles[1].traits)


def test_predict_returns_the_labels_and_matches_columns_by_name(analysis, customers):
    shuffled = customers[["coin", "channel", "visits", "spend", "age"]].rename(columns=str.upper)
    assert_array_equal(analysis.predict(shuffled), analysis.labels)
    assert_allclose(analysis.assign(customers[5:6]).confidence, analysis.confidence[5:6])
    with pytest.raises(ValueError, match="no column 'age'"):
        analysis.predict(customers.drop(columns="age"))


def test_odd_rows_are_flagged_and_lose_confidence(analysis, customers):
    rows = customers.iloc[[0] * 5].reset_index(drop=True)
    rows.loc[1, "spend"] *= 1e6
    rows.loc[2, "channel"] = "pigeon"
    rows.loc[3, ["spend", "visits", "channel"]] = np.nan
    rows.loc[4, ["age", "spend", "visits", "channel"]] = np.nan
    labels, confidence, runner_up, flags = analysis.assign(rows)
    assert flags[:3].tolist() == ["", "far", "unseen_category"]
    assert "mostly_missing" in flags[3]
    assert (labels[4], confidence[4], runner_up[4], flags[4]) == (-1, 0, -1, "mostly_missing")
    assert (confidence[1:4] < confidence[0] - 0.1).all()


def test_an_empty_row_keeps_its_place():
    X = blobs(60, 3)[0]
    X[7] = np.nan
    result = veche.analyze(X, 3)
    assert np.flatnonzero(result.labels == -1).tolist() == [7]
    assert "No cluster (-1) for 1 row" in " ".join(result.warnings)


def test_same_result_by_at_at_any_thread_count_and_in_any_units(analysis, customers):
    direct = veche.analyze(customers, 5, ignore="segment", n_threads=1)
    assert_array_equal(direct.labels, analysis.at(5).labels)
    assert_array_equal(direct.confidence, analysis.at(5).confidence)
    rescaled = customers.assign(age=customers.age * 2.0**400, spend=customers.spend * 1e-9)
    again = veche.analyze(rescaled, ignore=["segment"], n_threads=3)
    assert_array_equal(again.labels, analysis.labels)
    assert_array_equal(pickle.loads(pickle.dumps(direct)).at(3).labels, analysis.labels)


def test_follows_rings():
    X, rings = make_circles(600, factor=0.4, noise=0.04, random_state=0)
    assert adjusted_rand(veche.analyze(X).labels, rings) == 1


def test_a_dominant_cluster_is_not_split():
    rng = np.random.default_rng(3)
    groups = rng.choice(4, 1500, p=[0.88, 0.06, 0.04, 0.02])
    X = 6 * np.eye(4, 6)[groups] + rng.normal(size=(1500, 6))
    assert adjusted_rand(veche.analyze(X, 4).labels, groups) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_scattered_gaps_make_no_clusters_of_their_own(seed):
    rng, groups = np.random.default_rng(seed), np.arange(450) % 3
    X = np.array([[0, 0, 0, 0], [8, 8, -8, 8], [16, -8, 8, -8]])[groups] + rng.normal(size=(450, 4))
    X[rng.random(X.shape) < 0.15] = np.nan
    result = veche.analyze(X)
    assert result.n_clusters == 3
    assert result.predict([[16, np.nan, np.nan, -8]]) == result.labels[2]
    assert adjusted_rand(result.labels + 1, groups) > 0.98


def test_filling_many_gaps_makes_no_clusters_of_noise():
    rng = np.random.default_rng(1)
    X = np.where(rng.random((450, 8)) < 0.3, np.nan, rng.normal(size=(450, 8)))
    assert veche.analyze(X).n_clusters == 1


@pytest.mark.parametrize("n", [40, 400])
def test_hundreds_of_levels_are_clustered_on_their_leading_axes(n):
    rng, groups = np.random.default_rng(0), np.arange(n) % 3
    typical = rng.integers(8, size=(3, 60))[groups]
    cells = np.where(rng.random((n, 60)) < 0.6, typical, rng.integers(8, size=(n, 60)))
    result = veche.analyze(pd.DataFrame(np.array(list("abcdefgh"))[cells]), 3)
    assert adjusted_rand(result.labels, groups) == 1


def test_a_gross_outlier_does_not_hide_the_groups():
    X, groups = blobs(200, 3, seed=3)
    X[0, 1] = 1e9
    result = veche.analyze(X, 3)
    assert adjusted_rand(result.labels[1:], groups[1:]) == 1
    assert result.flags[0] == "far"


def test_a_category_cannot_decide_a_split_alone():
    """Sex shifts the sizes a little, so it relates to them; but no gap lies between the sexes."""
    rng = np.random.default_rng(1)
    kind, sex = np.arange(600) % 3, rng.integers(2, size=600)
    sizes = np.array([[0, 0, 0], [4.5, 0, 0], [6, 9, 9]])[kind] + rng.normal(size=(600, 3))
    frame = pd.DataFrame(sizes + 1.2 * sex[:, None]).assign(sex=np.array(["f", "m"])[sex])
    assert adjusted_rand(veche.analyze(frame, 3).labels, kind) > 0.9


def test_categories_that_agree_do_make_clusters():
    rng, groups = np.random.default_rng(0), np.arange(400) % 2
    votes = np.where((rng.random((400, 8)) < 0.1) ^ groups[:, None], "yes", "no")
    assert adjusted_rand(veche.analyze(pd.DataFrame(votes)).labels, groups) > 0.95


STRUCTURELESS = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "stretched": lambda rng, shape: rng.normal(size=shape) @ rng.normal(size=shape[1:] * 2),
    "uniform": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "skewed aslant": lambda rng, shape: rng.exponential(size=shape) @ (1 + np.eye(shape[1])),
    "heavy": lambda rng, shape: rng.standard_t(3, shape),
    "heavy together": lambda rng, shape: rng.normal(size=shape) / rng.gamma(2, size=(shape[0], 1)),
    "ratings": lambda rng, shape: rng.integers(1, 8, shape),
    "categories": lambda rng, shape: pd.DataFrame(rng.choice(list("abc"), shape)),
}


@pytest.mark.parametrize("shape", [(200, 1), (400, 2), (300, 6)])
@pytest.mark.parametrize("kind", STRUCTURELESS)
def test_says_no_clusters(kind, shape):
    result = veche.analyze(STRUCTURELESS[kind](np.random.default_rng(0), shape))
    assert result.n_clusters == 1
    assert not result.labels.any()
    assert repr(result).startswith("No clusters")


def test_large_tables_are_sampled_and_every_row_is_labeled():
    X, groups = blobs(60_000, 4, k=4)
    result = veche.analyze(X, 4)
    assert adjusted_rand(result.labels, groups) > 0.99
    assert_array_equal(result.labels, by_first_appearance(result.labels))
    assert_array_equal(result.predict(X[::50]), result.labels[::50])
    assert sum(profile.size for profile in result.profiles) == len(X)


def test_more_columns_than_rows():
    X, groups = blobs(60, 400, spread=1)
    result = veche.analyze(X)
    assert adjusted_rand(result.labels, groups) == 1
    assert min(profile.stability for profile in result.profiles) > 0.9


def test_members_may_be_ours_scikit_learns_or_functions():
    def broken(X, n_clusters):
        raise RuntimeError("out of order")

    X, groups = blobs(150, 3)
    members = ["kmedoids", KMeans(), GaussianMixture(), DBSCAN(eps=0.5), broken]
    result = veche.analyze(X, members=members)
    assert adjusted_rand(result.labels, groups) == 1
    assert [m.name for m in result.members] == ["kmedoids", "KMeans", "GaussianMixture", "DBSCAN"]
    assert "broken failed and was left out (RuntimeError: out of order)" in result.warnings[-1]
    for n_clusters in (3, "auto"):
        with pytest.raises(ValueError, match=r"every member failed.*out of order"):
            veche.analyze(X, n_clusters, members=[broken])


@settings(max_examples=60)
@given(tied_tables(min_rows=2, max_rows=30), st.integers(0, 4), st.integers(0, 9))
def test_any_small_table_gives_a_consistent_result(X, k, n_gaps):
    X[0], X[1] = 0.5, 4
    X.ravel()[
        np.random.default_rng(n_gaps).permutation(np.arange(2 * X.shape[1], X.size))[:n_gaps]
    ] = np.nan
    result = veche.analyze(X, min(k, len(X)) or "auto")
    placed = result.labels[result.labels >= 0]
    assert_array_equal(result.labels == -1, result.confidence == 0)
    assert_array_equal(placed, by_first_appearance(placed))
    assert_array_equal(result.predict(X), result.labels)
    assert result.n_clusters == placed.max() + 1
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    if k and result.n_clusters < min(k, len(X)):
        assert "support only" in result.warnings[0]


def test_as_many_clusters_as_rows():
    assert veche.analyze([[0.5, 1], [3, 2], [9, 7], [4, 8]], 4).labels.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"n_clusters": 31}, ValueError, "only 30 rows"),
        ({"n_clusters": 0}, ValueError, "at least 1"),
        ({"n_clusters": "three"}, ValueError, "a number or 'auto'"),
        ({"n_clusters": 2.5}, TypeError, "whole number"),
        ({"truth": "x9"}, ValueError, "no column 'x9'"),
        ({"truth": [0, 1]}, ValueError, "one label per row"),
        ({"k": 3}, TypeError, r"analyze\(\) got an unexpected keyword argument 'k'"),
        ({"n_clusters": None}, ValueError, "pass a number or 'auto'"),
        ({"ignore": ["x1", "x2"]}, ValueError, "no column to cluster by"),
        ({"members": ["kmaens"]}, ValueError, "choose one of"),
        ({"members": []}, ValueError, "members is empty"),
        ({"n_threads": 0}, ValueError, "n_threads"),
        ({"n_cluster": 3}, TypeError, "n_cluster"),
    ],
)
def test_bad_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words):
        veche.analyze(blobs(30, 2)[0], **arguments)


def test_progress_rises_to_one():
    reports = []
    veche.analyze(blobs(100, 2)[0], progress=reports.append)
    assert reports == sorted(reports)
    assert reports[-1] == 1


@pytest.mark.parametrize(("name", "least"), [("wine", 0.85), ("seeds", 0.68), ("penguins", 0.85)])
def test_public_tables(public_data, name, least):
    result = veche.analyze(public_data / "tables" / f"{name}.csv", 3, truth="class")
    assert result.truth.adjusted_rand >= least


def test_new_rows_need_only_the_columns_used(analysis, customers):
    used = customers[["channel", "visits", "spend", "age"]]
    assert_array_equal(analysis.predict(used), analysis.labels)


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (None, 2),
        (None, np.int64(2)),
        ([0.5, 1.5, 2], 2),
        ([("a", 1), ("a", 2), ("b", 1)], ("b", 1)),
    ],
)
def test_columns_go_by_any_label(labels, name):
    X = blobs(40, 3)[0]
    table = X if labels is None else pd.DataFrame(X, columns=pd.Index(labels))
    result = veche.analyze(table, 2, ignore=[name])
    assert [column.kind for column in result.columns] == ["numeric", "numeric", "ignored"]


def test_known_classes_are_read_as_levels_are(analysis, customers):
    shouted = customers.segment.mask(customers.index % 2 == 0, customers.segment.str.upper())
    assert (
        veche.analyze(customers.assign(segment=shouted), 3, truth="segment").truth == analysis.truth
    )
    assert "holds no classes" in repr(veche.analyze(customers, 3, truth="spend"))


def test_printing_says_what_the_verdict_rests_on():
    X = np.random.default_rng(0).normal(size=(120, 2)) + 9 * (np.arange(120) % 3)[:, None]
    assert repr(veche.analyze(X, 1)).startswith("One group of 120 rows.")
    assert "too few rows" in repr(veche.analyze(X[:8]))
    X[::3, 0] = -9999
    printed = repr(veche.analyze(X, 3))
    assert "-9999 was read as a gap in 40 cells" in printed
    assert "Most rows of cluster 0 lack 'x1'" in printed


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1.5], "only one row"),
        ([2, 2, 2], "none in use varies"),
        ([-1e308, 0, 1e308], "'v': its range"),
    ],
)
def test_what_cannot_be_clustered_is_named(values, message):
    with pytest.raises(ValueError, match=message):
        veche.analyze({"v": values}, types={"v": "numeric"})


def test_truth_taken_from_the_table_stays_out_of_the_fit(customers):
    result = veche.analyze(customers, 3, truth=customers["segment"])
    assert {column.name: column.kind for column in result.columns}["segment"] == "ignored"
    with pytest.raises(ValueError, match="truth has the index of table in another order"):
        veche.analyze(customers, 3, truth=customers["segment"][::-1])
