"""Indices that compare two labelings of the same rows."""

from __future__ import annotations

from veche._native import validity as native
from veche._typing import Integers
from veche.validity._index import Labels, Noise, coded, index


@index(higher_is_better=True)
def adjusted_rand(a: Labels, b: Labels, *, noise: Noise = "warn") -> float:
    """Measure how often two labelings treat a pair of rows alike, corrected for chance.

    Parameters
    ----------
    a, b : array-like of shape (n,), or Partition
        Labels of any type. -1, None and NaN mark a row as unassigned.
    noise : {"warn", "omit", "cluster", "singletons"}, default "warn"
        What becomes of unassigned rows. ``omit`` leaves them out; so does ``warn``, which also
        reports the share of rows covered. ``cluster`` makes one cluster of them, as scikit-learn
        does, and ``singletons`` a cluster of each.

    Returns
    -------
    float
        1 for equal partitions, and 0 on average for unrelated ones.

    Examples
    --------
    >>> round(adjusted_rand([0, 0, 1, 1], ["x", "x", "y", "z"]), 3)
    0.571
    """
    return native.adjusted_rand(*_both(a, b, noise))


@index(higher_is_better=True)
def normalized_mutual_info(a: Labels, b: Labels, *, noise: Noise = "warn") -> float:
    """Divide the mutual information of two labelings by the mean of their entropies.

    Parameters
    ----------
    a, b, noise
        As in `adjusted_rand`.

    Returns
    -------
    float
        From 0 for independent labelings to 1 for equal partitions.

    Examples
    --------
    >>> round(normalized_mutual_info([0, 0, 1, 1], [0, 0, 1, 2]), 3)
    0.8
    """
    return native.normalized_mutual_info(*_both(a, b, noise))


@index(higher_is_better=True)
def matched_accuracy(a: Labels, b: Labels, *, noise: Noise = "warn") -> float:
    """Find the share of rows that agree, once the clusters are matched one to one at best.

    Parameters
    ----------
    a, b, noise
        As in `adjusted_rand`. The rows of a cluster left without a partner count as errors.

    Returns
    -------
    float
        1 for equal partitions.

    Examples
    --------
    >>> matched_accuracy([0, 0, 1, 1], [5, 5, 5, 2])
    0.75
    """
    return native.matched_accuracy(*_both(a, b, noise))


def _both(a: Labels, b: Labels, noise: Noise) -> tuple[Integers, Integers]:
    codes = coded(a, noise, "a")
    return codes, coded(b, noise, "b", len(codes))
