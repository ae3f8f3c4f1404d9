"""The rows of a text file or a sheet, with every cell as it was spelled.

All rows lie in one buffer, with ASCII's unit separator between cells and its record separator after
each row. That takes no more memory than the file and needs no quoting. NumPy can measure all the
rows at once and pandas' C parser can read them, so Python sees only those that it asks for.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from veche._typing import Booleans, Integers

UNIT = "\x1f"
END = "\x1e"
_BLOCK = 500_000  # cells
_CACHED = 2**18  # bytes


class Rows(Sequence[str]):
    """Strings in a buffer of UTF-8. A run of them shares it."""

    def __init__(self, data: bytes, bounds: Integers | None = None) -> None:
        self._data, self._bytes = data, np.frombuffer(data, np.uint8)
        if bounds is None:
            pieces = range(0, len(data), _CACHED)
            ends = [np.flatnonzero(self._bytes[a : a + _CACHED] == ord(END)) + a for a in pieces]
            bounds = np.concatenate([[-1], *ends]) + 1
        self._bounds = bounds

    @classmethod
    def of(cls, rows: Iterable[str]) -> "Rows":
        """Gather strings that have no END in them."""
        return cls(END.join([*rows, ""]).encode())

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> "Rows": ...
    def __getitem__(self, at: int | slice) -> "str | Rows":
        i = range(len(self))[at]
        if isinstance(i, int):
            return self._data[self._bounds[i] : self._bounds[i + 1] - 1].decode()
        if i.step != 1:
            return Rows.of(self[j] for j in i)
        return Rows(self._data, self._bounds[i.start : i.start + len(i) + 1])

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(run.encoded().decode().split(END)[:-1] for run in self.runs())

    def hold(self, text: str) -> bool:
        """Tell whether some text occurs within any row."""
        return self._data.find(text.encode(), self._bounds[0], self._bounds[-1]) >= 0

    def encoded(self) -> bytes:
        """Give the rows' part of the buffer."""
        return self._data[self._bounds[0] : self._bounds[-1]]

    def runs(self) -> Iterator["Rows"]:
        """Cut the rows into runs that stay in the cache."""
        step = 1 + len(self) * _CACHED // int(self._bounds[-1] - self._bounds[0] + 1)
        return (self[start : start + step] for start in range(0, len(self), step))

    def cut_at(self, separator: str) -> "Rows":
        """Start a new cell at each occurrence of an ASCII character."""
        marks = bytes.maketrans(separator.encode(), UNIT.encode())
        return Rows(self._data.translate(marks), self._bounds)

    def sizes(self) -> Integers:
        """Count the bytes in each row."""
        return np.diff(self._bounds) - 1

    def widths(self) -> Integers:
        """Count the cells in each row."""
        counts = []
        for run in self.runs():
            is_unit = np.frombuffer(run.encoded(), np.uint8) == ord(UNIT)
            counts.append(np.add.reduceat(is_unit, run._bounds[:-1] - run._bounds[0], dtype="i4"))
        return np.concatenate(counts, dtype=np.int64) + 1

    def are_filled(self) -> Booleans:
        """Tell which rows hold more than spaces and empty cells."""
        first = self._bytes[self._bounds[:-1]]
        is_filled = (first > ord(" ")) & (first <= ord("~"))
        for i in np.flatnonzero(~is_filled).tolist():
            is_filled[i] = bool(self[i].strip())  # UNIT counts as a space
        return is_filled


class Records(NamedTuple):
    """Rows, and the line on which each starts."""

    rows: Rows
    lines: Integers
    separator: str | None = None  # None for a sheet

    def is_set_off(self, i: int) -> bool:
        """Tell whether a line was left out just before a row."""
        return i > 0 and self.lines[i] - self.lines[i - 1] > 1 + self.rows[i - 1].count("\n")


def cells_of(row: str) -> list[str]:
    """Split a row into cells without the spaces around them."""
    return [cell.strip() for cell in row.split(UNIT)]


def blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Cut a table into runs of rows that are small enough to hold as separate strings."""
    step = max(1, _BLOCK // width)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def parse(rows: Rows, width: int, columns: Iterable[int], **options: Any) -> pd.DataFrame:
    """Run pandas' C parser over some columns of rows that all have `width` cells."""
    frame: pd.DataFrame = pd.read_csv(
        _Stream(map(Rows.encoded, rows.runs())),
        sep=UNIT,
        lineterminator=END,
        quoting=csv.QUOTE_NONE,
        names=range(width),
        usecols=list(columns),
        skip_blank_lines=False,
        keep_default_na=False,
        **options,
    )
    return frame


class _Stream(io.BytesIO):
    """A file made of pieces, so that the whole never has to be joined."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        super().__init__()
        self._pieces = pieces

    def read(self, size: int | None = -1, /) -> bytes:
        if data := super().read(size):
            return data
        super().__init__(next(self._pieces, b""))
        return super().read(size)

    read1 = read
