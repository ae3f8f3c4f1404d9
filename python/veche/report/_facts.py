"""The report's tables: clusters, rows worth a look, known classes and settings.

Cells come from the columns in use, one identifier and the known classes; never from an ignored one.
"""

from __future__ import annotations

import math
import platform
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from veche._config import __version__
from veche._native import core
from veche._typing import Floats, Integers
from veche.analysis import Analysis, Profile, Rule, Trait
from veche.analysis._summary import is_chosen
from veche.table import Column
from veche.table._cells import spell

_CARDS = 50
_ROW_COLUMNS = 4
_ROWS_LISTED = 10
_CLASSES = 50


class Row(NamedTuple):
    """A row of the table, as the page shows it."""

    position: int
    place: str
    name: str  # from the identifier column, if there is one
    cells: list[str]
    n_gaps: int


class Contrast(NamedTuple):
    """A trait, with where the cluster and the other rows lie on a scale from 0 to 1."""

    trait: Trait
    word: str
    values: tuple[str, ...]
    spans: Floats  # for each: the start, the middle and the end


class Card(NamedTuple):
    """A cluster in full."""

    profile: Profile
    rule: Rule
    contrasts: list[Contrast]
    columns: list[str]
    typical: list[Row]


class Crossing(NamedTuple):
    """The number of rows of each known class in each cluster."""

    classes: list[str]
    counts: Integers


