"""Indices of a fuzzy partition, from its centers and memberships."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veche._inputs import FLOAT64, as_matrix, as_number
from veche._native import validity as native
from veche.cluster import Partition
from veche.validity._index import index

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@index(higher_is_better=False)
def xie_beni(
    X: ArrayLike,
    partition: Partition | ArrayLike,
    *,
    m: float | None = None,
    n_threads: int | None = None,
) -> float:
    """Compute Xie and Beni's index, ``J / (n * sep)``.

    J sums the squared distances from rows to centers, weighted by the memberships to the power m,
    and sep is the least squared distance between two centers.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows that were fitted.
    partition : Partition, or array-like of shape (c, d)
        A partition with at least two centers; or the centers alone, which stand for the fuzzy
        c-means partition around them.
    m : float, optional
        The power in J. By default the fit's own, or 2 if it has none.
    n_threads : int, optional
        By default, every CPU that the process may use.

    Returns
    -------
    float
        Lower is better; infinite if two centers coincide.

    Examples
    --------
    >>> round(xie_beni([[0], [2], [8], [10]], [[1], [9]]), 6)
    0.015373
    """
    return _scores(X, partition, m, 1, n_threads)["xie_beni"]


@index(higher_is_better=False)
def kwon(
    X: ArrayLike,
    partition: Partition | ArrayLike,
    *,
    m: float | None = None,
    n_threads: int | None = None,
) -> float:
    """Compute Kwon's index, ``(J + mean |center - data mean|^2) / sep``.

    Parameters
    ----------
    X, partition, m, n_threads
        As in `xie_beni`.

    Returns
    -------
    float
        Lower is better; infinite if two centers coincide.

    Examples
    --------
    >>> round(kwon([[0], [2], [8], [10]], [[1], [9]]), 6)
    0.311494
    """
    return _scores(X, partition, m, 1, n_threads)["kwon"]


@index(higher_is_better=False)
def tang_sun_sun(
    X: ArrayLike,
    partition: Partition | ArrayLike,
    *,
    m: float | None = None,
    n_threads: int | None = None,
) -> float:
    """Compute Tang, Sun and Sun's index, ``(J + mean |center - center|^2) / (sep + 1 / c)``.

    Parameters
    ----------
    X, partition, m, n_threads
        As in `xie_beni`.

    Returns
    -------
    float
        Lower is better. The term 1 / c makes it depend on the units of X.

    Examples
    --------
    >>> round(tang_sun_sun([[0], [2], [8], [10]], [[1], [9]]), 6)
    1.053265
    """
    return _scores(X, partition, m, 1, n_threads)["tang_sun_sun"]


@index(higher_is_better=True)
def fuzzy_silhouette(
    X: ArrayLike,
    partition: Partition | ArrayLike,
    *,
    m: float | None = None,
    alpha: float = 1.0,
    n_threads: int | None = None,
) -> float:
    """Average silhouette widths taken to the centers, favoring the rows that clearly belong.

    Parameters
    ----------
    X, partition, n_threads
        As in `xie_beni`.
    m : float, optional
        Sets the memberships when only centers are given; 2 by default.
    alpha : float, default 1
        A row weighs the gap between its two greatest memberships, to this power.

    Returns
    -------
    float
        From -1 to 1; higher is better.

    Examples
    --------
    >>> round(fuzzy_silhouette([[0], [2], [8], [10]], [[1], [9]]), 6)
    0.873144
    """
    return _scores(X, partition, m, alpha, n_threads)["silhouette"]


def _scores(
    X: ArrayLike,
    partition: Partition | ArrayLike,
    m: float | None,
    alpha: float,
    n_threads: int | None,
) -> dict[str, float]:
    rows, memberships = as_matrix(X), None
    power = as_number(getattr(partition, "m", 2) if m is None else m, "m")
    fit_m = getattr(partition, "m", power)
    if not isinstance(partition, Partition):
        centers = as_matrix(partition, "centers")
    elif partition.centers is None:
        raise ValueError(f"the index needs centers, and {partition.method} gives none")
    elif len(partition.labels) != len(rows):
        raise ValueError(f"X has {len(rows)} rows and the partition has {len(partition.labels)}")
    else:
        centers = as_matrix(partition.centers, "centers")
        if partition.method != "fuzzy_cmeans":  # whose memberships need not be stored
            memberships = as_matrix(partition.memberships, "memberships", FLOAT64)
    alpha = as_number(alpha, "alpha")
    return native.score_fuzzy(rows, centers, memberships, fit_m, power, alpha, n_threads)
