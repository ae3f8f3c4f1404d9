"""Finding the table among a file's records: its header, its rows and what surrounds them.

The columns that mostly hold numbers or dates tell the lines apart: a header has words there, a
data row has values, and a title or footnote has neither. Every line left out is named in a note.
"""

import re
from collections import Counter
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from veche._typing import Integers
from veche.table._cells import GAP, any_number, count, fold, is_date, is_number, quote
from veche.table._limits import MAX_PADDING, check_shape
from veche.table._records import UNIT, Records, Rows, cells_of
from veche.table._values import spread

_HEAD = 100  # lines searched for the header
_PREAMBLE = 3  # lines of data that may stand above it
_TAIL = 200  # lines searched for the start of a footer
_REMARK = re.compile(r"#|\*|©|```|(sources?|notes?)\b.*:|\(\d+ rows?\b", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|итого|всего|合计|合計):?")
_RULE = re.compile(r"[-=:][-=+:| ]*")


class Layout(NamedTuple):
    """Data rows of equal width, their lines, and a name for each column if there is a header."""

    rows: Rows
    lines: Integers
    names: list[str] | None


class _Line(NamedTuple):
    cells: list[str]
    filled: list[str]
    n_values: int  # numbers and dates in the columns that usually hold them
    n_words: int  # other text in those columns


