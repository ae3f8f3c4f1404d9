"""The linear assignment problem."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64, as_array, as_reals
from veche._native.assignment import solve
from veche._typing import Integers, Progress

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["linear_sum_assignment"]


def linear_sum_assignment(
    cost_matrix: ArrayLike,
    maximize: bool = False,
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[Integers, Integers]:
    """Pair rows with columns, each at most once, at the least total cost.

    Parameters
    ----------
    cost_matrix : array-like of shape (n, m) or (n_problems, n, m)
        The cost of each pair. ``inf`` (``-inf`` when maximizing) forbids a pair. Integers are
        solved exactly at any magnitude. A 3-D array is a batch of problems.
    maximize : bool, default False
        Seek the greatest total instead.
    n_threads : int, optional
        The threads that share a batch. By default, every CPU that the process may use.
    progress : bool or callable, optional
        True shows a bar; a callable receives the share of the work done.

    Returns
    -------
    rows, cols : ndarray of shape (min(n, m),) or (n_problems, min(n, m))
        The pairs, in rising order of row.

    Raises
    ------
    ValueError
        If a cost is NaN or masked, or if every assignment has a forbidden pair.

    Examples
    --------
    >>> linear_sum_assignment([[4, 1, 3], [2, 0, 5], [3, 2, 2]])
    (array([0, 1, 2]), array([1, 0, 2]))
    """
    cost: Any = cost_matrix
    # A small problem takes less time than its conversion, so the usual input goes without.
    is_integer = False
    if not (type(cost) is np.ndarray and cost.dtype is FLOAT64 and cost.flags.carray):
        cost = _as_costs(cost)
        is_integer = cost.dtype.kind == "i"
    if not 2 <= cost.ndim <= 3:
        raise ValueError(
            f"cost_matrix must be a matrix (2-D) or a batch of them (3-D), not {cost.ndim}-D"
        )
    return solve(cost, is_integer, maximize, n_threads, progress)


def _as_costs(values: Any) -> np.ndarray[Any, Any]:
    """Return contiguous int64 for integers, and otherwise float64."""
    cost = as_array(values, "cost_matrix")
    if cost.dtype.kind not in "iu" or np.any(getattr(values, "_mask", False)):
        return as_reals(values, "cost_matrix", FLOAT64)
    if cost.dtype.kind == "u" and cost.dtype.itemsize == 8:
        cost = cost ^ np.uint64(2**63)  # lowers every cost by 2**63, into the range of int64
    return np.require(cost, np.int64, ["C", "A"])
