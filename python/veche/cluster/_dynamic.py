"""Diday's dynamic clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from veche._inputs import as_choice, as_count, as_matrix
from veche._native import classical as native
from veche._native import kmeans
from veche._typing import Integers, Progress, RandomState, Reals
from veche.cluster._centers import CenterModel, Fit
from veche.cluster._partition import Model, Partition, naming_columns
from veche.cluster._soft import SoftModel

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_KERNELS = ("mean", "medoid", "typical", "gaussian")


class DynamicPartition(Partition):
    """A `Partition` by dynamic clusters.

    Attributes
    ----------
    typical_indices : list of ndarray, or None
        For kernels made of rows, each cluster's row numbers, the most typical first.
    """

    typical_indices: list[Integers] | None = None


class _TypicalRows(Model):
    """Gives a row to the kernel at the least mean distance, and a tie to the least of `starts`."""

    def __init__(self, rows: Reals, kernels: list[Integers], starts: Integers) -> None:
        order = np.argsort(starts)
        self.rows = rows[np.concatenate([kernels[c] for c in order])]
        self.clusters = np.repeat(order, [len(kernels[c]) for c in order])

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        queries = as_matrix(X)
        labels = np.empty(len(queries), np.int64)
        native.dynamic_predict(queries, self.rows, self.clusters, labels, n_threads)
        return labels


class _Gaussians(Model):
    """A mixture of equal weights, which only gives crisp labels."""

    def __init__(self, mixture: SoftModel) -> None:
        self.mixture = mixture

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        return self.mixture.predict(X, n_threads)


@naming_columns
def dynamic(
    X: ArrayLike,
    n_clusters: int,
    *,
    kernel: str = "medoid",
    n_typical: int = 3,
    init: ArrayLike = "k-means++",
    n_init: int = 3,
    max_iter: int = 1000,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> DynamicPartition:
    """Give each row to its cheapest kernel and refit the kernels, until nothing changes.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    n_clusters : int
        The number of clusters.
    kernel : {"mean", "medoid", "typical", "gaussian"}, default "medoid"
        What stands for a cluster, and so what a row costs: its squared distance to the mean (this
        is k-means), its distance to one row, its mean distance to `n_typical` rows, or minus the
        logarithm of its density under a Gaussian. Distances are Euclidean.
    n_typical : int, default 3
        The rows of a ``typical`` kernel.
    init, n_init, max_iter, random_state, n_threads, progress
        As in `kmeans`.

    Returns
    -------
    Partition
        Its objective is the total cost, which no step raises. A kernel made of rows has the most
        typical one as its center, and lists them all in the field ``typical_indices``.

    Examples
    --------
    >>> fit = dynamic([[0], [1], [2], [10], [11], [12]], 2, init=[[0], [1]])
    >>> fit.centers.tolist(), fit.objective
    ([[1.0], [11.0]], 4.0)
    """
    as_choice(kernel, "kernel", _KERNELS)
    n_typical = as_count(n_typical, "n_typical")
    rows = as_matrix(X)
    fit = Fit(
        rows, n_clusters, init=init, n_init=n_init, max_iter=max_iter, random_state=random_state
    )
    if kernel == "mean":
        kmeans.kmeans(rows, 0, fit, n_threads, progress)
        return fit.partition(DynamicPartition, "dynamic", CenterModel(fit.centers, fit.starts))
    if kernel == "gaussian":
        mixture = SoftModel(rows, fit, correlated=True)
        native.dynamic_gaussians(rows, fit, mixture.array, n_threads, progress)
        return fit.partition(DynamicPartition, "dynamic", _Gaussians(mixture))

    size = 1 if kernel == "medoid" else min(n_typical, len(rows))
    table = np.empty((len(fit.centers), size), np.int64)
    native.dynamic(rows, size, fit, table, n_threads, progress)
    indices = [kernel_rows[kernel_rows >= 0] for kernel_rows in table[: len(fit.centers)]]
    result = fit.partition(DynamicPartition, "dynamic", _TypicalRows(rows, indices, fit.starts))
    result.typical_indices = indices
    return result
