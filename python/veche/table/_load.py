"""The way in: a file, a data frame or an array becomes a Table."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from veche._warnings import warn
from veche.table import _files, _text
from veche.table._cells import spell
from veche.table._layout import Layout, find_table, square, without_empty
from veche.table._records import Records, Rows
from veche.table._table import Table
from veche.table._typed import NO_CODES, from_data, from_layout
from veche.table._values import Style


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table as people save it: numbers as numbers, dates as dates and gaps as gaps.

    Parameters
    ----------
    path : str or path
        Delimited or aligned text, a workbook, Parquet, ARFF or .npy, also if packed by gzip, bzip2
        or xz. "-" is standard input.
    **options
        ``separator``, ``decimal``, ``day_first``, ``encoding``, ``header``, ``skip_rows``,
        ``skip_footer``, ``sheet`` and ``gaps`` override the guesses; see `veche.table.load`.

    Returns
    -------
    pandas.DataFrame
        Every row and column. ``attrs["notes"]`` lists what was decided about the file. A column of
        numbers with a stray word in it stays text, with a warning.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message names the place and the option.
    """
    table = load(path, **options)
    for name, doubt in table.doubts.items():
        if doubt.ambiguous:
            raise ValueError(table.message(name, doubt))
        warn(f"{table.message(name, doubt)}; the column was left as text")
    frame = table.frame.copy()
    frame.attrs["notes"] = table.notes
    return frame


def load(
    source: Any,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
    sheet: str | int | None = None,
    gaps: Iterable[str | float] | str | float | None = None,
) -> Table:
    r"""Read a file, a data frame or an array. Each option left at None is guessed.

    Parameters
    ----------
    source : path, data frame, array or Table
        "-" is standard input. A Table is returned as it is.
    separator : str, optional
        One character. " " stands for any run of spaces and tabs, "tab" for "\t", and
        "" for a file of one column.
    decimal : {".", ","}, optional
        The decimal mark, for numbers such as 1,234 that can be read with either.
    day_first : bool, optional
        The order in dates such as 01/02/2024.
    encoding : str, optional
        The text encoding.
    header : bool, optional
        Whether the table's first line holds the column names. If given, no line is taken for units.
    skip_rows : int, optional
        The number of lines above the table.
    skip_footer : int, optional
        The number of lines below the table, not counting empty ones.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0.
    gaps : list of str or float, optional
        More spellings of a gap. If the list holds a number, or is empty, no other number is taken
        for a gap code.

    Returns
    -------
    Table
        The values, with notes on how they were read.

    Examples
    --------
    >>> load({"depth": ["1,5", "2,25", "n/a"]}).frame["depth"].tolist()
    [1.5, 2.25, nan]
    """
    if isinstance(source, Table):
        return source
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and (len(separator) > 1 or separator in ('"', "\r", "\n")):
        raise ValueError(f"separator must be one character, not a quote; got {separator!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}')
    for option, flag in ("header", header), ("day_first", day_first):
        if not isinstance(flag, bool | None):
            raise TypeError(f"{option} must be True, False or None, not {flag!r}")
    for option, lines in ("skip_rows", skip_rows), ("skip_footer", skip_footer):
        if not isinstance(lines, int | None) or (lines or 0) < 0:
            raise ValueError(f"{option} must be a number of lines, not {lines!r}")
    gaps = [gaps] if isinstance(gaps, str | int | float) else gaps
    style = Style(decimal, day_first, () if gaps is None else tuple(map(spell, gaps)) or NO_CODES)
    options: dict[str, object] = {
        "separator": separator,
        "decimal": decimal,
        "day_first": day_first,
        "encoding": encoding,
        "header": header,
        "skip_rows": skip_rows,
        "skip_footer": skip_footer,
        "sheet": sheet,
        "gaps": None if gaps is None else [gap for gap in style.gaps if style.gaps != NO_CODES],
    }
    options = {option: value for option, value in options.items() if value is not None}
    if not isinstance(source, str | os.PathLike):
        return replace(from_data(source, style), options=options)

    path = os.fsdecode(source)
    name = "standard input" if path == "-" else Path(path).name
    notes: list[str] = []

    def from_records(records: Records) -> Table:
        layout = find_table(records, header, skip_footer, notes, top=skip_rows is not None)
        return from_layout(layout, style, records.separator, ())

    try:
        data = _files.read_bytes(path)
        checksum = hashlib.sha256(data).hexdigest()
        data = _files.unpacked(data)
        if data.startswith(_files.NPY):
            table = from_data(_files.read_npy(data), style)
        elif data.startswith(_files.PARQUET) and b"\0" in data:
            table = from_data(_files.read_parquet(data), style)
        elif data.startswith(_files.WORKBOOK):
            table = from_records(_files.read_sheet(data, sheet, skip_rows or 0, notes))
        else:
            text = _text.decode(data, encoding, notes)
            del data  # each form of a large file is dropped once the next exists
            text_lines = _text.split_lines(text)
            del text
            if _text.is_arff(text_lines):
                table = _from_arff(text_lines, style, notes)
            else:
                table = from_records(_text.delimited(text_lines, separator, skip_rows or 0, notes))
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    table.name, table.checksum, table.notes = name, checksum, notes + table.notes
    table.options = options
    table.path = "/dev/stdin" if path == "-" else str(Path(path).absolute())
    return table


def _from_arff(text_lines: Rows, style: Style, notes: list[str]) -> Table:
    records, names, nominal = _text.arff(text_lines, notes)
    records = without_empty(records, [])
    layout = Layout(square(records, len(names), notes), records.lines, names)
    return from_layout(layout, style, ",", nominal)