class Facts:
    """Looks up an analysis's cells in their own units."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.study = analysis, analysis._study
        schema = self.study.schema
        self.used = {c.name: (j, c) for j, c in enumerate(schema.numeric + schema.categorical)}
        names = [c.name for c in schema.columns if c.kind == "identifier"]
        words = [name for name in names if self.study.table.frame[name].dtype.kind not in "fiu"]
        self.identifier = next(iter(words + names), None)
        self.telling = list(analysis.importance)[:_ROW_COLUMNS]
        self.numbers = self.study.coded.numbers[self.study.sampled]

    def notes(self) -> list[str]:
        """Return the notes on reading, except those on an ignored column, which may quote it."""
        ignored = tuple(repr(c.name) for c in self.study.schema.columns if c.kind == "ignored")
        return [note for note in self.analysis.notes if not note.startswith(ignored)]

    def cards(self) -> list[Card]:
        """Return the largest clusters, in the order of their numbers."""
        cards, profiles = [], self.analysis.profiles
        for c in sorted(sorted(range(len(profiles)), key=lambda c: -profiles[c].size)[:_CARDS]):
            traits = profiles[c].traits
            columns = [trait.column for trait in traits[:3]] or self.telling[:3]
            typical = [self._row(row, columns) for row in profiles[c].typical_rows]
            contrasts = [self._contrast(trait, c) for trait in traits]
            cards.append(Card(profiles[c], self.analysis.rules[c], contrasts, columns, typical))
        return cards

    def doubtful(self) -> list[Row]:
        """Return the least confident rows among those with no flag."""
        rows = self.analysis.doubtful
        rows = rows[self.analysis.flags[rows] == ""][:_ROWS_LISTED]
        return [self._row(row, self.telling) for row in rows.tolist()]

    def unusual(self) -> tuple[int, list[tuple[Row, str]]]:
        """Return the number of flagged rows, and the least confident of each kind with reasons."""
        flags, confidence = self.analysis.flags, self.analysis.confidence
        rows = np.flatnonzero(flags != "")
        rows = rows[np.argsort(confidence[rows], kind="stable")]
        turns = pd.Series(rows).groupby(flags[rows]).cumcount().to_numpy()
        listed = [self._row(row, []) for row in rows[turns.argsort(kind="stable")[:_ROWS_LISTED]]]
        return len(rows), [(row, self._reason(row)) for row in listed]

    def crossing(self) -> Crossing | None:
        """Return the largest known classes, each near the cluster that has most of it."""
        known, labels, k = self.study.truth, self.analysis.labels, self.analysis.n_clusters
        if known is None:
            return None
        both = (labels >= 0) & (known.codes >= 0)
        sizes = np.bincount(known.codes[both])
        largest = np.argsort(-sizes, kind="stable")[: min(_CLASSES, np.count_nonzero(sizes))]
        places = np.full(len(sizes), len(largest))
        places[largest] = np.arange(len(largest))
        cells = places[known.codes[both]] * k + labels[both]
        counts = np.bincount(cells, minlength=(len(largest) + 1) * k).reshape(-1, k)
        order = np.argsort(counts[:-1].argmax(axis=1), kind="stable").tolist()
        names = [spell(known.classes[largest[i]]) for i in order]
        if counts[-1].any():
            return Crossing([*names, "(all others)"], counts[[*order, -1]])
        return Crossing(names, counts[order])

    def settings(self) -> dict[str, list[str]]:
        """Return what is needed to get the same result again."""
        study, analysis, table = self.study, self.analysis, self.study.table
        methods, truth = study.solver.sample.methods, study.truth and study.truth.column
        asked = [c for c in study.schema.columns if c.reason == "as asked" and c.name != truth]
        settings = {
            "Input": [table.name if table.path else "a table in memory"],
            "SHA-256 of the input": [table.checksum] if table.checksum else [],
            "Reading options": [f"{name}={value!r}" for name, value in table.options.items()],
            "Number of clusters": ["auto" if is_chosen(analysis) else str(analysis._n_asked)],
            "Ignored": [c.name for c in asked if c.kind == "ignored"],
            "Types given": [f"{c.name}={c.kind}" for c in asked if c.kind != "ignored"],
            "Known classes": [truth] if truth else [],
            "Members": [method.name for method in methods] if methods else ["the default ones"],
            "Seed": [str(study.solver.sample.seed)],
            "Versions": [
                f"Veche {__version__} ({core.cpu_name()})",
                f"Python {platform.python_version()}",
                f"NumPy {np.__version__}",
                f"SciPy {scipy.__version__}",
                f"pandas {pd.__version__}",
            ],
        }
        return {name: values for name, values in settings.items() if values}

    def _row(self, row: int, columns: list[str]) -> Row:
        table, (numbers, codes) = self.study.table, self.study.coded
        values = np.r_[numbers[row], codes[row]]
        cells = [column.format(values[j]) for j, column in map(self.used.__getitem__, columns)]
        name = table.frame[self.identifier].iloc[row] if self.identifier else None
        n_gaps = int(np.isnan(numbers[row]).sum() + (codes[row] < 0).sum())
        return Row(row, table.place(row), "" if pd.isna(name) else spell(name), cells, n_gaps)

    def _contrast(self, trait: Trait, cluster: int) -> Contrast:
        (j, column), pair = self.used[trait.column], (trait.inside, trait.outside)
        if trait.level is not None:
            spans = np.outer(pair, [0, 1, 1])
            return Contrast(trait, trait.level, tuple(f"{share:.0%}" for share in pair), spans)
        values = self.numbers[:, j] / 4  # so that no difference overflows
        inside = self.analysis.labels[self.study.sampled] == cluster
        spans = np.array([_middle_range(values[rows]) for rows in (inside, ~inside)])
        spans[:, 1] = np.divide(pair, 4)
        spans = np.sort(np.where(np.isnan(spans), spans[:, 1:2], spans))
        ends = np.r_[spans.ravel(), _middle_range(values, 0.02)]
        spans = (spans - np.nanmin(ends)) / (np.nanmax(ends) - np.nanmin(ends) or 1)
        return Contrast(trait, trait.text.split()[0], _medians(column, *pair), spans)

    def _reason(self, row: Row) -> str:
        flags, reasons = self.analysis.flags[row.position].split(";"), []
        if "mostly_missing" in flags:
            reasons.append(f"No value in {row.n_gaps} of {len(self.used)} columns.")
        if "far" in flags:
            reasons.append(f"Far from the other rows{self._oddest_cell(row.position)}.")
        return " ".join(reasons)

    def _oddest_cell(self, row: int) -> str:
        """Name the number that lies farthest outside its column's usual range, if one does."""
        features = self.analysis._classifier.features
        values, (means, deviations) = self.study.coded.numbers[row], features.standard
        with np.errstate(over="ignore"):
            scores = np.nan_to_num(np.abs(values[features.numeric] - means) / deviations)
        if scores.max(initial=0) < 3:
            return ""
        j = features.numeric[scores.argmax()]
        column = self.study.schema.numeric[j]
        low, _, high = map(column.format, _middle_range(self.numbers[:, j], 0.05))
        return (
            f": {column.name} is {column.format(values[j])}, where most rows have {low} to {high}"
        )


def _medians(column: Column, inside: float, outside: float) -> tuple[str, str]:
    """Spell two medians with the digits that their difference needs."""
    if 0 < (difference := abs(inside - outside)) < math.inf:
        is_days = column.kind == "date" and difference > 2
        digits = 0 if is_days else max(0, 2 - math.floor(math.log10(difference)))
        inside, outside = round(inside, digits), round(outside, digits)
    return column.format(inside), column.format(outside)


def _middle_range(values: Floats, tail: float = 0.25) -> Floats:
    known = values[~np.isnan(values)]
    levels = [tail, 0.5, 1 - tail]
    return np.quantile(known, levels, method="nearest") if len(known) else np.full(3, np.nan)
