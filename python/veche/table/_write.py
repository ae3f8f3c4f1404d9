"""Writing a table's rows back as CSV, with more columns beside them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

import pandas as pd

from veche.table._cells import fold, is_number
from veche.table._table import Table, unused
from veche.table._values import spelled

_FORMULA = re.compile(r"\s*[-=+@]")
_MARK = re.compile(r'[,"\r\n]')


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
    stream.write(",".join(_escape(header, header)) + "\n")
    # A column that came as plain numbers can hold text only in its gaps.
    is_plain = [
        column.dtype.kind in "fiu" and name not in table.texts
        for name, column in table.frame.items()
    ] + [column.dtype.kind in "fiu" for column in added]
    is_gap = [column.isna().to_numpy() for _, column in table.frame.items()]
    is_gap += [column.isna().to_numpy() for column in added]
    for block, own in table.spelled_blocks():
        columns = [*own, *(spelled(column.iloc[block]).tolist() for column in added)]
        for j, cells in enumerate(columns):
            gaps = is_gap[j][block].nonzero()[0].tolist()
            columns[j] = _escape(cells, [cells[i] for i in gaps] if is_plain[j] else cells)
        stream.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _escape(cells: Sequence[str], texts: Iterable[str]) -> Sequence[str]:
    """Defuse the formulas among `texts`, and quote the cells that need it."""
    formulas = {text for text in filter(_FORMULA.match, set(texts)) if not is_number(text.strip())}
    if formulas:
        cells = [f"'{cell}" if cell in formulas else cell for cell in cells]
    joined = "".join(cells)
    if any(mark in joined for mark in '"\r\n'):
        return [
            '"' + cell.replace('"', '""') + '"' if _MARK.search(cell) else cell for cell in cells
        ]
    return [f'"{cell}"' if "," in cell else cell for cell in cells] if "," in joined else cells
