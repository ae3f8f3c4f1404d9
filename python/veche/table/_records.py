"""The rows of a text file or a sheet, with every cell as it was spelled.

A row is held as one string with ASCII's unit separator between its cells. That takes little more
memory than the file, needs no quoting, and is something that pandas' C parser can read.
"""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from veche._typing import Integers

UNIT = "\x1f"
END = "\x1e"
MAX_COLUMNS = 100_000
MAX_CELL = 131_072  # characters; the limit of the csv module
_BLOCK = 500_000  # cells


class Records(NamedTuple):
    """Rows, and the line on which each starts."""

    rows: list[str]
    lines: Integers
    separator: str | None = None  # None for a sheet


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
        _Stream(END.join([*rows[block], ""]) for block in blocks(len(rows), width)),
        sep=UNIT,
        lineterminator=END,
        quoting=3,
        names=range(width),
        usecols=list(columns),
        skip_blank_lines=False,
        keep_default_na=False,
        **options,
    )
    return frame


class _Stream(io.StringIO):
    """A file whose every read gives the next piece, so that the whole is never joined."""

    def __init__(self, pieces: Iterator[str]) -> None:
        super().__init__()
        self._pieces = pieces

    def read(self, size: int | None = -1, /) -> str:
        return next(self._pieces, "")
