"""Writing a table's rows back as CSV, with more columns beside them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

import pandas as pd

from veche.table._cells import fold, is_number
from veche.table._table import Table, unused
from veche.table._values import spelled

_FORMULA = re.compile(r"\s*[-=+@]")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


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
    stream.write(",".join(map(_safe, header)) + "\n")
    is_plain = [
        dtype.kind in "fiu" and name not in table.texts and table.style.decimal != ","
        for name, dtype in zip(names, table.frame.dtypes, strict=True)
    ] + [column.dtype.kind in "fiu" for column in added]
    for block, own in table.spelled_blocks():
        columns = [*own, *(spelled(column.iloc[block]).tolist() for column in added)]
        columns = [c if plain else _all_safe(c) for c, plain in zip(columns, is_plain, strict=True)]
        stream.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _all_safe(cells: Sequence[str]) -> Sequence[str]:
    safe = {cell: _safe(cell) for cell in set(cells)}
    return [safe[cell] for cell in cells]


def _safe(cell: str) -> str:
    if _FORMULA.match(cell) and not is_number(cell.strip()):
        cell = f"'{cell}"
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
