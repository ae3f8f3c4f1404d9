"""Reading a column of text as numbers, dates or words. Each distinct spelling is read once."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from veche._typing import Booleans
from veche.table import _cells
from veche.table._cells import GAP, GAP_AMONG_WORDS, SYMBOL, fold, quote

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Item = TypeVar("Item")


class Style(NamedTuple):
    """How a table spells its values. The first two settle what a column leaves open."""

    decimal: str | None = None
    day_first: bool | None = None
    gaps: tuple[str, ...] = ()


class Doubt(NamedTuple):
    """A cell that keeps its column from being read: a stray word, or one with two readings."""

    row: int
    problem: str
    ambiguous: bool = False


class Reading(NamedTuple):
    """A column's values, and what was learned on the way to them."""

    values: Array
    markers: tuple[str, ...] = ()  # the spellings taken for gaps
    choice: Any = None  # the decimal mark or order of day and month that the cells prove
    doubt: Doubt | None = None
    strays: Booleans | None = None
    unit: str = ""


def spread(items: Sequence[Item] | Array, size: int) -> list[Item]:
    """Take about `size` evenly spaced items."""
    return list(items[:: len(items) // size | 1])


def spelled(column: "pd.Series[Any]") -> Array:
    """Write a data frame's column as text, with "" for a gap."""
    cells = column.to_numpy(dtype=str if column.dtype == np.float32 else object).astype(object)
    if not isinstance(column.dtype, pd.StringDtype):
        cells[:] = [_cells.spell(cell) for cell in cells]
    cells[column.isna().to_numpy()] = ""
    return cells


def read(cells: Array, style: Style) -> Reading:
    """Read a column as what most of its cells are. One in doubt is left as words."""
    sample = Counter(map(str.strip, spread(cells[cells != ""], 300)))
    for marker in markers_among(sample, GAP, style):
        del sample[marker]
    if _cells.are_codes([*sample]):
        return read_words(cells, style)
    if 2 * sum(n for cell, n in sample.items() if _cells.is_date(cell)) > sample.total():
        reading = read_dates(cells, style)
    elif 2 * sum(n for cell, n in sample.items() if _is_quantity(cell)) >= sample.total():
        reading = read_numbers(cells, style)
    elif unit := _cells.common_unit(sample):
        reading = read_numbers(cells, style, unit)
    else:
        return read_words(cells, style)
    if reading.doubt is None:
        return reading
    is_meant = reading.strays is not None and _are_labels(reading.values, cells[reading.strays])
    doubt = None if is_meant else reading.doubt
    return read_words(cells, style)._replace(doubt=doubt, strays=reading.strays if sample else None)


def read_words(cells: Array, style: Style) -> Reading:
    """Read a column as text, without the spaces around it."""
    rows, words = _distinct(cells)
    markers = markers_among(words, GAP_AMONG_WORDS, style)
    if "NA" in markers and "NA" not in style.gaps:
        others = [word for word in words if word not in markers]
        if len(others) > 2 and all(re.fullmatch("[A-Z]{2}", word) for word in others):
            markers.remove("NA")  # North America, or Namibia
    values = np.array(words, dtype=object)
    if markers:
        values[[word in markers for word in words]] = None
    return Reading(values[rows], tuple(sorted(markers - {""})))


def read_numbers(cells: Array, style: Style, unit: str = "") -> Reading:
    """Read a column as float64. Its numbers may be followed by the unit."""
    remedy = 'pass decimal="." or decimal="," to name the decimal mark'
    noun = f"a number in {unit}" if unit else "a number"
    reading = _choose(cells, style, partial(_both_marks, unit), style.decimal, noun, remedy)
    return reading._replace(unit=unit)


def read_dates(cells: Array, style: Style) -> Reading:
    """Read a column as datetime64, in UTC where it names a zone."""
    remedy = "pass day_first=True or day_first=False to give the order of day and month"
    return _choose(cells, style, _both_orders, style.day_first, "a date", remedy)


def _choose(
    cells: Array,
    style: Style,
    readers: Callable[[list[str]], dict[Any, Array]],
    preferred: Any,
    noun: str,
    remedy: str,
) -> Reading:
    """Of two ways to read a column, take the one that reads more cells, else the preferred."""
    rows, words = _distinct(cells)
    gaps = markers_among(words, GAP, style)
    is_gap = np.array([word in gaps for word in words], dtype=bool)
    markers = tuple(sorted(gaps - {""}))
    readings = readers(["" if word in gaps else word for word in words])
    misses = {way: int(np.isnan(values)[rows].sum()) for way, values in readings.items()}
    best, other = sorted(readings, key=lambda way: (misses[way], way != preferred))
    values = readings[best][rows]
    proven = best if misses[best] < misses[other] else None
    strays = np.isnan(values) & ~is_gap[rows]
    if strays.any():
        row = int(strays.argmax())
        word = quote(words[rows[row]])
        doubt = Doubt(row, f"{word} is not {noun}; correct it, or pass gaps=[{word}]")
        return Reading(values, markers, proven, doubt, strays)
    differs = ~np.isnan(values) & (values != readings[other][rows])
    if proven is None and preferred is None and differs.any():
        row = int(differs.argmax())
        problem = f"{quote(words[rows[row]])} can be read in two ways; {remedy}"
        return Reading(values, markers, None, Doubt(row, problem, ambiguous=True))
    return Reading(values, markers, proven)


def _is_quantity(cell: str) -> bool:
    return _cells.is_number(cell) or not math.isnan(_cells.days(cell))


def _both_marks(unit: str, words: list[str]) -> dict[Any, Array]:
    words = [word.removesuffix(unit).rstrip() for word in words]
    readings = {mark: np.array([_cells.number(word, mark) for word in words]) for mark in ".,"}
    for i in np.flatnonzero(np.isnan(readings["."]) & np.isnan(readings[","])):
        readings["."][i] = readings[","][i] = _cells.days(words[i])
    symbols = Counter(SYMBOL.findall("".join(words)))
    for symbol, _ in symbols.most_common()[1:]:  # euros among dollars are not comparable
        for values in readings.values():
            values[[symbol in word for word in words]] = np.nan
    return readings


def _both_orders(words: list[str]) -> dict[Any, Array]:
    dates = pd.Series([word if _cells.is_date(word) else None for word in words], dtype=object)
    shapes = {re.sub(r"\d+", "0", word): word for word in spread(dates.dropna().tolist(), 100)}
    formats = dict.fromkeys(f for word in shapes.values() for f in _cells.date_formats(word))
    is_date = dates.notna().to_numpy()

    def completed(values: Array, forms: Iterable[str]) -> Array:
        values = values.copy()
        for form in forms:
            if (unread := np.isnat(values) & is_date).any():
                found = pd.to_datetime(dates[unread], format=form, errors="coerce", utc=True)
                values[unread] = found.dt.tz_localize(None).to_numpy()
        return values

    starts = {True: ("%d/", "%d-%m"), False: ("%m/", "%m-")}
    plain = [form for form in formats if not form.startswith(starts[True] + starts[False])]
    either = completed(np.full(len(words), np.datetime64("NaT", "us")), plain)
    return {
        day_first: completed(either, [form for form in formats if form.startswith(start)])
        for day_first, start in starts.items()
    }


def _are_labels(values: Array, strays: Array) -> bool:
    """Tell whether words are common enough to be meant: ticket codes, or 1, 2, 3 and "more"."""
    known = values[~np.isnan(values)]
    if len(strays) >= len(known):
        return True
    if len(np.unique(known)) <= 5 and len(strays) >= max(
        3, min(10, len(known) / 9), len(known) / 50
    ):
        return True
    return len(strays) >= len(known) / 9 and len(set(strays)) > 10


def _distinct(cells: Array) -> tuple[Array, list[str]]:
    rows, words = pd.factorize(cells)
    return rows, list(map(str.strip, words))


def markers_among(words: Iterable[str], pattern: re.Pattern[str], style: Style) -> set[str]:
    """Find the words that mark a gap, by custom or because the user said so."""
    if not (given := set(map(fold, style.gaps))):
        return set(filter(pattern.fullmatch, words))
    return {word for word in words if pattern.fullmatch(word) or fold(word) in given}