class _Shape:
    """What the rows of a table usually look like."""

    def __init__(self, rows: Rows) -> None:
        longest = rows[int(rows.sizes().argmax())]
        widest = max(row.count(UNIT) + 1 for row in [*spread(rows, 100), longest])
        check_shape(1, widest)
        # Titles crowd the top of a short file, so the lower part speaks for the table.
        lower = rows[min(len(rows) // 3 + 1, len(rows) - 1, _HEAD) :]
        self.sample = [cells_of(row) for row in spread(lower, max(5, min(100, 5000 // widest)))]
        sizes = Counter(map(len, self.sample))
        self.width = max(sizes, key=lambda size: (sizes[size] * min(size, 3), size))
        self.sample = [cells for cells in self.sample if len(cells) == self.width]
        self.columns = [
            [cell for cell in column if not GAP.fullmatch(cell)]
            for column in zip(*self.sample, strict=True)
        ]
        self.valued = [j for j, c in enumerate(self.columns) if 2 * sum(map(_is_value, c)) > len(c)]
        self.n_filled = float(np.median([sum(map(bool, cells)) for cells in self.sample]))

    def line(self, row: str, *, at_top: bool = False) -> _Line:
        cells = cells_of(row)
        filled = [cell for cell in cells if cell]
        if at_top and len(cells) == self.width - 1 > 1 and not any(map(_is_value, cells)):
            cells = ["", *cells]  # R leaves out the name of its row names
        held = [cells[j] for j in self.valued if j < len(cells) and not GAP.fullmatch(cells[j])]
        n_values = sum(map(_is_value, held))
        return _Line(cells, filled, n_values, len(held) - n_values)

    def is_sparse(self, line: _Line) -> bool:
        return len(line.filled) <= self.n_filled / 2

    def is_heading(self, line: _Line) -> bool:
        if len(line.filled) == 1 and self.n_filled > 2:
            return False
        if line.n_values:
            return line.n_words > line.n_values or self._are_labels(line)
        return line.n_words > 0

    def _are_labels(self, line: _Line) -> bool:
        """Tell whether numbers name their columns: years, wavelengths, dates or 0, 1, 2."""
        held = [j for j in self.valued if j < len(line.cells) and _is_value(line.cells[j])]
        if all(is_date(line.cells[j]) != is_date(self.columns[j][0]) for j in held):
            return True
        spellings = [line.cells[j] for j in held]
        if len(held) < 2 or not all(map(str.isdigit, spellings)):
            return False
        labels = np.array([any_number(cell) for cell in spellings])
        steps = np.diff(labels) if np.isfinite(labels).all() else np.zeros(1)
        if not ((steps > 0).all() or (steps < 0).all()):
            return False
        if labels[0] <= 1 and (steps == 1).all():
            below = [cell for j in held for cell in self.columns[j]]
            if labels[0] == 0 and all(
                2 * len({*self.columns[j]}) <= len(self.sample) for j in held
            ):
                # Above labels or counts, pandas' 0, 1, 2 must be too unlikely as a row.
                is_alien = any(line.cells[j] not in self.columns[j] for j in held)
                if len(held) > 3 or (len(held) == 3 and (is_alien or not line.cells[0])):
                    return True
            is_enough = len(held) > 2 or len(below) >= 20
            return is_enough and sum(map(str.isdigit, below)) < len(below) / 10
        is_apart = not any(
            abs(any_number(cell) - label) < label / 10
            for j, label in zip(held, labels, strict=True)
            for cell in self.columns[j]
        )
        if labels.min() >= 1900 and labels.max() <= 2100:
            return is_apart or len(held) > 3
        return bool(is_apart and len(held) > 4 and labels.min() >= 100 and np.ptp(steps) == 0)


def find_table(
    records: Records, header: bool | None, skip_footer: int | None, notes: list[str], *, top: bool
) -> Layout:
    """Find the table. With `top`, it is known to start on the first line that is not empty."""
    records = without_empty(records, notes)
    rows, lines, separator = records
    shape = _Shape(rows)
    n_head = max(5, min(_HEAD, 10**5 // shape.width))
    head = rows[:n_head]
    first = 0 if top else _count_titles(shape, head, records, header)
    start = first + bool(header)
    if header is None:
        header = _is_header(shape, head[first], rows[first + 1 :], int(lines[first]))
        start += header
        while header and start < len(head) - 1 and _is_units(shape, head[start]):
            start += 1
    stop = len(rows) - (skip_footer or 0)
    if skip_footer is None:
        stop = _find_footer(shape, records, start)
        if stop - start > 2 and _is_total(shape, rows[start:stop], notes):
            stop -= 1
    if stop <= start:
        raise ValueError("there are no data rows; if the first line is one, pass header=False")
    for where, a, b in (
        ("above the table", 0, first),
        ("below the header", first + header, start),
        ("below the table", stop, len(rows)),
    ):
        if a < b:
            text = quote(" ".join(filter(None, cells_of(rows[a]))))
            notes.append(f"Skipped {count(b - a, 'line')} {where}, from line {lines[a]}: {text}.")
    names = _names(shape, rows[first], notes) if header else None
    if names is None:
        notes.append("There is no header, so the columns are named x1, x2 and so on.")
    body = Records(rows[start:stop], lines[start:stop], separator)
    return Layout(square(body, len(names) if names else shape.width, notes), body.lines, names)


def without_empty(records: Records, notes: list[str]) -> Records:
    """Leave out and count the lines that hold nothing."""
    rows, lines, separator = records
    is_filled = rows.are_filled()
    if not is_filled.any():
        raise ValueError("there are no data rows")
    if is_filled.all():
        return records
    notes.append(f"Skipped {count(int(np.sum(~is_filled)), 'empty line')}.")
    return Records(Rows.of(compress(rows, is_filled.tolist())), lines[is_filled], separator)


def square(records: Records, width: int, notes: list[str]) -> Rows:
    """Give every row `width` cells, refusing to lose any that is filled."""
    rows, lines, separator = records
    check_shape(len(rows), width)
    lacking = width - rows.widths()
    if not lacking.any():
        return rows
    if lacking.sum() > MAX_PADDING:
        raise ValueError(
            f"from line {lines[(lacking > 0).argmax()]}, short rows lack more than the limit of "
            f"{MAX_PADDING:,} cells; is the header {width:,} cells wide on purpose?"
        )
    mended, short = list(rows), []
    for i in np.flatnonzero(lacking).tolist():
        cells = mended[i].split(UNIT)
        is_long = any(map(str.strip, cells[width:]))
        if is_long and separator == "\t" and sum(map(bool, cells)) == width:
            cells = list(filter(None, cells))  # tabs doubled to line the columns up
        elif is_long or (separator == " " and len(cells) < width):
            raise ValueError(
                f"line {lines[i]} has {count(len(cells), 'cell')}, but the table has {width}; "
                "quote text that holds the separator, or pass skip_rows= or separator= "
                '("" for one column)'
            )
        elif len(cells) < width:
            short.append(lines[i])
        mended[i] = UNIT.join(cells[:width] + [""] * (width - len(cells)))
    if short:
        notes.append(f"Gaps complete {count(len(short), 'short row')}, from line {short[0]}.")
    return Rows.of(mended)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _names(shape: _Shape, row: str, notes: list[str]) -> list[str]:
    names = cells_of(row)
    firsts = {cells[0] for cells in shape.sample if cells[0].isdigit() or not is_number(cells[0])}
    if len(names) == shape.width - 1 > 1 and len(firsts) == len(shape.sample) and shape.columns[-1]:
        notes.append("The header is one name short, so the first column was read as row names.")
        return ["", *names]
    if shape.line(row).n_values:
        notes.append("A line with numbers was read as the header.")
    return names


def _count_titles(shape: _Shape, head: Rows, records: Records, header: bool | None) -> int:
    """Count the lines above the header, or above the first row if there is no header."""
    n_rows = len(records.rows)
    read = partial(shape.line, at_top=True)
    best, best_size, n_data = None, 0, 0
    for i, line in enumerate(map(read, head[: n_rows - 1] if header is not False else [])):
        if n_data > _PREAMBLE:
            break
        size = len(set(line.filled)) if len(line.filled) <= shape.width else 1
        size -= line.filled[0].startswith("#") and size > 1  # a comment yields to a plain header
        if shape.is_heading(line):
            # An empty line ends a preamble, even one that holds a small table of its own.
            starts_anew = (
                records.is_set_off(i) and n_data <= (n_rows - i) / 20 and not shape.is_sparse(line)
            )
            is_fuller = n_data == 0 and size > best_size
            if is_fuller or (
                starts_anew and (best is None or line.cells != read(head[best]).cells)
            ):
                best, best_size, n_data = i, size, 0
        elif line.n_values and (best is not None or not shape.is_sparse(line)):
            n_data += not shape.is_sparse(line) or best_size > shape.n_filled / 2
    if best is not None:
        return best
    for i, line in enumerate(map(read, head)):
        below = range(i + 1, min(i + 6, len(head)))
        is_cut_off = len(line.cells) < shape.width or any(map(records.is_set_off, below))
        is_title = shape.is_sparse(line) and not _is_value(line.filled[0])
        if not (is_title and (is_cut_off or (not shape.valued and shape.n_filled > 2))):
            return i
    return 0


def _is_header(shape: _Shape, row: str, below: Rows, number: int) -> bool:
    line = shape.line(row, at_top=True)
    if not below:
        return not line.n_values
    if shape.is_heading(line):
        return True
    names_too_few = not line.n_values and len(shape.valued) > 1 and line.cells[0]
    if line.n_words or names_too_few:
        raise ValueError(f"line {number} may be a header or data; pass header=True or header=False")
    if line.n_values:
        return False
    # Among words alone, a name is what does not come again in its column.
    sample = [cells_of(row) for row in spread(below, 200)]
    again = {
        j for cells in sample for j, cell in enumerate(cells) if [cell] == line.cells[j : j + 1]
    }
    return 2 * len([j for j in again if line.cells[j]]) <= len(line.filled) - (shape.width == 1)


def _is_units(shape: _Shape, row: str) -> bool:
    line = shape.line(row, at_top=True)
    if all(map(_RULE.fullmatch, line.filled)):  # "no unit" or an underline, unless it marks gaps
        return not any(line.filled[0] in cells for cells in shape.sample if cells != line.cells)
    words = {line.cells[j] for j in shape.valued if j < len(line.cells)}
    others = [cell for cell in line.filled if cell not in words and not GAP.fullmatch(cell)]
    is_bare = shape.width > 1 and all(cell[0] in "([" for cell in others)
    return line.n_words > 0 and not line.n_values and (is_bare or len(words - {""}) > 2)


def _find_footer(shape: _Shape, records: Records, start: int) -> int:
    """Find the first of the closing lines that hold no data and are marked off from the table."""
    rows = records.rows
    stop = len(rows)
    for i in range(len(rows) - 1, max(start, len(rows) - _TAIL), -1):
        line = shape.line(rows[i])
        is_remark = len(line.filled) == 1 < shape.width and bool(_REMARK.match(line.filled[0]))
        is_prose = line.n_words > 0 and not line.n_values and len(line.cells) != shape.width
        is_label = not _is_value(line.filled[0])
        if line.n_values:
            if not (is_label and len(line.cells) <= shape.width / 2):
                break
        elif not (is_remark or is_prose or shape.is_sparse(line)):
            break
        is_stub = len(line.cells) == 1 < shape.width and is_label and " " in line.filled[0]
        if is_remark or is_prose or is_stub or records.is_set_off(i):
            stop = i
    return stop


def _is_total(shape: _Shape, rows: Rows, notes: list[str]) -> bool:
    """Tell whether the last row is labeled as a total and is the sum of a column."""
    last = shape.line(rows[-1])
    if not any(_TOTAL.fullmatch(fold(cell)) for cell in last.filled[:2]):
        return False
    summed = [j for j in shape.valued if j < len(last.cells) and is_number(last.cells[j])]
    for j in summed[:10]:  # each takes a pass over the rows
        cells = (row.split(UNIT, j + 1)[j : j + 1] or [""] for row in rows)
        *values, total = (any_number(cell.strip()) for (cell,) in cells)
        if abs(sum(value for value in values if value == value) - total) < abs(total) / 100:
            return True
    notes.append("The last row may be a total, but was kept; skip_footer=1 leaves it out.")
    return False
