"""An analysis of a Dask data frame: the committee sees a sample, and its model labels every row."""

from __future__ import annotations

from dataclasses import fields
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd

from veche import analysis
from veche._executor import Parcel
from veche._inputs import as_count, as_seed
from veche._typing import Integers, RandomState
from veche.analysis import Analysis, ClusterModel
from veche.distributed._chunks import divide, each
from veche.identify._regimes import sample_rows

_FEWEST_SAMPLED = 100


class DistributedAnalysis:
    """The result of `analyze`. Printing it gives the sample's summary.

    Attributes
    ----------
    sample : Analysis
        That of the rows drawn, with their profiles and rules, ``report`` and ``save``.
    positions : ndarray of int
        The places of those rows in the table, from 0.
    assignment : Dask data frame
        Lazily, each row's ``cluster``, ``confidence``, ``runner_up`` and ``flags``, with the index
        and partitions of the table.
    """

    def __init__(self, table: Any, sample: Analysis, positions: Integers) -> None:
        self.sample, self.positions = sample, positions
        self.assignment = self.assign(table)

    @property
    def n_clusters(self) -> int:
        """The number of clusters; 1 means that none were found."""
        return self.sample.n_clusters

    @property
    def labels(self) -> Any:
        """Each row's cluster, as a lazy series."""
        return self.assignment["cluster"]

    def assign(self, table: Any) -> Any:
        """Return the `assignment` of another Dask data frame with the same columns."""
        _check_frame(table)
        # An Analysis holds its rows and its committee, which the workers do not need.
        model = ClusterModel(*(getattr(self.sample, field.name) for field in fields(ClusterModel)))
        columns = {name: values[:0] for name, values in self.sample.assignment.as_columns().items()}
        meta = pd.DataFrame(columns, table._meta.index).astype({"flags": "string"})
        return table.map_partitions(Parcel(partial(_assign, model, meta)), meta=meta)

    def predict(self, table: Any) -> Any:
        """Return the `labels` of another Dask data frame with the same columns."""
        return self.assign(table)["cluster"]

    def __repr__(self) -> str:
        return f"On a sample of {len(self.positions):,} rows:\n{self.sample!r}"


def analyze(
    table: Any,
    n_clusters: int | str = "auto",
    *,
    sample_size: int = 20_000,
    random_state: RandomState = 0,
    **options: Any,
) -> DistributedAnalysis:
    """Run `veche.analyze` on a sample from all over a Dask data frame, and label every partition.

    Parameters
    ----------
    table : Dask data frame
        With any columns that `veche.analyze` takes, gaps included.
    n_clusters : int or "auto"
        As in `veche.analyze`.
    sample_size : int
        The rows to fetch: one at random from each of this many equal stretches of the table.
    random_state : int, Generator or None
        Draws the sample, and seeds the analysis.
    **options
        Those of `veche.analyze`, such as ``ignore`` or ``executor``. ``truth`` must name a column.

    Returns
    -------
    DistributedAnalysis
        The sample's analysis, and a lazy assignment of every row.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 3)) + 8 * (np.arange(2000) >= 1500)[:, None]
    >>> result = analyze(dd.from_array(X, chunksize=600), sample_size=200)
    >>> result.labels.value_counts().compute().sort_index().tolist()
    [1500, 500]
    """
    _check_frame(table)
    size, seed = as_count(sample_size, "sample_size", _FEWEST_SAMPLED), as_seed(random_state)
    parts = table.to_delayed()
    sizes = each(len, parts)
    if sum(sizes) == 0:
        raise ValueError("table has no rows")
    places = sample_rows(sum(sizes), seed, size)
    places = np.arange(sum(sizes)) if isinstance(places, slice) else places
    pieces = each(pd.DataFrame.take, parts, divide(places, sizes))
    sample = pd.concat([piece for piece in pieces if len(piece)])
    # Joining pieces whose levels differ has turned their categories into plain values.
    sample = sample.astype(dict.fromkeys(table._meta.select_dtypes("category"), "category"))
    options["types"] = _row_numbers(sample, places) | dict(options.get("types") or {})
    fitted = analysis.analyze(sample, n_clusters, random_state=seed, **options)
    return DistributedAnalysis(table, fitted, places)


def _check_frame(table: Any) -> None:
    if not (dask.is_dask_collection(table) and hasattr(table, "columns")):
        raise TypeError(
            f"table must be a Dask data frame, not {type(table).__name__}; convert an array with "
            "dask.dataframe.from_dask_array, or use veche.analyze for data in memory"
        )


def _row_numbers(sample: pd.DataFrame, places: Integers) -> dict[Any, str]:
    """Mark the columns that count the rows, which the gaps in a sample would hide."""
    if places[-1] < len(places):
        return {}
    return {
        name: "identifier"
        for name, column in sample.select_dtypes("number").items()
        if np.mean(np.diff(column.to_numpy(float, na_value=np.nan)) == np.diff(places)) > 0.9
    }


def _assign(model: ClusterModel, meta: pd.DataFrame, part: pd.DataFrame) -> pd.DataFrame:
    if part.empty:
        return meta
    columns = model.assign(part, n_threads=1).as_columns()
    return pd.DataFrame(columns, part.index).astype(meta.dtypes)
