"""Least squares on rows that arrive in parts."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

import numpy as np

from veche._inputs import FLOAT64, allocate, as_number, as_sample_weight
from veche._native import identify as native
from veche._typing import Floats
from veche.identify._lstsq import (
    COMPLEX128,
    Solution,
    as_parts,
    as_rcond,
    as_system,
    blank_solution,
    stacked,
    with_scalars,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class LeastSquaresStream:
    """A least-squares problem whose rows arrive in parts, in memory that does not grow with them.

    The first part fixes the columns, and whether they are complex. A stream pickles, so parts can
    be added in other processes and merged.

    Attributes
    ----------
    n_rows : int
        The rows seen so far.

    Examples
    --------
    >>> stream = LeastSquaresStream().add([[1, 0], [1, 1]], [1, 3]).add([[1, 2]], [5])
    >>> stream.solve().coef.round(12)
    array([1., 2.])
    """

    def __init__(self) -> None:
        self.n_rows = 0
        self._layout: tuple[int, tuple[int, ...], bool] = (0, (), False)  # p, b's columns, complex
        self._state: Floats = np.empty(0)

    def add(
        self,
        A: ArrayLike,
        b: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> LeastSquaresStream:
        """Take in the rows of one problem, given as to `lstsq`, and return the stream."""
        design, targets = as_system(A, b, self.n_rows > 0 and self._layout[2])
        if design.ndim != 2:
            raise ValueError(f"A must be 2-D, but has the shape {design.shape}")
        n, p = design.shape
        self._adopt((p, targets.shape[1:], design.dtype == COMPLEX128))
        columns = stacked(targets, (n, prod(targets.shape[1:])))
        weights = as_sample_weight(sample_weight, n)
        native.add(self._fields(), as_parts(design), columns, weights, n_threads)
        self.n_rows += n
        return self

    def merge(self, other: LeastSquaresStream) -> LeastSquaresStream:
        """Take in the rows that another stream has seen, and return this one."""
        if other.n_rows:
            self._adopt(other._layout)
            native.merge(self._fields(), other._fields())
            self.n_rows += other.n_rows
        return self

    def solve(self, *, ridge: float = 0.0, rcond: float | None = None) -> Solution:
        """Return what `lstsq` would for the rows so far. More may be added afterward."""
        if not self.n_rows:
            raise ValueError("the stream has no rows; add some first")
        p, sides, is_complex = self._layout
        solution = blank_solution((), p, sides, COMPLEX128 if is_complex else FLOAT64)
        outputs = (as_parts(solution.coef), *solution[1:])
        native.solve(self._fields(), as_number(ridge, "ridge"), as_rcond(rcond), outputs)
        return with_scalars(solution)

    def _adopt(self, layout: tuple[int, tuple[int, ...], bool]) -> None:
        if not self.n_rows:
            self._layout = layout
            size = native.stream_size(layout[0], prod(layout[1]), layout[2])
            self._state = allocate((size,), FLOAT64, "use fewer columns")
            self._state[:] = 0
        elif layout != self._layout:
            new, old = (
                f"{p} {'complex' if is_complex else 'real'} columns with b of the shape {(-1, *m)}"
                for p, m, is_complex in (layout, self._layout)
            )
            raise ValueError(f"these rows have {new}, but the earlier ones had {old}")

    def _fields(self) -> tuple[int, int, bool, int, Floats]:
        p, sides, is_complex = self._layout
        return p, prod(sides), is_complex, self.n_rows, self._state
