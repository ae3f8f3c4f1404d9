"""Coding a table of numbers, categories and gaps as numbers, for Gower's distance."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import as_array
from veche._typing import Booleans, Floats

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


class MixedCoder:
    """Learns from one table which columns are categories, and the code of each level.

    Numbers, dates, durations and ordered categories are graded: near values are alike. Text,
    booleans and other categories either match or do not.
    """

    def __init__(self, table: Any, name: str, categorical: Iterable[Any] | None) -> None:
        frame = _as_frame(table, name)
        self.columns = frame.columns
        self.by_name = hasattr(table, "columns") and frame.columns.is_unique
        self.categorical: Booleans = self._chosen(() if categorical is None else categorical)
        self.levels: dict[int, dict[Any, int]] = {}
        for position, dtype in enumerate(frame.dtypes):
            if is_plain(dtype) and not self.categorical[position]:
                continue
            column = frame.iloc[:, position]
            ordered = column.dtype == "category" and column.cat.ordered
            if ordered and not self.categorical[position]:
                self.levels[position] = _numbered(column.cat.categories)
            elif self.categorical[position] or not _is_graded(column):
                self.categorical[position] = True
                self.levels[position] = _numbered(column.array.factorize()[1])

    def encode(self, table: Any, name: str) -> Floats:
        """Return the table as numbers, with NaN for gaps. An unseen level matches no known one."""
        frame = _as_frame(table, name)
        if self.by_name and hasattr(table, "columns") and not frame.columns.equals(self.columns):
            if missing := [label for label in self.columns if label not in frame.columns]:
                raise ValueError(f"{name} lacks the column {missing[0]!r}")
            frame = frame[self.columns]
        if frame.shape[1] != len(self.columns):
            raise ValueError(f"{name} has {frame.shape[1]} columns, not {len(self.columns)}")
        coded = np.empty(frame.shape)
        plain = [is_plain(dtype) and j not in self.levels for j, dtype in enumerate(frame.dtypes)]
        coded[:, plain] = frame.iloc[:, plain].to_numpy(np.float64)
        for position in np.flatnonzero(np.logical_not(plain)).tolist():
            label = frame.columns[position]
            try:
                coded[:, position] = self._encode_column(position, frame.iloc[:, position])
            except (TypeError, ValueError) as error:
                raise ValueError(f"column {label!r} of {name}: {error}") from None
        return coded

    def _encode_column(self, position: int, column: pd.Series[Any]) -> Any:
        if position in self.levels:
            places, distinct = column.array.factorize()  # a gap has the place -1
            found = distinct.tolist()
            codes = [self.levels[position].get(level, -1) for level in found]
            if -1 in codes and not self.categorical[position]:
                raise ValueError(f"{found[codes.index(-1)]!r} is not one of its ordered levels")
            return np.array([*codes, np.nan])[places]
        if column.dtype.kind in "mM":
            return np.where(column.isna(), np.nan, column.dt.as_unit("us").array.view("int64"))
        return column.to_numpy(np.float64, na_value=np.nan)

    def _chosen(self, categorical: Iterable[Any]) -> Booleans:
        listed = [categorical] if isinstance(categorical, str) else list(categorical)
        if listed and all(isinstance(flag, bool | np.bool_) for flag in listed):
            if len(listed) != len(self.columns):
                raise ValueError(f"categorical needs one flag per column ({len(self.columns)})")
            return np.array(listed)
        chosen = np.zeros(len(self.columns), dtype=bool)
        for label in listed:
            if label in self.columns:
                chosen[self.columns.get_loc(label)] = True
            elif isinstance(label, int | np.integer) and 0 <= label < len(chosen):
                chosen[label] = True
            else:
                raise ValueError(f"categorical names {label!r}, which is not a column")
        return chosen


def is_plain(dtype: Any) -> bool:
    """Tell whether values of this type are numbers that need no coding."""
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _numbered(levels: Any) -> dict[Any, int]:
    return {level: code for code, level in enumerate(levels.tolist())}


def _as_frame(table: Any, name: str) -> pd.DataFrame:
    import pandas as pd

    if isinstance(table, pd.DataFrame):
        return table.infer_objects()
    shape = as_array(table, name).shape
    if len(shape) != 2:
        raise ValueError(f"{name} must be 2-D, with one row per object, but has the shape {shape}")
    cells = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
    native = cells.astype(cells.dtype.newbyteorder("="), copy=False)
    return pd.DataFrame(native, columns=getattr(table, "columns", None)).infer_objects()


def _is_graded(column: pd.Series[Any]) -> bool:
    from pandas.api.types import infer_dtype

    if column.dtype == "category":
        return False
    return column.dtype.kind in "iufmM" or infer_dtype(column, skipna=True) in _NUMBERS
