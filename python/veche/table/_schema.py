"""The fitted kinds of a table's columns, which turn that table and later ones into numbers."""

import json
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from veche._native import core
from veche._typing import Floats
from veche.table._cells import GAP_AMONG_WORDS, any_number, count, fold, is_number, spell
from veche.table._column import (
    KINDS,
    Column,
    concealed,
    digest,
    guess_kind,
    is_named_as_id,
    with_levels,
)
from veche.table._load import load
from veche.table._table import Table
from veche.table._values import Array, Doubt, Style, markers_among, read_dates, read_numbers

GAP, UNSEEN = -1, -2
_TRUTHS = {"false": "0", "true": "1"}
_SYNONYMS = _TRUTHS | {number: word for word, number in _TRUTHS.items()}


class Coded(NamedTuple):
    """A table's used columns as numbers.

    Attributes
    ----------
    numbers : ndarray of float64, shape (n, len(schema.numeric))
        NaN is a gap. Dates are days since 1970.
    codes : ndarray of int32, shape (n, len(schema.categorical))
        Positions in each column's ``levels``; -1 is a gap and -2 a level not seen in fitting.
    """

    numbers: Floats
    codes: np.ndarray[Any, np.dtype[np.int32]]


class Schema:
    """The kind of each column, fixed by `fit` and applied by `encode`.

    Attributes
    ----------
    columns : list of Column
        Every column of the fitted table.
    numeric, categorical : list of Column
        Those in use, in the order of the columns of `Coded`. Dates count as numeric.

    Examples
    --------
    >>> schema = Schema.fit({"mass": [3.5, 4.0, 5.5], "sex": ["f", "m", "F "]})
    >>> schema.encode({"Sex": ["M", "x"], "mass": ["4", ""]}).codes.tolist()
    [[1], [-2]]
    """

    def __init__(self, columns: Iterable[Column], style: Style, has_header: bool) -> None:
        self.columns = list(columns)
        self.numeric = [column for column in self.columns if column.kind in ("numeric", "date")]
        self.categorical = [column for column in self.columns if column.kind == "categorical"]
        self._style = style
        self._has_header = has_header

    def __repr__(self) -> str:
        return f"<Schema: {', '.join(f'{c.name} ({c.kind})' for c in self.columns)}>"

    @classmethod
    def fit(
        cls, table: Any, *, ignore: Iterable[str] = (), types: Mapping[str, str] | None = None
    ) -> "Schema":
        """Decide the kind of each column.

        Parameters
        ----------
        table : Table, or anything that `load` takes
            The table.
        ignore : list of str
            Columns to leave out.
        types : dict, optional
            Kinds that overrule the guesses, by column name.

        Returns
        -------
        Schema
            The decisions.

        Raises
        ------
        ValueError
            If a column of numbers or dates holds a stray word or an infinity, or is ambiguous.
        """
        table = load(table)
        chosen = {table.find(name): kind for name, kind in (types or {}).items()}
        for name, kind in chosen.items():
            if kind not in KINDS:
                raise ValueError(f"the type of {name!r} must be one of {KINDS}, not {kind!r}")
        for name in [ignore] if isinstance(ignore, str) else ignore:
            chosen[table.find(name)] = "ignored"
        codes = sorted({code for codes in table.gap_codes.values() for code in codes})
        columns = [_fit(table, name, chosen.get(name), codes) for name in table.frame.columns]
        return cls(columns, table.style, table.has_header)

    def encode(self, table: Any, *, skip: Collection[str] = ()) -> Coded:
        """Turn a table's used columns into numbers, by the fitted kinds.

        Parameters
        ----------
        table : Table, or anything that `load` takes
            Columns are matched by name, or by position if either table has no header.
        skip : list of str
            Columns that need not be there, and come back as gaps.

        Returns
        -------
        Coded
            The numbers and the level codes.
        """
        table = load(table)
        names = self._match(table, skip)
        own, fitted = table.style, self._style
        day_first = fitted.day_first if own.day_first is None else own.day_first
        style = Style(own.decimal, day_first, own.gaps + fitted.gaps)
        numbers = np.empty((len(table.frame), len(self.numeric)))
        codes = np.empty((len(table.frame), len(self.categorical)), dtype=np.int32)
        gaps = np.broadcast_to(np.nan, len(numbers))
        read = [
            _numbers(table, names[column.name], column, style) if column.name in names else gaps
            for column in self.numeric
        ]
        core.join_columns(read, numbers)
        for j, column in enumerate(self.categorical):
            name = names.get(column.name)
            codes[:, j] = _codes(table, name, column, style) if name else GAP
        return Coded(numbers, codes)

    def to_json(self) -> str:
        """Write the schema as JSON text. Of the cells, it holds only bounds and common levels."""
        columns = [concealed(column)._asdict() for column in self.columns]
        return json.dumps(
            {"columns": columns, "has_header": self._has_header, **self._style._asdict()}
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> "Schema":
        """Read what `to_json` wrote, and raise ValueError for anything else."""
        try:
            fields = _frozen(json.loads(text))
            columns = [Column(**_frozen(column)) for column in fields.pop("columns")]
            has_header = fields.pop("has_header")
            style = Style(**fields)
            is_valid = (
                all(map(_is_valid, columns))
                and 0 < len(columns) == len({column.name for column in columns})
                and style.decimal in (None, ".", ",")
                and isinstance(style.day_first, bool | None)
                and isinstance(has_header, bool)
                and _holds(style.gaps, str)
            )
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            is_valid = False
        if not is_valid:
            raise ValueError("the saved description of the columns is damaged; fit the model again")
        return cls(columns, style, has_header)

    def _match(self, table: Table, skip: Collection[str]) -> dict[str, str]:
        """Map the fitted names to the table's."""
        used = [c for c in self.columns if c.kind in ("numeric", "date", "categorical")]
        names = list(table.frame.columns)
        if table.has_header and (self._has_header or {c.name for c in used} <= set(names)):
            return {c.name: table.find(c.name) for c in used if c.name not in skip}
        for columns in self.columns, [c for c in self.columns if c.kind != "ignored"], used:
            if len(columns) == len(names):
                return {
                    c.name: n for c, n in zip(columns, names, strict=True) if c.name not in skip
                }
        hint = "; pass a single row as [row]" if len(names) == 1 and not table.path else ""
        raise ValueError(
            f"{table.name} has {count(len(names), 'column')} and the fitted table had "
            f"{len(self.columns)}; without a header in both, they are matched by position{hint}"
        )


def _fit(table: Table, name: str, kind: str | None, gap_codes: list[float]) -> Column:
    reason = "as asked"
    if kind is None:
        if name in table.doubts and not is_named_as_id(name):
            message = table.message(name, table.doubts[name])
            raise ValueError(f"{message}, or ignore the column or give its type")
        kind, reason = guess_kind(table, name)
    column = Column(name, kind, reason, int(np.count_nonzero(pd.isna(table.frame[name].array))))
    own_codes = tuple(filter(math.isfinite, table.gap_codes.get(name, ())))
    if kind == "categorical":
        return with_levels(column._replace(gap_codes=own_codes), table.frame[name])
    if kind not in ("numeric", "date"):
        return column
    column = column._replace(unit=table.units.get(name, ""))
    values = _numbers(table, name, column, table.style)
    n_gaps = int(np.count_nonzero(np.isnan(values)))
    bounds = (float(np.nanmin(values)), float(np.nanmax(values))) if n_gaps < len(values) else ()
    # A code seen in other columns may turn up in this one later.
    others = tuple(code for code in gap_codes if -math.inf < code < min([0, *bounds]))
    codes = tuple(sorted({*own_codes, *others})) if kind == "numeric" else ()
    return column._replace(n_gaps=n_gaps, gap_codes=codes, bounds=bounds)


def _numbers(table: Table, name: str, column: Column, style: Style) -> Floats:
    """Read a column as numbers or days, however the table itself typed it."""
    values = table.frame[name].to_numpy()
    is_date = column.kind == "date"
    # What looks like a code in a few new rows is a number if the fitted values reach it.
    guessed = table.gap_codes.get(name, [])
    low, high = column.bounds or (math.inf, -math.inf)
    codes = [code for code in guessed if not low <= code <= high]
    is_other_unit = table.units.get(name, column.unit) != column.unit
    if is_other_unit or codes != guessed or values.dtype.kind not in ("M" if is_date else "fiub"):
        cells = table.cells(name)
        if 0 <= low <= high <= 1:  # flags come as 0 and 1 from one program, as words from another
            cells = np.array([_TRUTHS.get(fold(cell), cell) for cell in cells], dtype=object)
        reading = read_dates(cells, style) if is_date else read_numbers(cells, style, column.unit)
        if reading.doubt and reading.doubt.ambiguous and column.bounds and not is_date:
            # The two readings of 1,250 are a thousandfold apart, so the fitted range may tell.
            both = [read_numbers(cells, style._replace(decimal=mark), column.unit) for mark in ".,"]
            fitting = [r for r in both if low <= np.nanmedian(r.values) <= high]
            reading = fitting[0] if len(fitting) == 1 else reading
        if reading.doubt:
            raise ValueError(table.message(name, reading.doubt))
        values = reading.values
    if is_date:
        values = (values.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    numbers: Floats = values.astype(np.float64, copy=False)
    if gaps := [*codes, *column.gap_codes, *map(any_number, style.gaps)]:
        numbers = np.where(np.isin(numbers, gaps), np.nan, numbers)
    if np.isinf(numbers).any():
        row = int(np.isinf(numbers).argmax())
        problem = f"{numbers[row]} is not finite; correct it, or pass gaps=['{numbers[row]}']"
        raise ValueError(table.message(name, Doubt(row, problem)))
    return numbers


def _codes(table: Table, name: str, column: Column, style: Style) -> Array:
    """Find each cell's level by its spelling, or else by its value: "1.0" is the level "1"."""
    last = len(column.levels) - 1
    exact = {level: min(i, last) for i, level in enumerate(column.levels + column.pooled)}
    folded = {fold(level): code for level, code in exact.items()}
    by_number = {any_number(level): code for level, code in exact.items() if is_number(level)}
    by_number |= dict.fromkeys(column.gap_codes, GAP)

    rows, spellings = pd.factorize(table.cells(name))
    cells = [cell.strip() for cell in spellings]
    gaps = markers_among(cells, GAP_AMONG_WORDS, style)

    def code_of(cell: str, value: Any) -> int:
        if (code := exact.get(cell, exact.get(digest(cell)))) is not None:
            return code
        if cell in gaps:
            return GAP
        if fold(cell) in folded or pd.isna(value):
            return folded.get(fold(cell), GAP)
        text = fold(spell(value))
        for spelling in text, _SYNONYMS.get(text, text):
            if (code := folded.get(spelling, exact.get(digest(spelling)))) is not None:
                return code
        return by_number.get(any_number(text), UNSEEN)

    examples = np.empty(len(cells), dtype=np.intp)
    examples[rows] = np.arange(len(rows))
    return np.array(list(map(code_of, cells, table.frame[name].iloc[examples])))[rows]


def _frozen(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()
    }


def _holds(items: Any, kind: type) -> bool:
    return isinstance(items, tuple) and all(isinstance(item, kind) for item in items)


def _is_valid(column: Column) -> bool:
    return (
        _holds((column.name, column.reason, column.unit), str)
        and column.kind in KINDS
        and isinstance(column.n_gaps, int)
        and _holds(column.levels, str)
        and _holds(column.pooled, str)
        and _holds(column.gap_codes, float)
        and _holds(column.bounds, float)
        and _holds(column.rare, int)
        and len(column.bounds) in (0, 2)
        and (bool(column.levels) or not column.pooled)
    )
