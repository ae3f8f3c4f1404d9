"""What the fits with graded memberships share: their model, and their number of starts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from veche._columns import in_order
from veche._inputs import FLOAT64, allocate, as_count, as_matrix
from veche._native import soft as native
from veche._typing import Floats, Integers, Reals
from veche.cluster._centers import Fit
from veche.cluster._partition import Model, Partition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_MOST_STARTS = 4
_PRODUCTS_FOR_STARTS = 4_000_000


def count_starts(n_init: int | None, rows: Reals, n_clusters: int) -> int:
    """Return `n_init`, or by default as many starts as are cheap."""
    if n_init is not None:
        return n_init
    products = max(rows.size, 1) * as_count(n_clusters, "n_clusters")
    return min(max(_PRODUCTS_FOR_STARTS // products, 1), _MOST_STARTS)


class SoftModel(Model):
    """Room for the array that a soft fit leaves, and a reference to the rows fitted."""

    def __init__(self, rows: Reals, fit: Fit, correlated: bool = False) -> None:
        size = native.model_size(len(fit.centers), rows.shape[1], correlated)
        self.rows = rows
        self.array = allocate((size,), FLOAT64, "use covariance_type='diag' or fewer clusters")
        self.array.fill(0)  # a fit that finds fewer clusters leaves the end unused

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        rows = as_matrix(X)
        labels = np.empty(len(rows), np.int64)
        native.predict(rows, self.array, labels, None, None, n_threads)
        return labels

    def memberships(self, X: ArrayLike, n_threads: int | None) -> Floats:
        """Return the memberships of new rows."""
        rows, n_clusters = as_matrix(X), int(self.array[0])
        memberships = allocate((len(rows), n_clusters), FLOAT64, "use the labels")
        native.predict(rows, self.array, None, memberships, None, n_threads)
        return memberships

    def log_density(self, X: ArrayLike, n_threads: int | None) -> Floats:
        """Return a mixture's log density at new rows."""
        rows = as_matrix(X)
        log_densities = np.empty(len(rows))
        native.predict(rows, self.array, None, None, log_densities, n_threads)
        return log_densities

    def training_memberships(self) -> Floats | None:
        return self.memberships(self.rows, None) if len(self.rows) else None  # Dask fits keep none


class SoftPartition(Partition):
    """A partition whose model grades the memberships of new rows too."""

    _model: SoftModel

    def predict_memberships(self, X: ArrayLike, *, n_threads: int | None = None) -> Floats:
        """Return how much each new row belongs to each cluster.

        Parameters
        ----------
        X : array-like of shape (m, d)
            Rows with the columns of the fit.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        ndarray of shape (m, n_clusters)
            Rows that sum to 1.
        """
        return self._model.memberships(in_order(X, self._model.columns), n_threads)
