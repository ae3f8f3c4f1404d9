"""Prediction for the methods that have no model but the rows that they were fitted on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64
from veche._typing import Integers, Reals
from veche.cluster._partition import Model
from veche.distance import cdist
from veche.distance._metric import Metric, MetricLike
from veche.distance._nearest import find_neighbors

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_BATCH_CELLS = 2**20


class NearestRow(Model):
    """Gives a new row the label of the nearest row fitted, or of the first if several are.

    `rows` and `metric` are what `veche.distance._metric.prepare` returned. Nothing is copied.
    """

    def __init__(self, rows: Reals, labels: Integers, metric: Metric) -> None:
        self.rows = rows
        self.labels = labels
        self.metric = metric

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        queries = self.metric.rows(X)
        if queries.shape[1] != self.rows.shape[1]:
            raise ValueError(
                f"X has {queries.shape[1]} columns, but the fit had {self.rows.shape[1]}"
            )
        found = find_neighbors(self.rows, self.metric, 1, queries, n_threads)
        return self.labels[found.indices[:, 0]]


class NearestForeignRow(Model):
    """The same, under a metric that SciPy computes."""

    def __init__(
        self, rows: Any, labels: Integers, metric: MetricLike, keywords: Mapping[str, Any]
    ) -> None:
        self.rows = rows
        self.labels = labels
        self.metric = metric
        self.keywords = keywords

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        queries = np.atleast_1d(np.asanyarray(X))
        nearest = np.empty(len(queries), np.int64)
        step = _BATCH_CELLS // len(self.rows) + 1
        for begin in range(0, len(queries), step):
            batch = slice(begin, begin + step)
            distances = cdist(
                queries[batch], self.rows, self.metric, dtype=FLOAT64, **self.keywords
            )
            nearest[batch] = distances.argmin(axis=1)
        return self.labels[nearest]
