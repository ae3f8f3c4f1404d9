"""Linear least squares and the pseudoinverse, real or complex."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from veche._inputs import FLOAT64, allocate, as_array, as_number, as_reals
from veche._native import identify as native
from veche._typing import Progress, Reals

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Numbers: TypeAlias = np.ndarray[Any, Any]  # real or complex

COMPLEX128 = np.dtype(np.complex128)


class Solution(NamedTuple):
    """The answer to a least-squares problem. For a batch, every field has its leading axes.

    Attributes
    ----------
    coef : ndarray of shape (p,) or (p, m)
        The coefficients, as float64 or complex128.
    rank : int
        The number of independent columns.
    condition : float
        The 2-norm condition number of the weighted columns at unit length, to about two digits;
        infinite if they are dependent.
    residual : float or ndarray of shape (m,)
        The weighted sum of squared errors, without the ridge's penalty.
    """

    coef: Numbers
    rank: Any
    condition: Any
    residual: Any


def lstsq(
    A: ArrayLike,
    b: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    ridge: float = 0.0,
    rcond: float | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Solution:
    """Find the x that minimizes ``sum(w * abs(A @ x - b)**2) + ridge * sum(abs(x)**2)``.

    Of several such x it returns the shortest, as the pseudoinverse does. A column's unit does not
    affect the rank, so a column of small numbers is never taken for noise.

    Parameters
    ----------
    A : array_like of shape (..., n, p)
        Real or complex. Leading axes make a batch of separate problems.
    b : array_like of shape (..., n) or (..., n, m)
        One right-hand side, or m of them.
    sample_weight : array_like of shape (n,) or (..., n), optional
        The weights w.
    ridge : float, default 0
        The penalty on the squared coefficients.
    rcond : float, optional
        A column is dependent if the others leave no more than this share of its length. The default
        is ``max(n, p, 128)`` times float64's epsilon.
    n_threads : int, optional
        By default, every CPU. The result does not depend on it.
    progress : bool or callable, optional
        True shows a bar; a function is given the share of the work done.

    Returns
    -------
    Solution
        With the fields `coef`, `rank`, `condition` and `residual`.

    Examples
    --------
    >>> solution = lstsq([[1, 1], [2, 2]], [2, 4])
    >>> solution.coef.round(12), solution.rank
    (array([1., 1.]), 1)
    """
    if sample_weight is None and rcond is None and type(ridge) is float:
        # A small problem takes less time to solve than to check, so the usual one goes straight in.
        fields = native.lstsq_plain(A, b, ridge, n_threads, progress)
        if fields is not None:
            return tuple.__new__(Solution, fields)
    design, targets = as_system(A, b)
    *batch, n, p = design.shape
    sides = targets.shape[design.ndim - 1 :]
    solution = blank_solution(tuple(batch), p, sides, design.dtype)
    if prod(batch):
        native.lstsq(
            stacked(design, design.shape),
            stacked(targets, (*batch, n, prod(sides))),
            prod(batch),
            design.dtype == COMPLEX128,
            _as_weights(sample_weight, (*batch, n)),
            as_number(ridge, "ridge"),
            as_rcond(rcond),
            (as_parts(solution.coef), *solution[1:]),
            n_threads,
            progress,
        )
    return with_scalars(solution)


def pinv(
    A: ArrayLike,
    *,
    rcond: float | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Numbers:
    """Return the Moore-Penrose pseudoinverse, with the rank decided as in `lstsq`.

    Parameters
    ----------
    A : array_like of shape (..., n, p)
        Real or complex. Leading axes make a batch.
    rcond, n_threads, progress
        As in `lstsq`.

    Returns
    -------
    ndarray of shape (..., p, n)
        Of float64 or complex128.

    Examples
    --------
    >>> pinv([[1, 1], [2, 2]]).round(12)
    array([[0.1, 0.2],
           [0.1, 0.2]])
    """
    design = _as_design(A, is_complex=False)
    *batch, n, p = design.shape
    inverse = allocate((*batch, p, n), np.result_type(design, FLOAT64), "lstsq needs no inverse")
    if prod(batch):
        native.pinv(
            stacked(design, design.shape),
            prod(batch),
            design.dtype == COMPLEX128,
            as_rcond(rcond),
            as_parts(inverse),
            n_threads,
            progress,
        )
    return inverse


def as_numbers(values: Any, name: str, is_complex: bool = False) -> Numbers:
    """Return `as_reals`, or contiguous complex128 if the values are complex or are wanted so."""
    array = as_array(values, name)
    if array.dtype.kind != "c":
        reals = as_reals(values, name)
        return reals.astype(COMPLEX128) if is_complex else reals
    if hasattr(values, "filled"):
        array = values.filled(np.nan)
    return np.require(array, COMPLEX128, ["C", "A"])


def as_parts(numbers: Numbers) -> Reals:
    """View complex numbers as C takes them, with the real and imaginary parts side by side."""
    return numbers.view(FLOAT64) if numbers.dtype == COMPLEX128 else numbers


def _as_design(A: Any, is_complex: bool) -> Numbers:
    design = as_numbers(A, "A", is_complex)
    if design.ndim < 2:
        hint = "; for one column, pass A.reshape(-1, 1)" if design.ndim == 1 else ""
        raise ValueError(f"A must be at least 2-D, but has the shape {design.shape}{hint}")
    return design


def as_system(A: Any, b: Any, is_complex: bool = False) -> tuple[Numbers, Numbers]:
    """Return A and b, both real or both complex, with as many rows as each other."""
    targets = as_numbers(b, "b")
    design = _as_design(A, is_complex or targets.dtype == COMPLEX128)
    rows = design.shape[:-1]
    if rows not in (targets.shape, targets.shape[:-1]):
        raise ValueError(
            f"b must have a value or a row for each row of A {rows}, "
            f"but has the shape {targets.shape}"
        )
    return design, as_numbers(targets, "b", design.dtype == COMPLEX128)


def _as_weights(sample_weight: ArrayLike | None, rows: tuple[int, ...]) -> Any:
    if sample_weight is None:
        return None
    weights = as_reals(sample_weight, "sample_weight", FLOAT64)
    if weights.shape not in (rows, rows[-1:]):
        raise ValueError(
            f"sample_weight must have one value per row {rows}, but has the shape {weights.shape}"
        )
    return np.ascontiguousarray(np.broadcast_to(weights, rows))


def as_rcond(rcond: float | None) -> float:
    """Return `rcond` as C takes it."""
    return 0.0 if rcond is None else as_number(rcond, "rcond") or 1e-300  # to C, 0 is the default


def stacked(matrices: Numbers, shape: tuple[int, ...]) -> Reals:
    """Lay a batch of matrices of this shape one below another, as C takes them."""
    return as_parts(matrices.reshape(prod(shape[:-1]), shape[-1]))


def blank_solution(
    batch: tuple[int, ...], p: int, sides: tuple[int, ...], dtype: np.dtype[Any]
) -> Solution:
    """Return room for the answers; `sides` is the shape of a row of b."""
    coef = allocate((*batch, p, *sides), np.result_type(dtype, FLOAT64), "pass fewer columns of b")
    return Solution(coef, np.empty(batch, np.int64), np.empty(batch), np.empty(batch + sides))


def with_scalars(solution: Solution) -> Solution:
    """Turn the fields that have no axes into Python numbers."""
    return Solution(*(field if field.ndim else field.item() for field in solution))
