"""From the bytes of a delimited, aligned or ARFF file to records."""

import csv
import logging
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, pairwise, repeat
from typing import Any

import numpy as np

from veche.table._cells import count, is_number
from veche.table._limits import MAX_CELL, MAX_ROWS, check_shape
from veche.table._records import END, UNIT, Records, Rows

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_LINE_ENDS = ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")
_QUOTING = re.compile(r""""[^"]*"|["'~\\]""")
_DEFUSED = re.compile(rf"'(?<![^{UNIT}{END}]')(?=[^\S{END}]*[-=+@])")
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.*)""", re.IGNORECASE)

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # a note says what it would log


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """Turn bytes into text."""
    if encoding is None:
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(data, user_encodings=["utf-8"])
        if decoded.original_encoding not in ("utf-8", "ascii"):
            notes.append(f"The text was read as {decoded.original_encoding}.")
        if decoded.contains_replacement_characters:
            notes.append("Some bytes are not text in that encoding; encoding= names another.")
        return decoded.unicode_markup or ""
    try:
        return data.decode(encoding)
    except LookupError:
        raise ValueError(f"encoding={encoding!r} is not a known text encoding") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {encoding} text; pass another encoding=") from None


def split_lines(text: str) -> Rows:
    """Split text at any kind of line end."""
    head = text[:4096]
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", head)) > len(head) / 50:
        raise ValueError("this is not text, a workbook, Parquet or .npy; unpack it or save as CSV")
    if re.match(r'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|<table|%PDF)', head):
        raise ValueError("JSON, XML, HTML and PDF are not read; save the table as CSV")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    for old, new in ("\0", ""), (UNIT, " "), (END, " "), *_LINE_ENDS:
        if old[0] in text:
            text = text.replace(old, new)
    if len(text) > MAX_ROWS:
        check_shape(text.count("\n") - 1, 1)
    return Rows((text.replace("\n", END) + END * (not text.endswith("\n"))).encode())


def delimited(lines: Rows, separator: str | None, skip: int, notes: list[str]) -> Records:
    """Split lines into cells, after the first `skip`."""
    if hint := re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE):
        separator, skip = separator or hint[1], max(skip, 1)
    lines = lines[skip:]
    head = list(islice(filter(str.strip, lines), 60))
    separator = (_sniff(head) if separator is None else separator) or UNIT
    if separator not in (",", UNIT):
        notes.append(f"Cells are separated by {_SEPARATORS.get(separator, repr(separator))}.")
    if separator == ";" and head and head[0].endswith(","):
        lines = Rows.of(line.rstrip(",") for line in lines)
        notes.append("Stray commas at the ends of lines were ignored.")
    if separator == " ":
        texts = list(lines)
        first = next((i for i, line in enumerate(texts) if not line.startswith("#")), 0)
        if first and any(map(is_number, texts[first].split())):  # NumPy's header is a comment
            texts[first - 1] = texts[first - 1].replace("#", " ", 1)
        if (aligned := _cut_aligned(texts)) is not None:
            return Records(aligned, np.arange(len(texts)) + skip + 1, separator)
        lines = Rows.of(line.replace("\t", " ").strip() for line in texts)
    padded = separator == " " or any(
        f'{separator} "' in line and not re.search(rf"{re.escape(separator)}\S", line)
        for line in head
    )
    records = _split(
        lines, skip, notes, delimiter=separator, quotechar='"', skipinitialspace=padded
    )
    if not records.rows.hold("'"):
        return records
    # The apostrophe that keeps a spreadsheet from running a cell is no part of the cell.
    return records._replace(rows=Rows(_DEFUSED.sub("", records.rows.encoded().decode()).encode()))


def is_arff(lines: Rows) -> bool:
    """Tell whether the first line that is not a comment names a relation."""
    first = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    return first.lower().startswith("@relation")


def arff(text: Rows, notes: list[str]) -> tuple[Records, list[str], set[int]]:
    """Read ARFF into its data records, its names and the positions of its nominal attributes."""
    lines = ["" if line.startswith("%") else line for line in map(str.strip, text)]
    start = next((i + 1 for i, line in enumerate(lines) if line.lower().startswith("@data")), 0)
    attributes = [match for line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    if not attributes:
        raise ValueError("an ARFF file needs @attribute lines and then @data")
    data = lines[start:]
    if any(line.startswith("{") for line in data):
        raise ValueError("sparse ARFF is not read; save it as dense ARFF or CSV")
    quote = max("'\"", key="".join(data[:1000]).count)
    options = {"delimiter": ",", "quotechar": quote, "escapechar": "\\", "skipinitialspace": True}
    names = [match[1] or match[2] or match[3] or "" for match in attributes]
    nominal = {i for i, match in enumerate(attributes) if match[4].startswith("{")}
    return _split(Rows.of(data), start, notes, **options), names, nominal


def _sniff(head: list[str]) -> str:
    # Shortened lines and single spaces keep the sniffer quick, and let it see aligned columns.
    sample = [re.sub(" +", " ", line[:1000].strip(" ")) for line in head]
    # Quoting is not in question, and the sniffer gives up on a tie between two kinds of it.
    sample = [_QUOTING.sub("x", line) for line in sample]
    # The sniffer prefers any separator to none, so it is not offered one that few lines have.
    shares = {
        mark: sum(mark in line for line in sample) / max(len(sample), 1) for mark in _SEPARATORS
    }
    offered = [mark for mark, share in shares.items() if share > (0.7 if mark == " " else 0.1)]
    if not offered:
        return ""
    if offered == [","] and shares[","] == 1:  # nothing to decide, and the sniffer is slow to load
        return ","
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(sample), delimiters=offered)
    if dialect is None:
        raise ValueError('the separator is not clear; name it, as in separator=";"')
    return dialect.delimiter or ""


def _split(lines: Rows, skip: int, notes: list[str], **dialect: Any) -> Records:
    separator, quote = dialect["delimiter"], dialect["quotechar"]
    is_simple = not dialect["skipinitialspace"] and lines.sizes().max(initial=0) <= MAX_CELL
    if is_simple and separator.isascii() and not lines.hold(quote):
        return Records(lines.cut_at(separator), np.arange(len(lines)) + skip + 1, separator)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))  # a reader has no limit of its own
    rows: list[str] = []
    with suppress(csv.Error):  # the rows then end before the lines do
        rows.extend(map(UNIT.join, csv.reader((f"{line}\n" for line in lines), **dialect)))
    spans = 1 + np.fromiter(map(str.count, rows, repeat("\n")), np.int64, len(rows))
    starts = np.append(0, spans.cumsum()).clip(max=len(lines))
    broken, n_read = np.flatnonzero(np.diff(starts) > 1), starts[-1]
    for i in broken:  # a quote left open must not swallow the rows below it
        try:
            next(csv.reader(lines[starts[i] : starts[i + 1]], strict=True, **dialect))
        except csv.Error:
            n_read = starts[i]
            break
    if n_read < len(lines):
        raise ValueError(
            f"line {n_read + skip + 1} has a quote that is not closed, or a cell of more than "
            f"{MAX_CELL:,} characters; correct it"
        )
    if len(broken):
        notes.append(f"Quoted text runs over several lines in {count(len(broken), 'row')}.")
    return Records(Rows.of(rows), starts[:-1] + skip + 1, separator)


def _cut_aligned(lines: list[str]) -> Rows | None:
    """Cut at the positions that are blank in every line, if cells are empty or hold spaces."""
    filled = [line for line in lines if line.strip()]
    sizes = Counter(len(line.split()) for line in filled)
    length = max(map(len, filled), default=0)
    if len(sizes) < 2 or length * len(lines) > 100_000_000 or any('"' in line for line in filled):
        return None
    ink = np.zeros(length + 1, dtype=bool)
    for line in filled:
        ink[1 : len(line) + 1] |= np.frombuffer(line.encode("utf-32-le"), np.uint32) != ord(" ")
    edges = [*np.flatnonzero(ink[1:] & ~ink[:-1]).tolist(), length]
    if len(edges) - 1 < max(2, sizes.most_common(1)[0][0] - 1):
        return None
    return Rows.of(UNIT.join(line[a:b].strip() for a, b in pairwise(edges)) for line in lines)
