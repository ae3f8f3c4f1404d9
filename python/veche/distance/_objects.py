"""The input of methods that need only distances: rows under a metric, or their distances."""

from __future__ import annotations

from collections.abc import Mapping
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from veche._inputs import FLOAT64, as_reals
from veche._typing import Reals
from veche._warnings import warn
from veche.distance._metric import Metric, MetricLike, kernel_name, prepare
from veche.distance._pairwise import pdist

ROWS, CONDENSED, SQUARE = range(3)  # veche_object_form


class Objects(NamedTuple):
    """The fields of ``veche_objects``, and the number of objects."""

    n: int
    values: Reals
    form: int
    metric: Metric | None = None


def as_objects(X: Any, metric: MetricLike, keywords: Mapping[str, Any]) -> Objects:
    """Return rows, or distances if the metric is "precomputed" or has no kernel."""
    if metric == "precomputed":
        if keywords:
            raise TypeError(f"distances that are given take no argument {next(iter(keywords))!r}")
        objects = _as_distances(as_reals(X, "the distance matrix"))
    elif kernel_name(metric) is None:
        objects = _as_distances(pdist(X, metric, dtype=FLOAT64, **keywords), len(X))
    else:
        rows, prepared = prepare(X, metric, keywords)
        if _looks_like_distances(rows):
            warn('X looks like a matrix of distances; if it is, pass metric="precomputed"')
        objects = Objects(len(rows), rows, ROWS, prepared)
    if objects.n == 0:
        raise ValueError("X has no rows")
    return objects


def _as_distances(D: Reals, n: int | None = None) -> Objects:
    if D.ndim == 1:
        return Objects(isqrt(2 * len(D)) + 1 if n is None else n, D[None], CONDENSED)
    if D.ndim == 2:
        return Objects(len(D), D, SQUARE)
    raise ValueError(f"distances must be condensed or square, but have the shape {D.shape}")


def _looks_like_distances(rows: Reals) -> bool:
    if rows.shape[0] != rows.shape[1]:
        return False
    corner = rows[:64, :64]
    if not corner.any() or not np.isfinite(corner).all() or corner.min() < 0:
        return False
    flaw = max(corner.diagonal().max(), np.abs(corner - corner.T).max())
    return bool(flaw <= 1e-6 * corner.max())
