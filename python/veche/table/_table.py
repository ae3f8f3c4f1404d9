"""A table as it was read, with a memory of where each cell came from."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import NamedTuple

import pandas as pd

from veche._typing import Integers
from veche.table._cells import fold, spell
from veche.table._records import Rows, parse
from veche.table._values import Array, Doubt, Style, spelled


class Original(NamedTuple):
    """The rows of a text file or a sheet, and each column's position in them."""

    rows: Rows
    width: int
    positions: list[int]


@dataclass(eq=False, repr=False)
class Table:
    """A table with typed values, made by `load`.

    Attributes
    ----------
    frame : pandas.DataFrame
        The values. Column names are unique strings.
    name : str
        The file's name, or "table".
    path, checksum : str or None
        The absolute path and the SHA-256 of the file.
    notes : list of str
        A sentence for each decision that a clean file would not have needed.
    has_header : bool
        False if the names x1, x2, ... are ours.
    options : dict
        The reading options that were given, and so not guessed.
    """

    frame: pd.DataFrame
    original: Original | pd.DataFrame
    name: str = "table"
    path: str | None = None
    checksum: str | None = None
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    options: dict[str, object] = field(default_factory=dict)
    lines: Integers | None = None
    style: Style = field(default_factory=Style)
    unnamed: set[str] = field(default_factory=set)
    texts: dict[str, Array] = field(default_factory=dict)  # the cells that pandas could not type
    doubts: dict[str, Doubt] = field(default_factory=dict)
    markers: set[str] = field(default_factory=set)  # the gaps in the columns that pandas typed
    gap_codes: dict[str, list[float]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)  # that followed a column's numbers
    _at_hand: dict[str, Array] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self.frame)} rows, {self.frame.shape[1]} columns>"

    def place(self, row: int) -> str:
        """Name a row, given its position from 0: "line 12" in a file, otherwise "row 10"."""
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def find(self, name: Hashable) -> str:
        """Find a column: exactly, or else ignoring case, spaces and Unicode form.

        Without a header, a number is a position from 0.

        Raises
        ------
        ValueError
            If no column or several match. The message lists near names.
        """
        if (
            not self.has_header
            and isinstance(name, Integral)
            and 0 <= int(name) < self.frame.shape[1]
        ):
            return str(self.frame.columns[int(name)])
        name = as_name(name)
        if name in self.frame.columns:
            return name
        key = _loose(name)
        matches = self._loose_names.get(key, [])
        if len(matches) == 1:
            return matches[0]
        near = matches or [
            self._loose_names[k][0] for k in get_close_matches(key, self._loose_names, cutoff=0.7)
        ]
        hint = (
            f"did you mean {listed(near)}?" if near else f"it has {listed([*self.frame.columns])}"
        )
        raise ValueError(f"{self.name} has no column {name!r}; {hint}")

    @cached_property
    def _loose_names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.frame.columns:
            names.setdefault(_loose(name), []).append(name)
        return names

    def message(self, name: str, doubt: Doubt) -> str:
        """Say where a doubt lies and what it is."""
        return f"{self.name}, {self.place(doubt.row)}, column {name!r}: {doubt.problem}"

    def cells(self, name: str) -> Array:
        """Give a column as it was spelled, with "" for an empty cell."""
        if name in self.texts:
            return self.texts[name]
        if isinstance(self.original, pd.DataFrame):
            return spelled(self.original[name])
        if name not in self._at_hand:  # a pass over the rows serves the next columns too
            rows, width, positions = self.original
            start = list(self.frame.columns).index(name)
            near = slice(start, start + width // 20 + 1)
            cells = parse(rows, width, positions[near], dtype=object).to_numpy()
            self._at_hand = dict(zip(self.frame.columns[near], cells.T, strict=True))
        return self._at_hand[name]


def as_name(label: Hashable) -> str:
    """Spell a data frame's column label, which may be a number or have several levels."""
    return " ".join(map(spell, label if isinstance(label, tuple) else [label]))


def _loose(name: str) -> str:
    return fold(name).replace(" ", "")


def listed(names: Sequence[str]) -> str:
    """Quote the first few names."""
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return ", ".join(map(repr, names[:8])) + more


def unused(name: str, taken: set[str], suffix: int = 1) -> str:
    """Add a suffix above the one given to a name if it is taken, and take the result."""
    result = name
    while result in taken:
        suffix += 1
        result = f"{name}_{suffix}"
    taken.add(result)
    return result
