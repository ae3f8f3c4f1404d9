"""Columns cut at round numbers, on which rules and profiles are counted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from veche._typing import Booleans, Floats, Integers

if TYPE_CHECKING:
    from veche.table import Coded, Column

N_BINS = 64  # the last holds the gaps; no column has that many levels


class Bins:
    """Each row's bin in each column, numeric columns first.

    A numeric column's bin b holds the values above ``cuts[b - 1]`` and up to ``cuts[b]``. A
    categorical column's bins are its levels.
    """

    def __init__(self, coded: Coded, columns: Sequence[Column]) -> None:
        self.cuts = [_round_cuts(column) for column in coded.numbers.T]
        self.n_numeric = len(self.cuts)
        numeric = [
            np.where(np.isnan(column), -1, np.searchsorted(cuts, column))
            for cuts, column in zip(self.cuts, coded.numbers.T, strict=True)
        ]
        bins = np.column_stack([*numeric, *coded.codes.T])
        self.of_row: Integers = np.where(bins < 0, N_BINS - 1, bins)
        self._cells = self.of_row + N_BINS * np.arange(bins.shape[1])
        self.may_name: Booleans = np.ones((len(columns), N_BINS - 1), bool)
        for j, column in enumerate(columns):
            self.may_name[j, list(column.rare)] = False

    def count(self, rows: Booleans, weights: Floats | None = None) -> Integers:
        """Return the number or the weight of these rows in each column and bin, gaps aside."""
        d = self._cells.shape[1]
        repeated = None if weights is None else weights[rows].repeat(d)
        cells = np.bincount(self._cells[rows].ravel(), repeated, N_BINS * d)
        return cells.reshape(-1, N_BINS)[:, :-1]


def _round_cuts(column: Floats) -> Floats:
    """Return the number with the fewest digits in each stretch between quantiles."""
    known = np.sort(column[~np.isnan(column)])
    if len(known) == 0:
        return known
    marks = np.unique(known)
    if len(marks) >= N_BINS:
        marks = np.unique(known[np.linspace(0, len(known) - 1, N_BINS - 1).astype(int)])
    low, high = marks[:-1], marks[1:]
    cuts, middle = low.copy(), low / 2 + high / 2
    with np.errstate(all="ignore"):
        finest = np.floor(np.log10(high - low))
        for exponent in (finest - 1, finest, finest + 1, finest + 2):
            # Only whole powers of ten are exact, so fractions divide by one.
            up, down = 10 ** np.maximum(-exponent, 0), 10 ** np.maximum(exponent, 0)
            rounded = np.floor(middle * up / down + 0.499) * down / up
            cuts = np.where((low <= rounded) & (rounded < high), rounded, cuts)
    return cuts + 0.0
