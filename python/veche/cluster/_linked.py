"""Classical methods whose clusters are linked rows, of any shape: KRAB and mutual absorption."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import as_choice, as_count
from veche._native import classical as native
from veche._typing import Progress
from veche.cluster._centers import warn_of_shortfalls
from veche.cluster._nearest_row import NearestRow
from veche.cluster._partition import Partition, naming_columns
from veche.distance._metric import prepare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@naming_columns
def krab(
    X: ArrayLike,
    n_clusters: int,
    *,
    criterion: str = "lambda",
    metric: str = "euclidean",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Partition:
    """Cut the minimum spanning tree at long edges beside short ones, into parts of like size.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    n_clusters : int
        The number of clusters.
    criterion : {"lambda", "plain"}, default "lambda"
        That of lambda-KRAB, which counts a jump in density for more, or that of plain KRAB.
    metric : str, default "euclidean"
        A metric of `veche.distance.pdist` that has a kernel.
    n_threads, progress, **kwargs
        As in `veche.distance.pdist`.

    Returns
    -------
    Partition
        Its objective is minus the logarithm of the criterion.

    Examples
    --------
    The longest edge would only cut off one row:

    >>> krab([[0], [1], [2], [6], [7], [8], [15]], 2).labels
    array([0, 0, 0, 1, 1, 1, 1])
    """
    k = as_count(n_clusters, "n_clusters")
    use_lambda = as_choice(criterion, "criterion", ("lambda", "plain")) == 0
    rows, measure = prepare(X, metric, kwargs)
    labels = np.empty(len(rows), np.int64)
    n_found, objective = native.krab(rows, measure, k, use_lambda, labels, n_threads, progress)
    warn_of_shortfalls("krab", k, n_found)
    model = NearestRow(rows, labels, measure)
    return Partition("krab", labels, n_found, objective=objective, model=model)


class AbsorptionPartition(Partition):
    """A `Partition` by mutual absorption.

    Attributes
    ----------
    n_neighbors : int
        The neighbors in each row's ball when the clusters were taken.
    """

    n_neighbors: int


@naming_columns
def mutual_absorption(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    n_neighbors: int | None = None,
    metric: str = "euclidean",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> AbsorptionPartition:
    """Link two rows if each is among the other's nearest neighbors, and take the connected parts.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. Equal ones count once.
    n_clusters : int, optional
        If given, the number of neighbors is taken at which the `n_clusters`-th largest part is
        largest. The rows of smaller parts then join the cluster of the nearest row that has one.
    n_neighbors : int, optional
        The neighbors in each row's ball or, with `n_clusters`, the most to try. By default the
        square root of the number of distinct rows, up to 30.
    metric : str, default "euclidean"
        A metric of `veche.distance.pdist` that has a kernel.
    n_threads, progress, **kwargs
        As in `veche.distance.pdist`.

    Returns
    -------
    Partition
        With the field ``n_neighbors``. Without `n_clusters`, an outlier is a cluster of its own.

    Examples
    --------
    >>> mutual_absorption([[0], [1], [2], [10], [11], [20]], n_neighbors=1).labels
    array([0, 0, 0, 1, 1, 2])
    """
    k = 0 if n_clusters is None else as_count(n_clusters, "n_clusters")
    m = 0 if n_neighbors is None else as_count(n_neighbors, "n_neighbors")
    rows, measure = prepare(X, metric, kwargs)
    labels = np.empty(len(rows), np.int64)
    n_found, m = native.mutual_absorption(rows, measure, k, m, labels, n_threads, progress)
    warn_of_shortfalls("mutual_absorption", k, n_found)
    model = NearestRow(rows, labels, measure)
    result = AbsorptionPartition("mutual_absorption", labels, n_found, model=model)
    result.n_neighbors = m
    return result
