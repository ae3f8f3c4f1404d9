"""Metrics with no kernel of ours, which SciPy computes: its other names, and functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from veche._inputs import FLOAT64, as_array, as_matrix, is_masked
from veche._typing import Reals
from veche.distance._metric import KERNEL_NAMES, MetricLike

# SciPy does arithmetic on counts under some of these, and gives NaN for two empty sets.
SET_METRICS = ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
_BATCH_CELLS = 2**24  # pairs times columns; SciPy heeds no Ctrl-C until it returns


def fill(
    tables: Mapping[str, Any], metric: MetricLike, keywords: Mapping[str, Any], out: Reals
) -> None:
    """Write SciPy's ``pdist`` of one table, or its ``cdist`` of two, to `out`."""
    if not callable(metric) and not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a function, not {metric!r}")
    on_sets = isinstance(metric, str) and metric.lower() in SET_METRICS
    inputs = [_as_input(table, name, metric, on_sets) for name, table in tables.items()]
    try:
        _compute(inputs, metric, keywords, out)
    except ValueError as error:
        if not str(error).startswith("Unknown Distance Metric"):
            raise
        raise ValueError(
            f"metric is {metric!r}; choose one of {', '.join(KERNEL_NAMES)}, "
            "or another of SciPy's, or pass a function"
        ) from None
    if on_sets:
        out[np.isnan(out)] = 0


def _compute(inputs: list[Any], metric: Any, keywords: Mapping[str, Any], out: Reals) -> None:
    from scipy.spatial import distance

    queries, targets, condensed = inputs[0], inputs[-1], len(inputs) == 1
    step = _BATCH_CELLS // (targets.size + 1) + 1
    if callable(metric) or len(queries) <= step:
        compute: Any = distance.pdist if condensed else distance.cdist
        out[...] = compute(*inputs, metric, out=out if out.dtype == FLOAT64 else None, **keywords)
        return
    cells, done = out.reshape(-1), 0
    for begin in range(0, len(queries), step):
        later = targets[begin:] if condensed else targets
        block = distance.cdist(queries[begin : begin + step], later, metric, **keywords)
        values = block[~np.tri(*block.shape, dtype=bool)] if condensed else block.ravel()
        cells[done : done + len(values)] = values
        done += len(values)


def _as_input(table: Any, name: str, metric: MetricLike, on_sets: bool) -> Any:
    cells = as_array(table, name)
    if callable(metric) and cells.dtype.kind not in "iuf":
        return cells  # a function may compare anything, words included
    if callable(metric) and cells.dtype.kind in "iu" and not is_masked(table):
        # Integers may be indices or bits, so they stay whole; signed, lest differences wrap.
        return cells.astype(np.int64) if cells.max(initial=0) < 2**63 else cells
    rows = as_matrix(table, name, FLOAT64)
    if callable(metric):
        return rows
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise ValueError(
            f"{name} has {rows[row, column]} at row {row}, column {column}; "
            "replace it or drop the row"
        )
    return rows != 0 if on_sets else rows
