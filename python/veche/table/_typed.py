"""From the cells of a file or data frame to a Table of typed columns."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from veche.table import _values
from veche.table._cells import GAP, any_number, are_codes, count, number, quote, spell
from veche.table._gap_codes import find_codes, find_suspect
from veche.table._layout import Layout
from veche.table._limits import check_shape
from veche.table._records import UNIT, Rows, cells_of, parse
from veche.table._table import Original, Table, as_name, listed, unused
from veche.table._values import Array, Style, markers_among, spelled, spread

NO_CODES = ("",)  # the gaps of a Style that forbids guessing codes
_PLAIN_GAPS = ("", "NA", "NaN", "nan")


def from_layout(
    layout: Layout, style: Style, separator: str | None, nominal: Collection[int]
) -> Table:
    """Type the columns of a text file or a sheet."""
    rows, lines, header = layout
    width = rows[0].count(UNIT) + 1
    sample = list(zip(*map(cells_of, spread(rows, max(5, min(300, 20000 // width)))), strict=True))
    # The numbers of a sheet have points whatever its locale, so only its text has a vote.
    voters = sample if separator else [[cell for cell in cells if "," in cell] for cells in sample]
    style = style._replace(decimal=style.decimal or _vote(voters, separator))
    decimal = style.decimal if separator else "."
    markers = markers_among(set().union(*sample), GAP, style).union(_PLAIN_GAPS)
    plain = [j for j in range(width) if j not in nominal and _is_plain(sample[j], decimal, markers)]
    columns = _parse_columns(rows, width, plain, decimal, markers)
    seen = markers.intersection(cell for j in plain for cell in sample[j])

    def is_void(j: int) -> bool:
        return not (header and header[j]) and not any(sample[j]) and _is_empty(columns[j])

    positions = [j for j in range(width) if not is_void(j)] or [0]
    if header is None:  # columns are known by position, so only the margins may go
        positions = list(range(positions[0] if separator is None else 0, positions[-1] + 1))
    given = [header[j] if header else "" for j in positions]
    table = _table(given, Original(rows, width, positions), style)
    table.lines, table.has_header, table.markers = lines, header is not None, markers
    if len(positions) < width:
        table.notes.append(f"Skipped {count(width - len(positions), 'empty column')}.")
    names = list(table.frame.columns)
    named = {name: columns[j] for name, j in zip(names, positions, strict=True)}
    _fill(
        table,
        named,
        nominal={name for name, j in zip(names, positions, strict=True) if j in nominal},
        markers=seen,
    )
    return table


def from_data(data: Any, style: Style) -> Table:
    """Type the columns of a data frame, a mapping of columns or an array."""
    frame = _as_frame(data)
    if 0 in frame.shape:
        raise ValueError(f"the table has {len(frame)} rows and {frame.shape[1]} columns")
    check_shape(*frame.shape)
    has_header = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    given = [as_name(label) for label in frame.columns]
    if not (has_header or isinstance(data, pd.DataFrame)):
        given = [""] * len(given)
    table = _table(given, frame, style)
    table.has_header = has_header
    table.original = frame = frame.set_axis(table.frame.columns, axis="columns")
    columns = {str(name): _native(str(name), column) for name, column in frame.items()}
    sample: list[list[str]] = [
        spread(cells, 50) for cells in columns.values() if cells.dtype == object
    ]
    table.style = style._replace(decimal=style.decimal or _vote(sample, None))
    _fill(table, columns)
    table.frame.index = frame.index
    return table


def _as_frame(data: Any) -> pd.DataFrame:
    if hasattr(type(data), "to_delayed"):  # each column would be computed alone, in its own order
        raise TypeError(
            "the table is a Dask collection; call its compute() if it fits in memory, or use "
            "veche.distributed.analyze"
        )
    if isinstance(data, dict) and all(map(pd.api.types.is_scalar, data.values())):
        data = [data]
    if isinstance(data, pd.DataFrame | pd.Series | dict):
        return pd.DataFrame(data)
    if hasattr(data, "column_names") or hasattr(data, "columns"):  # Arrow, Polars
        names = getattr(data, "column_names", data.columns)
        return pd.DataFrame({name: np.asarray(data[name]) for name in names})
    if isinstance(data, list | tuple):
        return pd.DataFrame(list(data))
    array = np.asanyarray(data)
    if array.ndim == 0:
        raise TypeError(f"a table is a path, a data frame or an array, not {type(data).__name__}")
    if array.ndim > 2:
        raise ValueError(f"a table has 2 dimensions, but this array has {array.ndim}; reshape it")
    check_shape(len(array), array[:1].size)
    return pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False))


def _native(name: str, column: "pd.Series[Any]") -> Any:
    """Bring a data frame's column to a NumPy dtype, a Categorical, or text to be read."""
    kind = column.dtype.kind
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.mask(column.isin([""])).array
    if kind == "O" and infer_dtype(column) in ("floating", "mixed-integer-float", "decimal"):
        kind = "f"
    if kind == "c":
        raise ValueError(f"column {name!r} is complex; pass its real and imaginary parts")
    if kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
    if kind == "m":
        return pd.to_timedelta(column).to_numpy() / np.timedelta64(1, "D")
    if kind in "biu" and not column.hasnans:
        return np.asarray(column.to_numpy())
    return column.to_numpy(np.float64, na_value=np.nan) if kind in "fiu" else spelled(column)


