"""A short conjunction that picks out a set of rows: greedy search on F1, each step revisited."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from veche._typing import Booleans, Floats
from veche.recognize._bins import N_BINS, Bins

if TYPE_CHECKING:
    from veche.table import Coded, Column

_MOST_COLUMNS = 3
_MOST_LEVELS = 4
_LEAST_GAIN = 0.01  # in F1, for one more bound or set of levels


class Condition(NamedTuple):
    """``low < value <= high``, where None is no bound; or a value among `levels`. A gap fails."""

    column: str
    low: float | None
    high: float | None
    levels: Sequence[str] | None
    text: str


class Clause(NamedTuple):
    """A condition on coded rows. Columns are counted with the numeric ones first."""

    column: int
    low: float | None = None
    high: float | None = None
    codes: Sequence[int] | None = None

    def holds(self, coded: Coded) -> Booleans:
        """Tell which rows meet it."""
        if self.codes is not None:
            return np.isin(coded.codes[:, self.column - coded.numbers.shape[1]], self.codes)
        values = coded.numbers[:, self.column]
        low = -np.inf if self.low is None else self.low
        return (values > low) & (values <= (np.inf if self.high is None else self.high))

    def worded(self, column: Column) -> Condition:
        """Return it in the column's names and units."""
        if self.codes is None:
            text = _interval(column, self.low, self.high)
            return Condition(column.name, self.low, self.high, None, text)
        levels = [column.levels[code] for code in self.codes]
        return Condition(column.name, None, None, levels, f"{column.name} is {' or '.join(levels)}")


def meets(clauses: Sequence[Clause], coded: Coded) -> Booleans:
    """Tell which rows meet every clause."""
    met = np.ones(len(coded.numbers), bool)
    for clause in clauses:
        met &= clause.holds(coded)
    return met


def measure(met: Booleans, inside: Booleans) -> tuple[float, float]:
    """Return the precision and the coverage of a rule that these rows meet."""
    hits = int(np.count_nonzero(met & inside))
    return hits / max(int(met.sum()), 1), hits / int(inside.sum())


def as_text(conditions: Sequence[Condition]) -> str:
    """Join the conditions of a rule."""
    return " and ".join(condition.text for condition in conditions) or "any row"


class _Test(NamedTuple):
    column: int
    passes: Booleans  # per bin


class RuleFinder:
    """Finds a rule for the binned rows that are `inside`, which may have weights."""

    def __init__(self, bins: Bins, inside: Booleans, weights: Floats | None = None) -> None:
        self.bins, self.inside, self.weights = bins, inside, weights
        self.wanted = max(float(inside.sum() if weights is None else weights[inside].sum()), 1e-9)
        self.baseline = 2 * self.wanted / (2 * self.wanted + int(np.sum(~inside)))

    def find(self) -> list[Clause]:
        """Return at most three clauses; none if no bound or level beats taking every row."""
        return self._clauses(self._search([], self.baseline)[0])

    def find_jointly(self, columns: Sequence[int]) -> list[Clause]:
        """Find columns that tell only together, as in XOR, by starting from half of each."""
        best: list[_Test] = []
        score = self.baseline + _LEAST_GAIN
        row = (self.inside * (1 if self.weights is None else self.weights)).argmax()
        for j in columns:
            binned, places = self.bins.of_row[:, j], np.arange(N_BINS)
            if j < self.bins.n_numeric:
                is_low = places < max(np.median(binned[binned < N_BINS - 1].tolist() or 0), 1)
                passes = is_low == is_low[binned[row]]
            else:
                passes = places == binned[row]
            passes &= np.append(self.bins.may_name[j], False)
            tests, found = self._search([_Test(j, passes)], 0)
            if found > score:
                best, score = tests, found
        return self._clauses(best)

    def _search(self, tests: list[_Test], score: float) -> tuple[list[_Test], float]:
        while True:
            test, better = self._best_addition(tests)
            if better < score + _LEAST_GAIN:
                return tests, score
            tests, score = [*tests, test], better
            for place in range(len(tests) - 1):  # an early choice may no longer be the best
                test, better = self._best_addition(tests[:place] + tests[place + 1 :])
                if better > score:
                    tests[place], score = test, better

    def _best_addition(self, tests: list[_Test]) -> tuple[_Test, float]:
        """Try every bound, and each category's levels in order of how well they hit."""
        bins, p = self.bins, self.bins.n_numeric
        met = np.ones(len(self.inside), bool)
        for test in tests:
            met &= test.passes[bins.of_row[:, test.column]]
        hits = bins.count(met & self.inside, self.weights) * bins.may_name
        misses = bins.count(met & ~self.inside)
        order = np.tile(np.arange(N_BINS - 1), (len(hits), 1))
        order[p:] = np.argsort(-hits[p:] / (hits[p:] + misses[p:] + 1), axis=1, kind="stable")
        orders = np.array([order, order[:, ::-1]])
        cells = orders + (N_BINS - 1) * np.arange(len(hits))[:, None]
        taken_hits, taken_misses = (counts.take(cells).cumsum(axis=2) for counts in (hits, misses))
        scores = 2 * taken_hits / (taken_hits + taken_misses + self.wanted)
        scores[1, p:] = scores[0, p:, _MOST_LEVELS:] = 0
        named = {test.column for test in tests}
        if len(named) == _MOST_COLUMNS:
            scores[:, [j not in named for j in range(len(hits))]] = 0
        way, j, last = np.unravel_index(scores.argmax(), scores.shape)
        passes = np.zeros(N_BINS, bool)
        passes[orders[way, j, : last + 1]] = True
        return _Test(int(j), passes), float(scores[way, j, last])

    def _clauses(self, tests: list[_Test]) -> list[Clause]:
        merged: dict[int, Booleans] = {}
        for test in tests:
            merged[test.column] = merged.get(test.column, True) & test.passes
        clauses = []
        for j, passes in merged.items():
            passing = np.flatnonzero(passes).tolist()
            if j >= self.bins.n_numeric:
                clauses.append(Clause(j, codes=passing))
                continue
            cuts = self.bins.cuts[j].tolist()
            low = cuts[passing[0] - 1] if passing[0] > 0 else None
            clauses.append(Clause(j, low, cuts[passing[-1]] if passing[-1] < len(cuts) else None))
        return clauses


def _interval(column: Column, low: float | None, high: float | None) -> str:
    def spell(bound: float) -> str:
        return column.format(bound) if column.kind == "date" else f"{bound:.15g}"

    if high is None:
        return f"{column.name} is known" if low is None else f"{column.name} > {spell(low)}"
    return f"{'' if low is None else f'{spell(low)} < '}{column.name} <= {spell(high)}"
