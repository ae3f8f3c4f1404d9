"""The rows of a text file or a sheet, with every cell as it was spelled.

A row is held as one string with ASCII's unit separator between its cells. That takes little more
memory than the file, needs no quoting, and is something that pandas' C parser can read.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from veche._typing import Integers

UNIT = "\x1f"
END = "\x1e"
_BLOCK = 500_000  # cells


class Records(NamedTuple):
    """Rows, and the line on which each starts."""

    rows: list[str]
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


def parse(rows: list[str], width: int, columns: Iterable[int], **options: Any) -> pd.DataFrame:
    """Run pandas' C parser over some columns of rows that all have `width` cells."""
    frame: pd.DataFrame = pd.read_csv(
        _Stream(END.join([*rows[block], ""]).encode() for block in blocks(len(rows), width)),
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
