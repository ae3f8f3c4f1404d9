import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine

from support import assert_cancels, blobs, layouts
from veche.committee import consensus, feature_members
from veche.validity import matched_accuracy


def mixed_table(n=300):
    rng = np.random.default_rng(0)
    groups = np.arange(n) % 2
    frame = pd.DataFrame(
        {
            "size": 6 * groups + rng.standard_normal(n),
            "income": np.exp(4 * groups + rng.standard_normal(n)),
            "town": np.array([list("ace"), list("bdf")])[groups, rng.integers(3, size=n)],
            "owner": groups == 1,
        }
    )
    return frame, groups


@pytest.mark.parametrize("method", ["genetic", "em"])
@pytest.mark.parametrize("rule", ["synthesis", "kmeans"])
def test_weak_features_make_a_strong_committee_despite_gaps(method, rule):
    X, groups = blobs(300, 30, spread=4)
    gaps = np.random.default_rng(0).random(X.shape) < 0.2
    members = feature_members(np.where(gaps, np.nan, X), 3, method=method)
    assert_array_equal(np.column_stack([member.labels for member in members]) < 0, gaps)
    assert matched_accuracy(groups, consensus(members, 3, method=rule).labels) > 0.98


@pytest.mark.parametrize(("rule", "least"), [("synthesis", 0.9), ("kmeans", 0.95)])
def test_wine(rule, least):
    X, cultivars = load_wine(return_X_y=True)
    results = [consensus(feature_members(X, 3, random_state=s), 3, method=rule) for s in range(10)]
    assert np.mean([matched_accuracy(cultivars, result.labels) for result in results]) > least


def test_each_column_gets_a_fitting_family():
    frame, groups = mixed_table()
    members = feature_members(frame, 2)
    assert [member.feature for member in members] == list(frame)
    assert [member.kind for member in members] == ["gaussian", "lognormal", *["categorical"] * 2]
    for member in members:
        assert matched_accuracy(groups, member.labels) > 0.9
        assert_allclose(member.memberships.sum(axis=1), 1)
        restored = pickle.loads(pickle.dumps(member))
        assert_array_equal(restored.predict(frame.iloc[:, ::-1]), member.labels)


def test_a_long_left_tail_is_treated_as_a_right_one():
    frame, _ = mixed_table()
    right, left = feature_members(np.outer(frame["income"], [1, -1]), 2)
    assert_array_equal(right.memberships, left.memberships)


def test_the_names_of_levels_do_not_matter():
    frame, _ = mixed_table()
    coded = frame.assign(
        town=frame["town"].map(dict(zip("abcdef", [5, 3, 1, 6, 9, 2], strict=True)))
    )
    by_name, by_code = feature_members(frame, 2), feature_members(coded, 2, categorical=["town"])
    assert_allclose(by_name[2].memberships, by_code[2].memberships)


def test_a_missing_or_unseen_level_abstains():
    frame, _ = mixed_table()
    frame.loc[0, "town"] = None
    town = feature_members(frame, 2)[2]
    assert town.labels[0] == town.predict(frame.assign(town="z"))[1] == -1
    assert_allclose(town.memberships[0], 0.5, atol=0.01)


def test_constant_and_empty_columns_do_not_sway_the_committee():
    X, groups = blobs(90, 8)
    members = feature_members(np.column_stack([X, np.ones(90), np.full(90, np.nan)]), 3)
    assert members[-2].n_clusters == 1
    assert_array_equal(members[-1].labels, -1)
    assert_array_equal(consensus(members, 3, method="kmeans").labels, groups)


@pytest.mark.parametrize(("n", "small"), [(200, 20), (200, 10), (1000, 30)])
def test_a_small_distinct_group_survives_the_prior(n, small):
    groups = np.arange(n) >= n - small
    X = np.random.default_rng(0).standard_normal((n, 5)) + 10 * groups[:, None]
    assert_array_equal(consensus(feature_members(X, 2), 2, method="synthesis").labels, groups)


def test_many_narrow_groups_survive_the_prior():
    X, groups = blobs(600, 5, 15, spread=60)
    for seed in range(3):
        result = consensus(feature_members(X, 15, random_state=seed), 15, method="kmeans")
        assert matched_accuracy(groups, result.labels) > 0.9


def test_any_layout_gives_the_same_members():
    X, _ = blobs(60, 2)
    assert len({feature_members(x, 3)[1].memberships.tobytes() for x in [X, *layouts(X)]}) == 1


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, np.inf]], "row 1, column 1"),
        ([[1, 2]], "2 rows"),
        ([1, 2, 3], "must be 2-D"),
        ([[np.nan], [np.nan]], "nothing but gaps"),
    ],
)
def test_bad_input_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        feature_members(X, 2)


def test_cancel():
    assert_cancels(lambda progress: feature_members(blobs(60, 9)[0], 3, progress=progress))
