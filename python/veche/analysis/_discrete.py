"""Keeping a category from deciding a split by itself.

A category's levels lie apart by construction, as do the values of a column that has only a few, so
every method is drawn to split there. Such a split counts only if other columns agree with it.
"""

from __future__ import annotations

import numpy as np

from veche._typing import Booleans, Floats, Integers
from veche.analysis._features import FEW_VALUES
from veche.table import Coded

_ROWS_PER_VALUE = 5  # in a smaller table every column has few values
_SIGNIFICANCE = 0.01
_MOST_COMPARED = 200  # columns
_MOST_REPEATS = 0.2  # of the columns
_DECISIVE = 0.9  # total variation between two clusters' levels
_SMALLEST_SIDE = 0.05  # of the rows


class DiscreteColumns:
    """A sample with every column in a few bins, numeric columns first. A gap is -1."""

    def __init__(self, coded: Coded) -> None:
        n, p = coded.numbers.shape
        self.bins: Integers = np.empty((p + coded.codes.shape[1], n), np.int64)
        self.bins[p:] = coded.codes.T
        self.is_discrete: Booleans = np.arange(len(self.bins)) >= p
        for j, column in enumerate(coded.numbers.T):
            known = np.sort(column[~np.isnan(column)])
            edges = np.unique(known)
            self.is_discrete[j] = len(edges) <= min(FEW_VALUES, n // _ROWS_PER_VALUE)
            if len(edges) > FEW_VALUES:
                edges = np.unique(known[len(known) * np.arange(1, FEW_VALUES) // FEW_VALUES])
            self.bins[j] = np.where(np.isnan(column), -1, np.searchsorted(edges, column))
        highest = self.bins.max(axis=1, keepdims=True)
        self.varies: Booleans = ((self.bins >= 0) & (self.bins < highest)).any(axis=1)
        self.varies[:p] = np.fmin.reduce(coded.numbers) < np.fmax.reduce(coded.numbers)

    def unrelated(self) -> Booleans:
        """Mark the discrete columns that a G-test relates to no other column."""
        marked = self.is_discrete & self.varies
        columns = np.flatnonzero(self.varies)
        for j in np.flatnonzero(marked):
            others = columns[columns != j][:_MOST_COMPARED]
            marked[j] = len(others) > 0 and not any(
                _p_value(_counts(self.bins[j], self.bins[other])) * len(others) < _SIGNIFICANCE
                for other in others
            )
        return marked

    def repeats(self) -> Booleans:
        """Mark the discrete columns that only rename an earlier one, as a code does its label.

        If those are much of the table, they are taken for columns that agree.
        """
        marked, seen = np.zeros(len(self.bins), bool), set()
        for j in np.flatnonzero(self.is_discrete & self.varies):
            _, firsts, codes = np.unique(self.bins[j], return_index=True, return_inverse=True)
            pattern = firsts[codes].tobytes()
            marked[j] = pattern in seen
            seen.add(pattern)
        marked &= marked.sum() < _MOST_REPEATS * self.varies.sum()
        return marked

    def sole_decider(self, labels: Integers, used: Booleans) -> tuple[int, int, int] | None:
        """Return a discrete column, and the largest two clusters that no other tells apart."""
        columns, sizes = np.flatnonzero(self.is_discrete & used), np.bincount(labels + 1)[1:]
        large = np.flatnonzero(sizes >= _SMALLEST_SIDE * len(labels))
        if len(columns) == 0 or len(large) < 2 or used.sum() == 1:
            return None
        contrasts = [contrast(labels, self.bins[j])[np.ix_(large, large)] for j in columns]
        decides = np.array(contrasts) >= _DECISIVE
        at_stake = np.minimum.outer(sizes[large], sizes[large]) * (decides.sum(axis=0) == 1)
        a, b = np.unravel_index(at_stake.argmax(), at_stake.shape)
        if at_stake[a, b] == 0:
            return None
        return int(columns[decides[:, a, b].argmax()]), int(large[a]), int(large[b])


def contrast(labels: Integers, levels: Integers) -> Floats:
    """Return the total variation between each two clusters' shares of the levels, from 0 to 1."""
    counts = _counts(labels, levels)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    variation: Floats = np.abs(shares[:, None] - shares).sum(axis=2) / 2
    return variation


def cross_counts(a: Integers, b: Integers, n_clusters: int = 0) -> Integers:
    """Count the rows by both labels, with -1 first and room for at least `n_clusters` of a."""
    height, width = max(int(a.max()) + 1, n_clusters) + 1, b.max() + 2
    return np.bincount((a + 1) * width + b + 1, minlength=height * width).reshape(height, width)


def _counts(a: Integers, b: Integers) -> Integers:
    return cross_counts(a, b)[1:, 1:]


def _p_value(counts: Integers) -> float:
    from scipy.special import chdtrc, xlogy

    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = 2 * xlogy(counts, counts / expected).sum()
    return float(chdtrc((counts.shape[0] - 1) * (counts.shape[1] - 1), max(statistic, 0)))
