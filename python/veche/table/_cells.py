"""What the text of one cell means: a gap, a number, a date or a word."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import product
from typing import Any

# Among words, "-" or "none" may well be a level, so fewer spellings are gaps there.
GAP_AMONG_WORDS = re.compile(r"|\?|NA|<NA>|NULL|null|\\N|(?i:n/a|nan)|#[A-Z/0]{3,}[!?]?|#N/A")
GAP = re.compile(
    rf"{GAP_AMONG_WORDS.pattern}|[-\u2013\u2014.…*?#_:]+|(?i:n\.?a\.?|nat|none|missing)"
)
_DIGITS = re.compile(r"\+?\d+")
_CODE = re.compile(r"0\d+|\d{16,}|\+\d{10,}")
SYMBOL = re.compile(r"[$€£¥₽₹%]")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)"
    return re.compile(
        rf"[-+]?(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_FLOAT = {".": str.maketrans("", "", ", '\u2019"), ",": str.maketrans(",", ".", ". '\u2019")}
_DRESSED = re.compile(r"[^ -~]|[$%(]|-$|(?i:inf)")  # what a number may wear besides its marks
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans(
    "\u2212\u2013\u2014\u2018\u2019\u201c\u201d", "---''\"\"", "\u200b\ufeff"
)

ISO_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?([T ]\d\d?:\d\d.*)?|(19|20)\d\d-(0\d|1[012])")
_DATE = re.compile(
    r"(\d\d?[-/. ](\d\d?|(?!day)[A-Za-z]{3,9})[-/. ]|[A-Za-z]{3,9} \d\d?,? )\d\d(\d\d)?\b.*"
)
_DURATION = re.compile(r"(-?\d{1,9}) days?,? \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
_MEASURE = re.compile(r"(.{0,40}?\d)\s?((?:[^\W\d_]|°)(?:[^\W\d]|[°/·]){0,11}[23]?)")
_DAYS = ["%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d-%b-", "%d %b ", "%d %B "]
_DAYS += ["%b %d, ", "%B %d, ", "%b %d ", "%B %d "]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def number(text: str, decimal: str) -> float:
    """Read a number as people write it, given the decimal mark; NaN if it is not one."""
    if not _NUMBER[decimal].fullmatch(text):
        if not _DRESSED.search(text):
            return math.nan
        # NFKC would turn the footnote mark in "12²" into a digit.
        text = unicodedata.normalize("NFKC", re.sub("[¹²³⁰-⁹]", "^", text))
        text = SYMBOL.sub("", text, count=1).translate(_TYPOGRAPHY).strip()
        if negative := _NEGATIVE.fullmatch(text):
            text = f"-{negative[1] or negative[2]}"
        if not (_NUMBER[decimal].fullmatch(text) or _INFINITY.fullmatch(text)):
            return math.nan
    try:
        return float(text.translate(_TO_FLOAT[decimal]))
    except ValueError:  # lakhs among decimal commas
        return math.nan


def any_number(text: str) -> float:
    """Read a number with a decimal point or, failing that, with a decimal comma."""
    value = number(text, ".")
    return number(text, ",") if math.isnan(value) else value


def is_number(text: str) -> bool:
    """Tell whether the text is a number under either decimal mark."""
    return bool(_NUMBER["."].fullmatch(text)) or not math.isnan(any_number(text))


def days(text: str) -> float:
    """Read a duration such as "1 days 06:00:00" in days; NaN if it is not one."""
    if not (parts := _DURATION.fullmatch(text)):
        return math.nan
    n_days, hours, minutes, seconds = map(float, parts.groups())
    return (((n_days * 24 + hours) * 60 + minutes) * 60 + seconds) / 86400


def common_unit(cells: Iterable[str]) -> str:
    """Find the unit, such as "mm" or "°C", if every cell is a number with the same one."""
    numbers, units = [], set()
    for parts in map(_MEASURE.fullmatch, cells):
        if not (parts and is_number(parts[1])):
            return ""
        numbers.append(parts[1])
        units.add(parts[2])
    return units.pop() if len(units) == 1 and not are_codes(numbers) else ""


def are_codes(cells: list[str]) -> bool:
    """Tell whether cells are digits that would be harmed as numbers: 007, long IDs, phones."""
    return all(map(_DIGITS.fullmatch, cells)) and any(map(_CODE.fullmatch, cells))


def is_date(text: str) -> bool:
    """Tell whether the text has the shape of a date."""
    return bool(ISO_DATE.fullmatch(text) or _DATE.fullmatch(text))


def date_formats(text: str) -> list[str]:
    """List the formats that read a date, for pandas."""
    if ISO_DATE.fullmatch(text):
        return ["ISO8601"]
    formats = []
    for day, year, time in product(_DAYS, ("%Y", "%y"), _TIMES):
        try:
            datetime.strptime(text, day + year + time)
        except ValueError:
            continue
        formats += [day + year + any_time for any_time in _TIMES]
    return formats


def fold(text: str) -> str:
    """Reduce a name or level to what is left without case, spacing and Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.casefold().split())


def spell(value: Any) -> str:
    """Write a cell of a workbook or data frame as text that reads back the same."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, timedelta) and "day" not in str(value):
        return f"0 days {value}"
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def quote(text: str) -> str:
    """Show a cell in a one-line message."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def count(n: int, noun: str) -> str:
    """Write "1 line" or "2 lines"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
