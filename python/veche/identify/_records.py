"""From data frames, dictionaries and arrays to real or complex numbers, with NaN for a gap."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from veche import scaling
from veche._inputs import FLOAT64, as_array, is_gap
from veche._typing import Floats
from veche.identify._lstsq import COMPLEX128, Numbers, as_numbers


class Summary(NamedTuple):
    """Each column's mean, range and standard deviation. The first three have an axis of `parts`."""

    mean: Floats
    low: Floats
    high: Floats
    spread: Floats

    @classmethod
    def of(cls, matrix: Numbers) -> Summary:
        """Summarize the known values."""
        shape = parts(matrix).shape[1:]
        reals = parts(matrix).reshape(len(matrix), -1)
        scaler = scaling.fit(reals, "standard")
        low, high = (
            np.reshape([extreme.reduce(column) for column in reals.T], shape)
            for extreme in (np.fmin, np.fmax)
        )
        spread = np.hypot.reduce(scaler.scale.reshape(shape) * (low < high), axis=1)
        return cls(scaler.offset.reshape(shape), low, high, spread)


def as_values(values: Any, name: str, dtype: np.dtype[Any] | None = None) -> Numbers:
    """Return an array of `dtype`, by default complex128 if any value is complex, else float64."""
    array = as_array(values, name)
    if array.dtype == object and any(isinstance(cell, complex) for cell in array.flat):
        values = np.where(np.vectorize(is_gap)(array), np.nan, array).astype(COMPLEX128)
    numbers = as_numbers(values, name, dtype == COMPLEX128)
    if numbers.dtype != COMPLEX128:
        return numbers.astype(FLOAT64, copy=False)
    if dtype is FLOAT64:
        raise TypeError(f"{name} is complex, and the model was fitted on real numbers")
    return numbers


def parts(values: Numbers) -> Floats:
    """Add a last axis that holds the real part and, for complex values, the imaginary part."""
    return np.asarray(values, order="C")[..., None].view(FLOAT64)


def joined(reals: Floats) -> Numbers:
    """Undo `parts`."""
    return np.ascontiguousarray(reals).view(COMPLEX128 if reals.shape[-1] == 2 else FLOAT64)[..., 0]


def column_names(data: Any) -> list[str] | None:
    """Return the names of a data frame's or a dictionary's columns, and None for an array."""
    keys = _keys(data)
    return None if keys is None else [str(key) for key in keys]


def read(
    data: Any,
    names: Sequence[str],
    needed: Sequence[str],
    dtype: np.dtype[Any] | None = None,
    argument: str = "data",
) -> Numbers:
    """Return a column for each name. One that is absent and not `needed` is all gaps.

    An array has the columns of `needed`, and is not copied if those are all.
    """
    keys = _keys(data)
    if keys is None:
        matrix = as_columns(data, argument, dtype)
        if matrix.shape[1] != len(needed):
            raise ValueError(
                f"{argument} has the shape {matrix.shape}; it needs {len(needed)} columns "
                f"({', '.join(needed)})"
            )
        if names == needed:
            refuse_infinities(matrix, names)
            return matrix
        found = dict(zip(needed, matrix.T, strict=True))
    else:
        found = {
            str(key): as_values(data[key], f"column {key!r}", dtype)
            for key in keys
            if str(key) in names
        }
    if absent := [name for name in needed if name not in found]:
        raise ValueError(f"{argument} has no column {absent[0]!r}; it has {column_names(data)}")
    n_rows = max((len(np.atleast_1d(column)) for column in found.values()), default=len(data))
    values = np.full(
        (n_rows, len(names)), np.nan, np.result_type(dtype or FLOAT64, *found.values())
    )
    for name, column in found.items():
        if column.shape not in ((), (n_rows,)):
            raise ValueError(f"column {name!r} has the shape {column.shape}, not ({n_rows},)")
        values[:, names.index(name)] = column
    refuse_infinities(values, names)
    return values


def as_columns(values: Any, name: str, dtype: np.dtype[Any] | None = None) -> Numbers:
    """Return a matrix, taking a vector for one column."""
    matrix = as_values(values, name, dtype)
    if matrix.ndim not in (1, 2):
        raise ValueError(f"{name} must be 1-D or 2-D, but has the shape {matrix.shape}")
    return matrix[:, None] if matrix.ndim == 1 else matrix


def is_finite(values: Numbers) -> bool:
    """Tell whether there is no gap or infinity, without an array of answers."""
    reals = parts(values)
    return bool(np.isfinite([reals.min(initial=0), reals.max(initial=0)]).all())


def refuse_infinities(values: Numbers, names: Sequence[str]) -> None:
    """Raise an error that names the first infinite cell."""
    if not is_finite(values) and len(places := np.argwhere(np.isinf(values))):
        row, column = places[0]
        raise ValueError(f"column {names[column]!r} is infinite at row {row}; use NaN for a gap")


def _keys(data: Any) -> list[Any] | None:
    keys = data if isinstance(data, Mapping) else getattr(data, "columns", None)
    return None if keys is None else list(keys)
