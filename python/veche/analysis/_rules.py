"""A short conjunction that picks out a cluster: greedy search on F1, with each step revisited."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from veche._typing import Booleans
from veche.analysis._bins import N_BINS, Bins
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


class Rule(NamedTuple):
    """Conditions joined by "and".

    Attributes
    ----------
    cluster : int
        The cluster described.
    conditions : list of Condition
        At most three, each on one column. Dates are in days since 1970.
    precision : float
        The share of the rows meeting the rule that are in the cluster.
    coverage : float
        The share of the cluster's rows that meet the rule.
    """

    cluster: int
    conditions: Sequence[Condition]
    precision: float
    coverage: float

    def __str__(self) -> str:
        return " and ".join(condition.text for condition in self.conditions) or "any row"


class _Test(NamedTuple):
    column: int
    passes: Booleans  # per bin


class RuleFinder:
    """Finds rules on the binned rows, and measures them on all."""

    def __init__(self, bins: Bins, coded: Coded, columns: Sequence[Column]) -> None:
        self.bins, self.coded, self.columns = bins, coded, columns

    def find(self, cluster: int, binned_inside: Booleans, inside: Booleans) -> Rule:
        """Return the rule for a cluster, given its members among the binned rows and among all."""
        merged: dict[int, Booleans] = {}
        for test in self._search(binned_inside):
            merged[test.column] = merged.get(test.column, True) & test.passes
        meets, conditions = np.ones(len(inside), bool), []
        for j, passes in merged.items():
            condition, met = self._condition(j, np.flatnonzero(passes).tolist())
            conditions.append(condition)
            meets &= met
        hits = int(np.count_nonzero(meets & inside))
        return Rule(cluster, conditions, hits / max(int(meets.sum()), 1), hits / int(inside.sum()))

    def _search(self, inside: Booleans) -> list[_Test]:
        tests: list[_Test] = []
        score = 2 * inside.sum() / (inside.sum() + len(inside))
        while True:
            test, better = self._best_addition(tests, inside)
            if better < score + _LEAST_GAIN:
                return tests
            tests, score = [*tests, test], better
            for place in range(len(tests) - 1):  # an early choice may no longer be the best
                test, better = self._best_addition(tests[:place] + tests[place + 1 :], inside)
                if better > score:
                    tests[place], score = test, better

    def _best_addition(self, tests: list[_Test], inside: Booleans) -> tuple[_Test, float]:
        """Try every bound, and each category's levels in order of how well they hit."""
        bins, p = self.bins, self.bins.n_numeric
        meets = np.ones(len(inside), bool)
        for test in tests:
            meets &= test.passes[bins.of_row[:, test.column]]
        hits, misses = bins.count(meets & inside) * bins.may_name, bins.count(meets & ~inside)
        order = np.tile(np.arange(N_BINS - 1), (len(hits), 1))
        order[p:] = np.argsort(-hits[p:] / (hits[p:] + misses[p:] + 1), axis=1, kind="stable")
        orders = np.array([order, order[:, ::-1]])
        taken_hits, taken_misses = (
            np.take_along_axis(counts[None], orders, axis=2).cumsum(axis=2)
            for counts in (hits, misses)
        )
        scores = 2 * taken_hits / (taken_hits + taken_misses + max(inside.sum(), 1))
        scores[1, p:] = scores[0, p:, _MOST_LEVELS:] = 0
        named = {test.column for test in tests}
        if len(named) == _MOST_COLUMNS:
            scores[:, [j not in named for j in range(len(hits))]] = 0
        way, j, last = np.unravel_index(scores.argmax(), scores.shape)
        passes = np.zeros(N_BINS, bool)
        passes[orders[way, j, : last + 1]] = True
        return _Test(int(j), passes), float(scores[way, j, last])

    def _condition(self, j: int, passing: list[int]) -> tuple[Condition, Booleans]:
        column, p = self.columns[j], self.bins.n_numeric
        if j >= p:
            levels = [column.levels[level] for level in passing]
            text = f"{column.name} is {' or '.join(levels)}"
            met = np.isin(self.coded.codes[:, j - p], passing)
            return Condition(column.name, None, None, levels, text), met
        cuts, values = self.bins.cuts[j].tolist(), self.coded.numbers[:, j]
        low = cuts[passing[0] - 1] if passing[0] > 0 else None
        high = cuts[passing[-1]] if passing[-1] < len(cuts) else None
        met = (values > (-np.inf if low is None else low)) & (
            values <= (np.inf if high is None else high)
        )
        return Condition(column.name, low, high, None, _interval(column, low, high)), met


def _interval(column: Column, low: float | None, high: float | None) -> str:
    def spell(bound: float) -> str:
        return column.format(bound) if column.kind == "date" else f"{bound:.15g}"

    if high is None:
        return f"{column.name} is known" if low is None else f"{column.name} > {spell(low)}"
    return f"{'' if low is None else f'{spell(low)} < '}{column.name} <= {spell(high)}"
