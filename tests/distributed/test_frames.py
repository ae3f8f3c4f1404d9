"""Analyses of Dask data frames."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import veche
from veche import distributed

pytestmark = pytest.mark.any_cpu


@pytest.fixture(scope="module")
def table():
    """Sorted by group, with row numbers under an innocent name, gaps and a rare category."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [3000, 2000, 1000])
    table = pd.DataFrame(
        {
            "visit": np.arange(len(group)) + 7,
            "width": rng.normal(10 * group),
            "depth": rng.normal(10 * (group == 1)),
            "color": np.array(["red", "green", "blue"])[group],
            "group": group,
        },
        np.arange(len(group)) * 2,
    )
    table.loc[10, "width"], table.loc[20, "color"] = np.nan, "mauve"
    return table


def test_a_sample_covers_sorted_rows_and_every_partition_is_labeled(table):
    frame = dd.from_pandas(table, 6)
    is_kept = ~table.index.isin(range(2000, 4000))  # all of the second partition
    frame = frame[(frame.visit < 1007) | (frame.visit >= 2007)]
    result = distributed.analyze(frame, sample_size=300, truth="group")
    assert (result.n_clusters, len(result.sample.labels)) == (3, 300)
    assert result.sample.columns[0].kind == "identifier"
    assert "sample of 300 rows" in repr(result)

    rows = result.assignment.compute()
    assert rows.index.equals(table.index[is_kept])
    assert rows.dtypes.equals(result.assignment.dtypes)
    assert_array_equal(rows["cluster"], table["group"][is_kept])
    assert_array_equal(rows["cluster"].iloc[result.positions], result.sample.labels)
    for name, values in result.sample.assign(table[is_kept]).as_columns().items():
        assert_array_equal(rows[name], values)
    assert "unseen_category" in rows["flags"][20]
    assert_array_equal(result.predict(dd.from_pandas(table, 2)).compute(), table["group"])


def test_a_small_frame_is_analyzed_whole(table):
    small = table[::20].drop(columns="visit")
    result = distributed.analyze(dd.from_pandas(small, 4), 2, ignore="group")
    assert_array_equal(result.labels.compute(), veche.analyze(small, 2, ignore="group").labels)


def test_categories_stay_so_when_their_levels_differ_among_partitions(table):
    frame = dd.from_pandas(table[["width", "group"]], 6).astype({"group": "category"})
    result = distributed.analyze(frame, 3, sample_size=100)
    assert [column.kind for column in result.sample.columns] == ["numeric", "categorical"]


def test_bad_input_is_named(table):
    with pytest.raises(TypeError, match="must be a Dask data frame"):
        distributed.analyze(table)
    with pytest.raises(ValueError, match="no rows"):
        distributed.analyze(dd.from_pandas(table[:0]))
    with pytest.raises(ValueError, match="sample_size"):
        distributed.analyze(dd.from_pandas(table), sample_size=0)


def test_the_local_analysis_points_here_and_gathers_nothing(table):
    frame = dd.from_pandas(table, 2).map_partitions(lambda _: 1 / 0, meta=table[:0])
    for lazy in frame, frame.width, frame.to_dask_array():
        with pytest.raises(TypeError, match=r"veche\.distributed"):
            veche.analyze(lazy)
