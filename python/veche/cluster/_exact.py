"""The provably best partition, and the number of partitions that it is the best of."""

from __future__ import annotations

from math import comb, factorial
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import as_choice, as_count, as_number
from veche._native import exact as native
from veche._typing import Progress
from veche._warnings import ConvergenceWarning, warn
from veche.cluster._centers import CenterModel, warn_of_shortfalls
from veche.cluster._nearest_row import NearestRow
from veche.cluster._partition import Partition, naming_columns
from veche.distance._metric import prepare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_OBJECTIVES = ("squares", "pairs", "diameter")
_ALGORITHMS = ("auto", "runs", "branch", "subsets")


class ExactPartition(Partition):
    """A `Partition` that says how far from the best it can be.

    Attributes
    ----------
    optimal : bool
        Whether it was proved that no partition has a lower objective. The same as ``converged``.
    lower_bound : float
        No partition has an objective below this. It equals the objective if that is optimal.
    """

    optimal: bool
    lower_bound: float


@naming_columns
def exact(
    X: ArrayLike,
    n_clusters: int,
    *,
    objective: str = "squares",
    algorithm: str = "auto",
    budget: float = 5e9,
    metric: str = "euclidean",
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> ExactPartition:
    """Find the best of all partitions into `n_clusters`, and prove that it is.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. One column may have any number; otherwise at most 5000 may be distinct, and a
        proof for more than a few dozen needs clear clusters.
    n_clusters : int
        The number of clusters.
    objective : {"squares", "pairs", "diameter"}, default "squares"
        The sum of squared distances to the means, as in k-means; the sum of distances over the
        pairs of rows that share a cluster; or the greatest such distance.
    algorithm : {"auto", "runs", "branch", "subsets"}, default "auto"
        ``runs`` is for the squares of one column, ``branch`` is branch and bound, and ``subsets``
        takes up to 24 distinct rows. ``auto`` always completes the proof for up to 20.
    budget : float, default 5e9
        The most work for branch and bound, in operations of about a nanosecond. It is counted, not
        timed, so the result is the same on every run.
    metric : str, default "euclidean"
        For ``pairs`` and ``diameter``, a metric of `veche.distance.pdist` that has a kernel.
    n_threads, progress, **kwargs
        As in `veche.distance.pdist`.

    Returns
    -------
    Partition
        With the fields ``optimal`` and ``lower_bound``, and for ``squares`` the centers.

    Warns
    -----
    ConvergenceWarning
        If the budget ran out. The result is then the best partition found.

    Examples
    --------
    >>> best = exact([[1], [2], [4], [7], [11], [16]], 2)
    >>> best.labels.tolist(), best.objective, best.optimal
    ([0, 0, 0, 0, 1, 1], 33.5, True)
    """
    k = as_count(n_clusters, "n_clusters")
    aim = as_choice(objective, "objective", _OBJECTIVES)
    way = as_choice(algorithm, "algorithm", _ALGORITHMS)
    budget = as_number(budget, "budget")
    rows, measure = prepare(X, metric, kwargs)
    labels = np.empty(len(rows), np.int64)
    centers = np.empty_like(rows[:k]) if objective == "squares" else None
    n_found, value, bound, optimal = native.exact(
        rows, measure, k, aim, way, budget, labels, centers, n_threads, progress
    )
    warn_of_shortfalls("exact", k, n_found)
    if not optimal:
        warn(
            f"exact used up budget={budget:g} without a proof: the least objective is between "
            f"{bound:.6g} and the {value:.6g} found; raise the budget",
            ConvergenceWarning,
        )
    centers = None if centers is None else centers[:n_found]
    model = NearestRow(rows, labels, measure) if centers is None else CenterModel(centers)
    result = ExactPartition(
        "exact", labels, n_found, centers=centers, objective=value, converged=optimal, model=model
    )
    result.optimal, result.lower_bound = optimal, bound
    return result


def count_partitions(n_rows: int, n_clusters: int) -> int:
    """Count the ways to divide rows into clusters: the Stirling number of the second kind.

    Parameters
    ----------
    n_rows, n_clusters : int
        Neither may be negative. No cluster is empty, and clusters have no order.

    Returns
    -------
    int
        The exact count.

    Examples
    --------
    >>> count_partitions(20, 4)
    45232115901
    """
    n, k = as_count(n_rows, "n_rows", least=0), as_count(n_clusters, "n_clusters", least=0)
    if k > n:
        return 0
    onto: int = sum((-1) ** (k - used) * comb(k, used) * used**n for used in range(k + 1))
    return onto // factorial(k)
