"""Filling a row's gaps from the small groups of rows that it is near.

A column's median would put rows of different clusters at one place between them, and the single
nearest group would make clumps where there were none.
"""

from __future__ import annotations

import numpy as np

from veche._typing import Floats
from veche._warnings import silenced
from veche.cluster import kmeans
from veche.distance import cdist

_MOST_DONORS = 50
_ROWS_PER_DONOR = 10
_BLUR = 3  # the groups are fitted so tightly that their own variance would still give clumps
_FEWEST_VALUES = 3  # behind a donor's mean; fewer would be data, or noise


def find_donors(standard: Floats) -> tuple[Floats, float]:
    """Return the means of groups of similar rows, and the variance of a value about its mean."""
    known = ~np.isnan(standard)
    count = min(_MOST_DONORS, int(known.any(axis=1).sum()) // _ROWS_PER_DONOR)
    if count < 2:
        return np.zeros((1, standard.shape[1])), 1.0
    with silenced():
        groups = kmeans(standard, count, max_iter=10, n_threads=1)
    n_values = groups.memberships.T @ known
    donors = np.where(n_values >= _FEWEST_VALUES, np.asarray(groups.centers), 0)
    variance = (groups.objective or 0) / int(known.sum())
    return donors[groups.sizes >= _FEWEST_VALUES], variance + 1e-6


def fill_gaps(standard: Floats, donors: Floats, variance: float) -> Floats:
    """Fill standardized rows in place, and return them. A row of nothing but gaps becomes 0."""
    gaps = np.isnan(standard)
    standard[gaps.all(axis=1)] = 0
    rows = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))
    if len(rows):
        squares = cdist(standard[rows], donors, "nan_euclidean", n_threads=1) ** 2
        squares *= 1 - gaps[rows].mean(axis=1, keepdims=True)  # over the known columns alone
        weights = np.exp((squares.min(axis=1, keepdims=True) - squares) / (2 * _BLUR * variance))
        blends = weights @ donors / weights.sum(axis=1, keepdims=True)
        standard[rows] = np.where(gaps[rows], blends, standard[rows])
    return standard
