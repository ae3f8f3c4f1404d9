"""From the bytes of a delimited, aligned or ARFF file to records."""

import csv
import logging
import re
from collections import Counter
from itertools import islice, pairwise
from typing import Any

import numpy as np

from veche.table._cells import count, is_number
from veche.table._limits import MAX_CELL, check_shape
from veche.table._records import END, UNIT, Records

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_LINE_ENDS = ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")
_QUOTING = re.compile(r""""[^"]*"|["'~\\]""")
_DEFUSED = re.compile(rf"(?<![^{UNIT}])'(?=\s*[-=+@])")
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


def split_lines(text: str) -> list[str]:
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
    check_shape(text.count("\n") - 1, 1)
    lines = text.split("\n")
    return lines if lines[-1] or not text else lines[:-1]


def delimited(lines: list[str], separator: str | None, skip: int, notes: list[str]) -> Records:
    """Split lines into cells, after the first `skip`. The list is used up."""
    if hint := re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE):
        separator, skip = separator or hint[1], max(skip, 1)
    del lines[:skip]
    head = list(islice(filter(str.strip, lines), 60))
    separator = (_sniff(head) if separator is None else separator) or UNIT
    if separator not in (",", UNIT):
        notes.append(f"Cells are separated by {_SEPARATORS.get(separator, repr(separator))}.")
    if separator == ";" and head and head[0].endswith(","):
        lines[:] = [line.rstrip(",") for line in lines]
        notes.append("Stray commas at the ends of lines were ignored.")
    if separator == " ":
        first = next((i for i, line in enumerate(lines) if not line.startswith("#")), 0)
        if first and any(map(is_number, lines[first].split())):  # NumPy's header is a comment
            lines[first - 1] = lines[first - 1].replace("#", " ", 1)
        if (aligned := _cut_aligned(lines)) is not None:
            return Records(aligned, np.arange(len(lines)) + skip + 1, separator)
        lines[:] = [line.replace("\t", " ").strip() for line in lines]
    padded = separator == " " or any(
        f'{separator} "' in line and not re.search(rf"{re.escape(separator)}\S", line)
        for line in head
    )
    records = _split(
        lines, skip, notes, delimiter=separator, quotechar='"', skipinitialspace=padded
    )
    # The apostrophe that keeps a spreadsheet from running a cell is no part of the cell.
    records.rows[:] = [_DEFUSED.sub("", row) if "'" in row else row for row in records.rows]
    return records


def is_arff(lines: list[str]) -> bool:
    """Tell whether the first line that is not a comment names a relation."""
    first = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    return first.lower().startswith("@relation")


def arff(lines: list[str], notes: list[str]) -> tuple[Records, list[str], set[int]]:
    """Read ARFF into its data records, its names and the positions of its nominal attributes."""
    lines = ["" if line.startswith("%") else line for line in map(str.strip, lines)]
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
    return _split(data, start, notes, **options), names, nominal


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


def _split(lines: list[str], skip: int, notes: list[str], **dialect: Any) -> Records:
    separator, quote = dialect["delimiter"], dialect["quotechar"]
    is_simple = not dialect["skipinitialspace"] and max(map(len, lines), default=0) <= MAX_CELL
    if is_simple and not any(quote in line for line in lines):
        for i, line in enumerate(lines):  # in place, so that the file is not held twice
            lines[i] = line.replace(separator, UNIT)
        return Records(lines, np.arange(len(lines)) + skip + 1, separator)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))  # a reader has no limit of its own
    rows, starts = [], [0]
    reader = csv.reader((f"{line}\n" for line in lines), **dialect)
    try:
        for cells in reader:
            start, stop = starts[-1], reader.line_num
            if stop - start > 1:  # a quote left open must not swallow the rows below it
                next(csv.reader(lines[start:stop], strict=True, **dialect))
            rows.append(UNIT.join(cells))
            lines[start] = ""
            starts.append(stop)
    except csv.Error:
        raise ValueError(
            f"line {starts[-1] + skip + 1} has a quote that is not closed, or a cell of more than "
            f"{MAX_CELL:,} characters; correct it"
        ) from None
    if n_broken := np.count_nonzero(np.diff(starts) > 1):
        notes.append(f"Quoted text runs over several lines in {count(int(n_broken), 'row')}.")
    return Records(rows, np.array(starts[:-1], dtype=np.int64) + skip + 1, separator)


def _cut_aligned(lines: list[str]) -> list[str] | None:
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
    return [UNIT.join(line[a:b].strip() for a, b in pairwise(edges)) for line in lines]
