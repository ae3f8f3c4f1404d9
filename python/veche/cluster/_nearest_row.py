"""Prediction for the methods that have no model but the rows that they were fitted on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veche._typing import Integers, Reals
from veche.cluster._partition import Model
from veche.distance._metric import Metric
from veche.distance._nearest import find_neighbors

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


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
