"""Classical methods that grow clusters one row at a time: k-etalons and sequential growth."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veche._inputs import as_choice, as_matrix
from veche._native import classical as native
from veche._typing import Progress, RandomState, Reals
from veche._warnings import DegenerateWarning, warn
from veche.cluster._centers import CenterModel, Fit
from veche.cluster._nearest_row import NearestRow
from veche.cluster._partition import Model, Partition, naming_columns
from veche.distance._metric import prepare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@naming_columns
def k_etalons(
    X: ArrayLike,
    n_clusters: int,
    *,
    init: ArrayLike = "first",
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Pass over the rows once, with each moving the nearest of k running means, the etalons.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. Their order matters.
    n_clusters : int
        The number of etalons.
    init : "first", "k-means++" or array-like of shape (n_clusters, d), default "first"
        The starting etalons, each of weight 1. By the method's definition they are the first
        distinct rows; for a table that is sorted by group, choose ``k-means++``.
    random_state, n_threads, progress
        As in `kmeans`.

    Returns
    -------
    Partition
        Each row has the label of the nearest final etalon. Those are the centers, and the objective
        is the sum of squared distances to them.

    Examples
    --------
    >>> k_etalons([[0], [10], [2], [12], [4]], 2).centers.tolist()
    [[2.0], [11.0]]
    """
    rows = as_matrix(X)
    first = isinstance(init, str) and as_choice(init, "init", ("first", "k-means++")) == 0
    fit = _start(rows, n_clusters, None if first else init, random_state)
    native.k_etalons(rows, not first, fit, n_threads, progress)
    return _finish(fit, "k_etalons", CenterModel(fit.centers, fit.starts))


@naming_columns
def sequential(
    X: ArrayLike,
    n_clusters: int,
    *,
    init: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Grow clusters from single rows, always by the free row that is nearest to one of them.

    A row's distance to a cluster is its mean squared distance to the members, so of two clusters
    with equally far means the tighter one is nearer. A row that has joined never moves.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    n_clusters : int
        The number of clusters.
    init : array-like of shape (n_clusters, d), optional
        Each cluster starts as the row nearest to one of these points, by default the centers of
        `kmeans`.
    random_state, n_threads, progress
        As in `kmeans`.

    Returns
    -------
    Partition
        With the means as centers, and the sum of squares as objective.

    Examples
    --------
    >>> sequential([[0], [2], [5], [9], [10]], 2, init=[[0], [10]]).labels
    array([0, 0, 0, 1, 1])
    """
    rows, metric = prepare(X, "euclidean")
    fit = _start(rows, n_clusters, init, random_state)
    native.sequential(rows, fit, n_threads, progress)
    return _finish(fit, "sequential", NearestRow(rows, fit.labels, metric))


def _start(rows: Reals, k: int, init: ArrayLike | None, random_state: RandomState) -> Fit:
    return Fit(
        rows,
        k,
        init=init,
        n_init=3,  # these three are for the k-means fit, whose centers need only be rough
        max_iter=30,
        tol=1e-2,
        random_state=random_state,
    )


def _finish(fit: Fit, method: str, model: Model) -> Partition:
    n_found = len(fit.centers)
    if n_found < fit.n_clusters:
        warn(
            f"{method} found only {n_found} of {fit.n_clusters} clusters: the others won no row, "
            "or X has no more distinct rows",
            DegenerateWarning,
        )
    return Partition(
        method, fit.labels, n_found, centers=fit.centers, objective=fit.objective, model=model
    )