def _table(given: list[str], original: Original | pd.DataFrame, style: Style) -> Table:
    """Start a table with unique names; a name that was given once stays as it is."""
    given = [" ".join(name.split()) for name in given]
    taken, seen, names = set(given), Counter[str](), []
    for j, name in enumerate(given):
        if not name:
            names.append(unused(f"x{j + 1}", taken))
        else:
            names.append(unused(name, taken, seen[name]) if seen[name] else name)
        seen[name] += 1
    table = Table(pd.DataFrame(np.empty((0, len(names))), columns=names), original, style=style)
    pairs = list(zip(given, names, strict=True))
    table.unnamed = {new for old, new in pairs if re.fullmatch(r"|Unnamed: \d+", old)}
    if renamed := [new for old, new in pairs if old and old != new]:
        table.notes.append(f"Repeated column names became {listed(renamed)}.")
    return table


def _vote(sample: Sequence[Sequence[str]], separator: str | None) -> str | None:
    """Find the decimal mark from the cells that can be read with only one."""
    if separator != ";" and not any("," in "".join(cells) for cells in sample):
        return "."
    votes: Counter[str] = Counter()
    has_commas = False
    for cells in sample:
        for cell in [cell for cell in cells if "," in cell or "." in cell][:50]:
            marks = [mark for mark in ".," if not isnan(number(cell, mark))]
            has_commas |= bool(marks) and "," in cell
            if marks == ["."] or (marks == [","] and "," in cell):
                votes[marks[0]] += 1
    if votes["."] != votes[","]:
        return max(".,", key=votes.__getitem__)
    return None if has_commas or separator == ";" else "."


def _is_plain(cells: Sequence[str], decimal: str | None, markers: set[str]) -> bool:
    """Tell whether these cells are numbers that pandas would read as we do."""
    filled = [cell for cell in cells if cell not in markers]
    pattern = re.compile(rf"[-+]?[\d{decimal or ''}]+([eE][-+]?\d+)?")
    return bool(filled) and not are_codes(filled) and all(map(pattern.fullmatch, filled))


def _parse_columns(
    rows: Rows, width: int, plain: list[int], decimal: str | None, markers: set[str]
) -> dict[int, Array]:
    """Parse the plain columns as numbers, and as text all those that are not numbers throughout."""
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = parse(
            rows,
            width,
            range(width),
            dtype=dict.fromkeys(set(range(width)).difference(plain), object),
            na_values=dict.fromkeys(plain, markers),
            decimal=decimal or ".",
            skipinitialspace=True,
        )
    columns = dict(enumerate(column.to_numpy() for _, column in frame.items()))
    if mixed := [j for j in plain if columns[j].dtype.kind not in "if"]:
        texts = parse(rows, width, mixed, dtype=object)
        columns |= {j: texts[j].to_numpy() for j in mixed}
    return columns


