"""Indices of the scatter about the clusters' means."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veche._inputs import as_choice, as_matrix
from veche._native import validity as native
from veche.validity._index import Labels, Noise, coded, index

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

CRITERIA = ("trace", "determinant", "invariant_trace", "invariant_determinant")
_INDICES = ("calinski_harabasz", "davies_bouldin", *CRITERIA)  # as in veche_scatter_index


@index(higher_is_better=True)
def calinski_harabasz(
    X: ArrayLike, labels: Labels, *, noise: Noise = "warn", n_threads: int | None = None
) -> float:
    """Divide the variance between the clusters by the variance within them.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    labels : array-like of shape (n,), or Partition
        Labels of any type, for 2 to n - 1 clusters. -1, None and NaN mark a row as unassigned.
    noise : {"warn", "omit", "cluster", "singletons"}, default "warn"
        What becomes of unassigned rows, as in `adjusted_rand`.
    n_threads : int, optional
        By default, every CPU that the process may use.

    Returns
    -------
    float
        Higher is better; infinite if no cluster has a spread.

    Examples
    --------
    >>> round(calinski_harabasz([[0], [2], [8], [10]], [0, 0, 1, 1]), 3)
    32.0
    """
    return _score("calinski_harabasz", X, labels, noise, n_threads)


@index(higher_is_better=False)
def davies_bouldin(
    X: ArrayLike, labels: Labels, *, noise: Noise = "warn", n_threads: int | None = None
) -> float:
    """Average, over the clusters, the worst ratio of two clusters' radii to their means' distance.

    Parameters
    ----------
    X, labels, noise, n_threads
        As in `calinski_harabasz`.

    Returns
    -------
    float
        Lower is better; infinite if two means coincide.

    Examples
    --------
    >>> davies_bouldin([[0], [2], [8], [10]], [0, 0, 1, 1])
    0.25
    """
    return _score("davies_bouldin", X, labels, noise, n_threads)


@index(higher_is_better=False)
def scatter(
    X: ArrayLike,
    labels: Labels,
    criterion: str = "trace",
    *,
    noise: Noise = "warn",
    n_threads: int | None = None,
) -> float:
    """Measure W, the matrix of scatter within the clusters, alone or against the total scatter T.

    Parameters
    ----------
    X, labels, noise, n_threads
        As in `calinski_harabasz`, but one cluster will do.
    criterion : {"trace", "determinant", "invariant_trace", "invariant_determinant"}
        tr W, the sum of squares; det W; tr(inv(T) W); or det W / det T, Wilks's lambda. No
        invertible linear map of the columns changes the last two.

    Returns
    -------
    float
        Lower is better. All four tend to fall as clusters are added, so compare partitions with
        equally many.

    Raises
    ------
    ValueError
        For all but the trace, if a column is redundant or there are too few rows.

    Examples
    --------
    >>> scatter([[0], [2], [8], [10]], [0, 0, 1, 1])
    4.0
    """
    as_choice(criterion, "criterion", CRITERIA)
    return _score(criterion, X, labels, noise, n_threads)


def _score(name: str, X: ArrayLike, labels: Labels, noise: Noise, n_threads: int | None) -> float:
    rows = as_matrix(X)
    return native.scatter(rows, coded(labels, noise, n=len(rows)), _INDICES.index(name), n_threads)
