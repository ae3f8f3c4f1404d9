"""FOREL: clusters taken one at a time by a drifting ball."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from veche._inputs import as_count, as_number, as_seed
from veche._native import classical as native
from veche._typing import Progress, RandomState
from veche._warnings import DegenerateWarning, warn
from veche.cluster._nearest_row import NearestRow
from veche.cluster._partition import Partition, naming_columns
from veche.distance._metric import prepare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class ForelPartition(Partition):
    """A `Partition` by FOREL.

    Attributes
    ----------
    radius : float
        The radius given or found. Every row is within it of its cluster's center.
    """

    radius: float


@naming_columns
def forel(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    radius: float | None = None,
    n_init: int = 3,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> ForelPartition:
    """Let a ball drift to the mean of the free rows in it, take them as a cluster, and repeat.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. They are not scaled, so the columns should be in like units.
    n_clusters : int, optional
        The number of clusters, for which a radius is found by bisection. With neither this nor
        `radius`, it is the number above 1 that the widest range of radii gives.
    radius : float, optional
        The Euclidean radius of the ball, in place of `n_clusters`. Its boundary is inside.
    n_init : int, default 3
        The random orders of starting rows that are tried at each radius.
    random_state, n_threads, progress
        As in `kmeans`.

    Returns
    -------
    Partition
        With the field ``radius``. The objective is the summed distance of rows to their centers.

    Warns
    -----
    DegenerateWarning
        If no radius gave `n_clusters`. The result then has the nearest number seen.

    Examples
    --------
    >>> fit = forel([[0], [1], [2], [10], [11], [20]], radius=1.5)
    >>> fit.labels.tolist(), fit.centers.tolist(), fit.objective
    ([0, 0, 0, 1, 1, 2], [[1.0], [10.5], [20.0]], 3.0)
    """
    k = 0 if n_clusters is None else as_count(n_clusters, "n_clusters")
    if radius is None:
        radius = -1
    elif not (radius := as_number(radius, "radius")) >= 0:
        raise ValueError(f"radius is {radius}; it must be at least 0")
    n_init, seed = as_count(n_init, "n_init"), as_seed(random_state)
    rows, metric = prepare(X, "euclidean")
    labels, centers = np.empty(len(rows), np.int64), np.empty_like(rows)
    n_found, objective, radius = native.forel(
        rows, k, radius, n_init, seed, labels, centers, n_threads, progress
    )
    if k and n_found != k:
        warn(f"forel found no radius that gives {k} clusters, and has {n_found}", DegenerateWarning)
    result = ForelPartition(
        "forel",
        labels,
        n_found,
        centers=centers[:n_found].copy(),
        objective=objective,
        model=NearestRow(rows, labels, metric),
    )
    result.radius = radius
    return result