def _is_empty(values: Array) -> bool:
    return (
        not any(map(str.strip, values)) if values.dtype == object else bool(pd.isna(values).all())
    )


def _fill(
    table: Table,
    columns: dict[str, Any],
    nominal: Collection[str] = (),
    markers: Iterable[str] = (),
) -> None:
    """Read the text columns, clear the gap codes, and put the result in the table."""
    table.texts = {name: values for name, values in columns.items() if values.dtype == object}
    readings = {
        name: (_values.read_words if name in nominal else _values.read)(cells, table.style)
        for name, cells in table.texts.items()
    }
    # What one column proves settles the columns that could be read either way.
    proven = {reading.choice for reading in readings.values()}
    for option, choices in ("decimal", proven & {".", ","}), ("day_first", proven & {True, False}):
        if getattr(table.style, option) is None and len(choices) == 1:
            table.style = table.style._replace(**{option: choices.pop()})
    for name, reading in readings.items():
        if reading.doubt and reading.doubt.ambiguous:
            reading = readings[name] = _values.read(table.texts[name], table.style)
        if reading.doubt:
            table.doubts[name] = reading.doubt
        elif reading.strays is not None:
            word = quote(table.texts[name][reading.strays.argmax()])
            table.notes.append(f"{name!r} was read as text, as it has many words such as {word}.")
        elif reading.unit:
            table.units[name] = reading.unit
            table.notes.append(f"{name!r} was read as numbers in {reading.unit}.")
        columns[name] = (
            pd.Categorical(reading.values) if name in nominal else _whole(reading.values)
        )
    if table.style.decimal == ",":
        table.notes.append("The decimal mark is a comma.")
    if table.style.day_first is not None:
        table.notes.append(f"Dates put the {'day' if table.style.day_first else 'month'} first.")
    if found := set(markers).union(*(reading.markers for reading in readings.values())) - {""}:
        table.notes.append(f"Cells with {listed(sorted(found))} were read as gaps.")
    _clear_gap_codes(table, columns)
    table.frame = pd.DataFrame(columns, copy=False)


def _whole(values: Array) -> Array:
    """Hold whole numbers as integers, as pandas does for a clean file."""
    is_whole = (
        values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any()
    )
    return values.astype(np.int64) if is_whole else values


def _clear_gap_codes(table: Table, columns: dict[str, Any]) -> None:
    numeric = {
        name: np.asarray(values, dtype=np.float64)
        for name, values in columns.items()
        if values.dtype.kind in "fiu"
    }
    given = [code for code in map(any_number, table.style.gaps) if not isnan(code)]
    guess = not (table.style.gaps == NO_CODES or np.isfinite(given).any())
    likely = find_codes(numeric)
    cleared: dict[float, dict[str, int]] = {}
    for name, values in numeric.items():
        for code in given + likely.get(name, []) * guess:
            if (is_code := values == code).any():
                columns[name] = values = np.where(is_code, np.nan, values)
                table.gap_codes.setdefault(name, []).append(code)
                cleared.setdefault(code, {})[name] = int(is_code.sum())
        kept = {*likely.get(name, []), find_suspect(values)} - {
            None,
            *table.gap_codes.get(name, []),
        }
        table.notes += [
            f"{spell(code)} in {name!r} was kept as a number; if it marks a gap, list it in gaps=."
            for code in kept
        ]
    for code, counts in cleared.items():
        cells = count(sum(counts.values()), "cell")
        remedy = "" if code in given else "; gaps=[] keeps it as a number"
        table.notes.append(
            f"{spell(code)} was read as a gap in {cells} of {listed([*counts])}{remedy}."
        )
