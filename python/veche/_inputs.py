"""Turning what callers pass into what the C library takes.

Types and shapes are checked here. Values (NaN, signs, ranges) are checked once, in C.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._native import core
from veche._typing import Floats, Integers, RandomState, Reals

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

FLOAT64 = np.dtype(np.float64)
FLOAT32 = np.dtype(np.float32)

_LARGEST_COUNT = 2**62
_TRUSTED_BYTES = 2**27
_LONG_FRAME = 500  # rows; below this, asking for its types takes longer than boxing it
_TALL = 1000  # rows per column; NumPy turns a flatter table from columns to rows as fast as we do


def as_array(values: Any, name: str) -> np.ndarray[Any, Any]:
    """Return a NumPy array of any dtype, refusing sparse and ragged input."""
    if hasattr(
        type(values), "toarray"
    ):  # a frame's columns are attributes too, but not of its type
        raise TypeError(f"{name} is sparse; pass {name}.toarray()")
    if hasattr(type(values), "select_dtypes") and hasattr(type(values), "to_numpy"):
        values = values.to_numpy()  # a frame takes twenty times as long to answer NumPy
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length") from None


def as_cells(values: Any) -> np.ndarray[Any, Any]:
    """Return an array of Python objects, each of the type that it had."""
    return np.array(values.astype(object) if hasattr(values, "astype") else values, dtype=object)


def may_be_rounded(array: np.ndarray[Any, Any]) -> bool:
    """Tell whether NumPy may have rounded integers in making this array."""
    return array.dtype == FLOAT64 and bool(((abs(array) >= 2**53) & np.isfinite(array)).any())


def as_reals(values: Any, name: str, dtype: DTypeLike | None = None) -> Reals:
    """Return a contiguous array of `dtype`, by default float32 for float32 and else float64.

    Masked and missing cells become NaN. The result may be the input itself: never write to it.
    """
    if _would_be_boxed(values):
        values = values.to_numpy(FLOAT64, na_value=np.nan)
    array = as_array(values, name)
    if dtype is None:
        dtype = FLOAT32 if array.dtype.type is np.float32 else FLOAT64
    if is_masked(values):
        array = array.astype(FLOAT64 if array.dtype.kind in "biuf" else object)
        array[values.mask] = np.nan
    if array.dtype.kind not in "biuf":
        array = _parse_cells(array, name, getattr(values, "columns", None))
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    by_columns = array.ndim == 2 and array.strides[0] == array.itemsize  # as a data frame is
    if by_columns and array.dtype == dtype and len(array) >= _TALL * array.shape[1]:
        rows = np.empty(array.shape, dtype)
        core.join_columns(list(array.T), rows)
        return rows
    with np.errstate(over="ignore"):  # C reports the infinity, with its place
        return np.array(array, dtype=dtype, order="C")


def as_matrix(X: ArrayLike, name: str = "X", dtype: DTypeLike | None = None) -> Reals:
    """Return `as_reals` of a table with one row per object."""
    # Small calls spend much of their time here, so the usual input takes a short way.
    if (
        type(X) is np.ndarray
        and (X.dtype is dtype or (dtype is None and (X.dtype is FLOAT64 or X.dtype is FLOAT32)))
        and X.ndim == 2
        and X.flags.carray
    ):
        return X
    matrix = as_reals(X, name, dtype)
    if matrix.ndim != 2:
        remedy = f"; pass [{name}] for one row, or {name}.reshape(-1, 1) for one column"
        hint = remedy if matrix.ndim == 1 else ""
        raise ValueError(
            f"{name} must be 2-D, with one row per object, but has the shape {matrix.shape}{hint}"
        )
    return matrix


def as_vector(values: ArrayLike, name: str, length: int, per: str) -> Floats:
    """Return `length` float64 numbers, one `per` row or column."""
    vector: Any = as_reals(values, name, FLOAT64)
    if vector.shape != (length,):
        raise ValueError(
            f"{name} must have one value per {per} ({length}), but has the shape {vector.shape}"
        )
    return vector  # type: ignore[no-any-return]


def as_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Return one weight per row, or None."""
    if sample_weight is None:
        return None
    return as_vector(sample_weight, "sample_weight", n_rows, "row")


def as_count(value: Any, name: str, least: int = 1) -> int:
    """Return a whole number of at least `least` that C can hold."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    count = operator.index(value)
    if count < least:
        raise ValueError(f"{name} is {count}; it must be at least {least}")
    return min(count, _LARGEST_COUNT)


def as_number(value: Any, name: str) -> float:
    """Return a float, which may be infinite or NaN."""
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def as_choice(value: Any, name: str, choices: Sequence[str]) -> int:
    """Return the position of `value` among `choices`, which list a C enum in its order."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}; choose one of {', '.join(choices)}")
    return choices.index(value)


def as_seed(random_state: RandomState) -> int:
    """Return a 64-bit seed: the number given, a draw from a generator, or a fresh one for None."""
    if random_state is None:
        random_state = np.random.default_rng()
    if hasattr(random_state, "bytes"):
        return int.from_bytes(random_state.bytes(8), "little")
    as_count(random_state, "random_state", least=0)
    return operator.index(random_state) % 2**64


