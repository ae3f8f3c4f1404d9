"""The results of clustering a Dask array. Whatever has a value per row is a lazy Dask array."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import dask
import numpy as np

from veche._columns import in_order
from veche._typing import Integers
from veche.cluster._fuzzy import FuzzyPartition
from veche.cluster._mixture import MixturePartition
from veche.cluster._partition import Partition
from veche.cluster._soft import SoftPartition
from veche.distributed._chunks import map_rows


class DistributedPartition(Partition):
    """A `Partition` whose ``labels`` and ``memberships`` are lazy, in the chunks of the rows.

    Its predictions are lazy for a Dask array or data frame, and immediate for anything else.
    """

    labels: Any
    _rows: Any
    _sizes: Integers

    @property
    def sizes(self) -> Integers:
        """The number of rows in each cluster."""
        return self._sizes

    @cached_property
    def memberships(self) -> Any:
        """How much each row belongs to each cluster."""
        return (self.labels[:, None] == np.arange(self.n_clusters)).astype(np.float64)

    def predict(self, X: Any, *, n_threads: int | None = None) -> Any:
        """Return the cluster of each new row."""
        return self._apply(self._model.predict, X, n_threads, np.int64)

    def _apply(
        self, method: Callable[..., Any], X: Any, n_threads: int | None, dtype: Any, *tail: int
    ) -> Any:
        X = in_order(X, self._model.columns)
        if not dask.is_dask_collection(X):
            return method(X, n_threads)
        return map_rows(partial(method, n_threads=n_threads or 1), X, dtype, tail)


class _Soft(DistributedPartition, SoftPartition):
    @cached_property
    def memberships(self) -> Any:
        """How much each row belongs to each cluster."""
        return self.predict_memberships(self._rows)

    def predict_memberships(self, X: Any, *, n_threads: int | None = None) -> Any:
        """Return how much each new row belongs to each cluster."""
        return self._apply(self._model.memberships, X, n_threads, np.float64, self.n_clusters)


class DistributedFuzzy(_Soft, FuzzyPartition):
    """A `DistributedPartition` with the fields of `veche.cluster.fuzzy_cmeans`."""


class DistributedMixture(_Soft, MixturePartition):
    """A `DistributedPartition` with the fields of `veche.cluster.gaussian_mixture`."""

    def log_density(self, X: Any, *, n_threads: int | None = None) -> Any:
        """Return the logarithm of the mixture's density at each row."""
        return self._apply(self._model.log_density, X, n_threads, np.float64)
