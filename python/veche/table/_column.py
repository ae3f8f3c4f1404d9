"""Deciding what kind of column a table's column is, and recording it."""

import math
import re
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from veche.table._cells import count, fold, spell
from veche.table._table import Table, unused
from veche.table._values import Array, spread

KINDS = ("numeric", "categorical", "date", "identifier", "text", "constant", "ignored")
MAX_LEVELS = 50
_RARE_ROWS, _RARE_SHARE = 5, 0.05  # a level under both may well be the name of a person

_ID = re.compile(r"(.* )?(id|uuid|guid|code|zip|zipcode|postcode|phone|isbn|ssn|код)|id .*")
_DIGEST = re.compile(r"\(rare [0-9a-f]{16}\)")
_SERIAL = re.compile(r"(.* )?(no|nr|number|key|номер)|index|idx|row|rownames|serial|#|№|")


class Column(NamedTuple):
    """What a `Schema` knows of one column.

    Attributes
    ----------
    name : str
        The column's name.
    kind : str
        "numeric", "categorical" or "date" if it is used; otherwise "identifier", "text",
        "constant" or "ignored".
    reason : str
        Why, in a few words.
    n_gaps : int
        The number of gaps in the fitted table.
    levels : tuple of str
        The levels of a categorical column, in the order of their codes.
    pooled : tuple of str
        The rare levels that share the last code, if there were more than 50.
    gap_codes : tuple of float
        The numbers that stand for a gap.
    bounds : tuple of float
        The least and greatest value of a numeric or date column that has any.
    rare : tuple of int
        The codes of the levels with so few rows that their names are never saved or used in a rule.
    unit : str
        What followed each number, such as "mm". A later table may have it or leave it out.
    """

    name: str
    kind: str
    reason: str
    n_gaps: int = 0
    levels: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()
    gap_codes: tuple[float, ...] = ()
    bounds: tuple[float, ...] = ()
    rare: tuple[int, ...] = ()
    unit: str = ""

    def describe(self) -> dict[str, Any]:
        """Give what a user is told of the column."""
        return {"name": self.name, "kind": self.kind, "reason": self.reason, "n_gaps": self.n_gaps}

    def format(self, value: float) -> str:
        """Spell a number, a date in days or a level's code for people."""
        if math.isnan(value) or (self.kind == "categorical" and value == -1):
            return "missing"
        if self.kind == "categorical":
            return self.levels[int(value)] if value >= 0 else "unseen"
        if self.kind == "date" and abs(value) < 1e8:
            moment = np.datetime64(round(value * 1440), "m")
            return str(moment).replace("T", " ").removesuffix(" 00:00")
        if 1e4 <= abs(value) < 1e15:
            return f"{value:,.0f}" if abs(value) >= 1e5 else f"{value:,.6g}"
        return f"{value + 0.0:.6g}"


def is_named_as_id(name: str) -> bool:
    """Tell whether a name says that its column holds labels, whatever they look like."""
    return bool(_ID.fullmatch(_words(name)))


def guess_kind(table: Table, name: str) -> tuple[str, str]:
    """Give a column's kind and the reason for it."""
    column = table.frame[name].dropna()
    if column.empty:
        return "constant", "no values"
    if column.dtype.kind not in "fiuM":
        return _kind_of_labels(column)
    values = column.to_numpy()
    if (values == values[0]).all():
        return "constant", "one value"
    if values.dtype.kind == "M":
        return "date", "dates, counted in days"
    if values[0] != np.round(values[0]) or (values != np.round(values)).any():
        return "numeric", "numbers"
    if _counts_rows(values):
        return "identifier", "row numbers"
    is_index = table.has_header and name in table.unnamed and name == table.frame.columns[0]
    if (is_index or _SERIAL.fullmatch(_words(name))) and column.is_unique:
        return "identifier", "an index with a different number in each row"
    if is_named_as_id(name) and column.nunique() > 2:
        kind, reason = _kind_of_labels(column)
        return kind, f"named as a code; {reason}"
    if values.dtype.kind != "f" and values.min() >= 10**15:
        return "identifier", "numbers of 16 digits or more"
    return "numeric", "whole numbers"


def with_levels(column: Column, values: "pd.Series[Any]") -> Column:
    """Add the levels in sorted order, those pooled into the last one, and which are rare."""
    counts = _count_levels(values)
    common = sorted(counts, key=lambda level: (-counts[level], fold(level)))
    n_kept = len(common) if len(common) <= MAX_LEVELS else MAX_LEVELS - 1
    levels, pooled = sorted(common[:n_kept], key=_natural), tuple(common[n_kept:])
    fewest = min(_RARE_ROWS, _RARE_SHARE * len(values))
    rare = tuple(code for code, level in enumerate(levels) if counts[level] < fewest)
    if pooled:
        levels.append(unused("(other)", set(map(fold, common))))
    return column._replace(levels=tuple(levels), pooled=pooled, rare=rare)


def concealed(column: Column) -> Column:
    """Replace the names of the rare and pooled levels by their digests."""
    levels = (digest(level) if i in column.rare else level for i, level in enumerate(column.levels))
    return column._replace(levels=tuple(levels), pooled=tuple(map(digest, column.pooled)))


def digest(level: str) -> str:
    """Give a mark by which a level can be recognized in any case and spacing, but not read."""
    if _DIGEST.fullmatch(level):
        return level
    return f"(rare {sha256(fold(level).encode(errors='replace')).hexdigest()[:16]})"


def _kind_of_labels(column: "pd.Series[Any]") -> tuple[str, str]:
    n = len(column)
    n_spellings = column.nunique()
    # Folding a million identifiers would take seconds and change nothing.
    counts = sorted(_count_levels(column).values()) if n_spellings <= 100_000 else [1] * n_spellings
    n_levels = len(counts)
    if n_levels == 1:
        return "constant", "one value"
    is_distinct = n_levels == n > 2 or n_levels > max(20, n / 2)
    if not is_distinct and sum(counts[-MAX_LEVELS:]) >= n / 4:
        pooled = f", the rarest {n_levels - MAX_LEVELS + 1:,} pooled" * (n_levels > MAX_LEVELS)
        return "categorical", count(n_levels, "level") + pooled
    sample: list[Any] = spread(column.to_numpy(), 200)
    if np.mean([len(str(cell).split()) for cell in sample]) > 3:
        return "text", "free text"
    return "identifier", f"{n_levels:,} different values in {count(n, 'row')}"


def _count_levels(column: "pd.Series[Any]") -> dict[str, int]:
    """Count the levels, each under its most common spelling."""
    spellings: dict[str, str] = {}
    counts: dict[str, int] = {}
    found = [(-n, spell(value).strip()) for value, n in column.value_counts().items() if n]
    for minus_n, spelling in sorted(found):
        level = spellings.setdefault(fold(spelling), spelling)
        counts[level] = counts.get(level, 0) - minus_n
    return counts


def _counts_rows(values: Array) -> bool:
    """Tell whether whole numbers go up by one from row to row, and are not years."""
    first, n = values[0], len(values)
    is_likely = n >= 5 if first in (0, 1) else n >= 20 and not 1500 < first < values[-1] < 2200
    return bool(is_likely and (values[1:] - 1 == values[:-1]).all())


def _words(name: str) -> str:
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.]", " ", name))


def _natural(level: str) -> list[str]:
    """Sort "2" before "10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", fold(level))]