def as_labels(
    labels: Any, name: str = "labels", length: int | None = None, *, keep_minus_one: bool = False
) -> tuple[Integers, np.ndarray[Any, Any]]:
    """Code labels of any type as 0, 1, ..., and return the codes and the label of each code.

    Codes follow the labels' sorted order, or first appearance if they cannot be sorted. None, NaN,
    masked cells and, unless it is kept, the number -1 mean "unassigned" and get the code -1. A
    `Partition` stands for its labels.
    """
    if hasattr(labels, "n_clusters"):
        labels = labels.labels
    array = as_array(labels, name)
    if not isinstance(labels, np.ndarray) and (array.dtype.kind in "US" or may_be_rounded(array)):
        array = as_cells(labels)  # beside a NaN, NumPy rounds integers; beside words, it spells it
    if array.ndim != 1 or length not in (None, len(array)):
        wanted = "be 1-D" if length is None else f"have one label per row ({length})"
        raise ValueError(f"{name} must {wanted}, but has the shape {array.shape}")
    assigned = ~_unassigned(array, keep_minus_one)
    if is_masked(labels):
        assigned &= ~labels.mask
    if assigned.all():
        return _factorize(array)
    codes = np.full(len(array), -1, dtype=np.int64)
    codes[assigned], names = _factorize(array[assigned])
    return codes, names


def allocate(shape: tuple[int, ...], dtype: np.dtype[Any], remedy: str) -> np.ndarray[Any, Any]:
    """Return an uninitialized output, or raise MemoryError with its size and the remedy."""
    n_bytes = dtype.itemsize
    for length in shape:
        n_bytes *= length
    if n_bytes > _TRUSTED_BYTES:
        core.check_memory(n_bytes, remedy)
    return np.empty(shape, dtype)


def is_masked(values: Any) -> bool:
    """Tell whether this is a masked array that hides some cell."""
    return hasattr(type(values), "filled") and bool(values.mask.any())


def is_gap(cell: Any) -> bool:
    """Tell whether a Python object is None, NaN, NaT or pandas' NA."""
    if cell is None:
        return True
    differs = cell != cell
    return not isinstance(differs, bool | np.bool_) or bool(differs)


def _would_be_boxed(values: Any) -> bool:
    """Tell whether this is a long frame of numbers that NumPy would turn into Python objects."""
    if not hasattr(type(values), "select_dtypes") or len(values) < _LONG_FRAME:
        return False
    dtypes = set(values.dtypes)
    is_plain = all(isinstance(one, np.dtype) and one.kind != "b" for one in dtypes)
    return not is_plain and all(one.kind in "biuf" for one in dtypes)


def _parse_cells(cells: np.ndarray[Any, Any], name: str, columns: Any) -> Floats:
    if cells.dtype.kind not in "OUST":
        raise TypeError(f"{name} holds {cells.dtype} values, where real numbers are needed")
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(cells.shape)
    for place, cell in np.ndenumerate(cells.astype(object)):
        try:
            numbers[place] = np.nan if is_gap(cell) else float(cell)
        except (TypeError, ValueError, OverflowError):
            where = f" at position {place[0]}" if place else ""
            if len(place) == 2:
                column = place[1] if columns is None else columns[place[1]]
                where = f" at row {place[0]}, column {column!r}"
            raise ValueError(f"{name} has {cell!r:.60}{where}, where a number is needed") from None
    return numbers


def _unassigned(labels: np.ndarray[Any, Any], keep_minus_one: bool) -> Any:
    if labels.dtype.kind == "O":
        marks = {x for x in set(labels) if is_gap(x) or (x == -1 and not keep_minus_one)}
        return np.fromiter(map(marks.__contains__, labels), bool, len(labels))
    gaps = labels != labels
    return gaps | (labels == -1) if labels.dtype.kind in "if" and not keep_minus_one else gaps


def _factorize(labels: np.ndarray[Any, Any]) -> tuple[Integers, np.ndarray[Any, Any]]:
    if labels.dtype.kind == "O":
        distinct = list(dict.fromkeys(labels))
        with suppress(TypeError):
            distinct = sorted(distinct)
        code_of = {label: code for code, label in enumerate(distinct)}
        codes = np.fromiter(map(code_of.__getitem__, labels), np.int64, len(labels))
        return codes, np.fromiter(distinct, object, len(distinct))
    small = labels.dtype.kind in "iu" and len(labels) > 0
    if small and labels.min() >= 0 and labels.max() <= len(labels) + 1000:  # no need to sort
        numbers = labels.astype(np.int64, copy=False)
        present = np.bincount(numbers) > 0
        return (np.cumsum(present) - 1)[numbers], np.flatnonzero(present).astype(labels.dtype)
    if labels.dtype.kind in "US" and len(labels) > 0:  # words sort slowly, and a sample has most
        names = np.unique(labels[:: len(labels) // 1000 + 1])
        codes = names.searchsorted(labels)
        if (unseen := names.take(codes, mode="clip") != labels).any():
            names = np.union1d(names, labels[unseen])
            codes = names.searchsorted(labels)
        return codes, names
    names, inverse = np.unique(labels, return_inverse=True)
    return inverse.astype(np.int64, copy=False), names
