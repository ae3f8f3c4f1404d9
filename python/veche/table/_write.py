"""Writing a table's rows back as CSV, with more columns beside them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

import numpy as np
import pandas as pd

from veche.table._cells import fold, is_number
from veche.table._records import END, UNIT, blocks
from veche.table._table import Table, unused
from veche.table._values import Array, spelled

_FORMULA = re.compile(r"\s*[-=+@]")
_MARKS = ',"\r\n'
_MARK = re.compile(f"[{_MARKS}]")


def write_csv(table: Table, extra: Mapping[str, Any], stream: TextIO) -> None:
    """Write a table's rows in order, each cell as it was spelled, followed by more columns.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Parameters
    ----------
    table : Table
        The rows.
    extra : dict of str to array-like of shape (n,)
        The columns to add. One whose name the table has already takes a suffix, as in
        ``cluster_2``. NaN and None are written as empty cells.
    stream : text file
        Opened with ``encoding="utf-8"`` and ``newline=""``.

    Examples
    --------
    >>> import sys
    >>> from veche.table import load
    >>> write_csv(load({"id": ["007", "=1+1"]}), {"cluster": [0, 1]}, sys.stdout)
    id,cluster
    007,0
    '=1+1,1
    """
    added = [pd.Series(values) for values in extra.values()]
    for name, column in zip(extra, added, strict=True):
        if len(column) != len(table.frame):
            raise ValueError(f"{name!r} has {len(column)} values for {len(table.frame)} rows")
    names = list(table.frame.columns)
    taken = set(map(fold, names))
    header = names + [name + unused(fold(name), taken).removeprefix(fold(name)) for name in extra]
    stream.write(",".join(_escape(header, _formulas(header))) + "\n")
    formulas = _formulas(table.markers).union(
        *(
            _formulas(table.cells(str(name)))
            for name, dtype in table.frame.dtypes.items()
            if name in table.texts or dtype.kind not in "fiubM"
        )
    )
    added_cells = [_added_cells(column) for column in added]
    for block in blocks(*table.frame.shape):
        parts = [*_own_cells(table, block, formulas), *(c[block].tolist() for c in added_cells)]
        stream.write("\n".join(map(",".join, zip(*parts, strict=True))) + "\n")


def _own_cells(table: Table, block: slice, formulas: set[str]) -> list[Sequence[str]]:
    """Give a run of the table's rows as columns of cells, or as one column of whole lines."""
    if isinstance(table.original, pd.DataFrame):
        columns = [spelled(column).tolist() for _, column in table.original.iloc[block].items()]
    else:
        rows, width, positions = table.original
        text = rows[block].encoded().decode().removesuffix(END)
        if len(positions) == width and not formulas and not any(mark in text for mark in _MARKS):
            return [text.replace(UNIT, ",").split(END)]
        cells = text.replace(END, UNIT).split(UNIT)
        columns = [cells[position::width] for position in positions]
    return [_escape(column, formulas) for column in columns]


def _added_cells(column: "pd.Series[Any]") -> Array:
    rows, values = column.factorize(use_na_sentinel=False)  # labels repeat, and spelling is slow
    cells = spelled(pd.Series(values)).tolist()
    return np.array(_escape(cells, _formulas(cells)), dtype=object).take(rows)


def _formulas(cells: Iterable[str]) -> set[str]:
    """Find the texts that a spreadsheet would run, without the spaces around them."""
    suspects = set(map(str.strip, filter(_FORMULA.match, cells)))
    return {text for text in suspects if not is_number(text)}


def _escape(cells: Sequence[str], formulas: set[str]) -> Sequence[str]:
    """Defuse the formulas, and quote the cells that need it."""
    if formulas and not formulas.isdisjoint(map(str.strip, cells)):
        cells = [f"'{cell}" if cell.strip() in formulas else cell for cell in cells]
    joined = "".join(cells)
    if '"' in joined:
        cells = [cell.replace('"', '""') for cell in cells]
    if any(mark in joined for mark in _MARKS[1:]):
        return [f'"{cell}"' if _MARK.search(cell) else cell for cell in cells]
    return [f'"{cell}"' if "," in cell else cell for cell in cells] if "," in joined else cells
