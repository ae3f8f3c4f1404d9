import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from support import column
from veche.distance import cdist, pdist


def naive_gower(frame, weights):
    def term(values, i, j):
        if values.dtype.kind not in "if":
            return float(values[i] != values[j])
        return abs(values[i] - values[j]) / (values.max() - values.min())

    def pair(i, j):
        known = [c for c in frame if pd.notna(frame[c][i]) and pd.notna(frame[c][j])]
        return np.average([term(frame[c], i, j) for c in known], weights=weights[known])

    return [pair(i, j) for i in range(len(frame)) for j in range(i + 1, len(frame))]


def test_equals_the_definition_on_mixed_columns_with_gaps():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "count": rng.integers(-9, 0, 14),
            "size": np.where(rng.random(14) < 0.3, np.nan, rng.normal(size=14)),
            "word": rng.choice(["a", "b", None], 14),
            "kind": pd.Categorical(rng.choice([10, 20, 70], 14)),
            "flag": rng.random(14) < 0.5,
            "nullable": pd.array([1, None, 5, 2, 3, None, 4] * 2, "Int64"),
        }
    )
    weights = pd.Series([1, 2, 0.5, 3, 1, 1], frame.columns)
    assert_allclose(pdist(frame, "gower", w=weights), naive_gower(frame, weights))


def test_gaps_are_left_out_of_the_mean():
    assert_allclose(pdist([[1, "x"], [None, "y"], [3, "x"]], "gower"), [1, 0.5, 1])
    assert_allclose(pdist([[1, "x"], [3, None]], "gower"), [1])
    assert np.isnan(pdist([[1, None], [None, "x"]], "gower")).all()


def test_ranges_come_from_the_targets():
    assert_allclose(pdist(column(-4, -2, 0), "gower"), [0.5, 1, 0.5])
    assert_allclose(cdist(column(2, 101), column(1, 3, 5), "gower")[0], [0.25, 0.25, 0.75])


def test_dates_and_ordered_categories_are_graded():
    sizes = pd.Categorical(["small", "medium", "large"], ["small", "medium", "large"], ordered=True)
    days = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05"])
    assert_allclose(pdist(pd.DataFrame({"size": sizes}), "gower"), [0.5, 1, 0.5])
    assert_allclose(pdist(pd.DataFrame({"day": days}), "gower"), [0.25, 1, 0.75])


@pytest.mark.parametrize("categorical", [["zip"], [0], [True, False], "zip"])
def test_numbers_can_be_declared_categories(categorical):
    frame = pd.DataFrame({"zip": [1, 2, 9], "same": [4, 4, 4]})
    assert_allclose(pdist(frame, "gower", categorical=categorical), [0.5, 0.5, 0.5])


def test_queries_are_matched_by_column_name_and_may_have_new_levels():
    targets = pd.DataFrame({"x": [0, 4], "word": ["a", "b"]})
    queries = pd.DataFrame({"word": ["b", "new"], "x": [1, 4]})
    assert_allclose(cdist(queries, targets, "gower"), [[0.625, 0.375], [1, 0.5]])
    with pytest.raises(ValueError, match="XA lacks the column 'x'"):
        cdist(queries[["word"]], targets, "gower")
    with pytest.raises(ValueError, match="column 'x' of XA"):
        cdist(queries.assign(x="many"), targets, "gower")
