"""Logical regularities, and their weighted vote.

Each class is covered again and again by the best rule for its rows, of which those already covered
count for less. The weights are those of a logistic regression on the rules, kept at 0 or above.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from veche._inputs import as_count, as_seed
from veche._progress import as_callback
from veche._typing import Booleans, Floats, Integers, Progress, RandomState, Reals
from veche.recognize._bins import Bins
from veche.recognize._classifier import Probabilistic, log_softmax, require
from veche.recognize._finder import Clause, Condition, RuleFinder, as_text, measure, meets
from veche.recognize._precedents import (
    Labels,
    Layout,
    Precedents,
    Types,
    as_objects,
    by_blocks,
    check_class_count,
    check_finite,
    gather,
    thinned,
)

if TYPE_CHECKING:
    from veche.table import Coded

N_RULES = 10

_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000  # that the search sees
_COVERED = 0.3  # what a row's weight is multiplied by when a rule covers it
_JOINT_COLUMNS = 16  # to start from, when no column tells alone
_LASSO, _RIDGE = 0.1, 0.03  # the first drops useless rules, and the second shares the weight out


class Regularity(NamedTuple):
    """Conditions joined by "and", which vote for a class.

    Attributes
    ----------
    label : object
        The class.
    conditions : list of Condition
        At most three, each on one column. Dates are in days since 1970.
    precision : float
        The share of the training rows meeting the rule that are in the class.
    coverage : float
        The share of the class's training rows that meet the rule.
    weight : float
        What meeting it adds to the log odds of the class.
    """

    label: Any
    conditions: Sequence[Condition]
    precision: float
    coverage: float
    weight: float

    def __str__(self) -> str:
        return f"{self.label} if {as_text(self.conditions)}"


class Vote(NamedTuple):
    """The rules in order of class, with their weights."""

    clauses: list[list[Clause]]
    classes: Integers
    weights: Floats
    biases: Floats  # per class

    @classmethod
    def fit(cls, shuffled: Precedents, n_rules: int = N_RULES, progress: Progress = None) -> Vote:
        """Find and weigh the rules."""
        layout, k, report = shuffled.layout, len(shuffled.classes), as_callback(progress)
        most = min(_MOST_ROWS, max(_MOST_CELLS // layout.width, 1000))
        _, rows, labels, _, _ = shuffled.take(thinned(shuffled.labels, most))
        coded = layout.coded(rows)
        bins = Bins(coded, [*map(layout.column, range(layout.width))])
        found: list[tuple[int, list[Clause]]] = []
        for c in range(k):
            report(c / k)
            found += [(c, clauses) for clauses in _cover(bins, coded, labels == c, n_rules)]
        rules, classes = [rule for _, rule in found], np.array([c for c, _ in found], np.int64)
        weights, biases = _weigh(_fired(rules, coded), classes, labels, k)
        report(1.0)
        kept = np.flatnonzero(weights > 0)
        return cls([rules[r] for r in kept], classes[kept], weights[kept], biases)

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Vote:
        """Rebuild a saved vote."""
        clauses = [[Clause(**clause) for clause in rule] for rule in saved["clauses"]]
        return cls(**saved)._replace(clauses=clauses)

    def scores(self, coded: Coded) -> Floats:
        """Return each class's log odds, up to a constant."""
        scores = np.tile(self.biases[:, None], len(coded.numbers))
        for clauses, c, weight in zip(self.clauses, self.classes, self.weights, strict=True):
            scores[c] += weight * meets(clauses, coded)
        return scores.T


class Rules(Probabilistic):
    """A classifier by a weighted vote of rules, from `rules`.

    Attributes
    ----------
    classes : ndarray
        The labels.
    rules : list of Regularity
        In order of class, and within one as they were found.
    """

    _method = "rules"

    def __init__(self, layout: Layout, classes: Labels, vote: Vote, quality: Floats) -> None:
        super().__init__(layout, classes)
        self._vote, self._quality = vote, quality
        names = as_objects(classes)[vote.classes]
        self.rules = [
            Regularity(label, [c.worded(layout.column(c.column)) for c in clauses], *figures)
            for label, clauses, figures in zip(
                names, vote.clauses, np.c_[quality, vote.weights].tolist(), strict=True
            )
        ]

    def explain(self, row: Any) -> list[Regularity]:
        """Return the rules that a row meets.

        Parameters
        ----------
        row : sequence, mapping, Series, or a table of one row
            The row's values, by position or by column name.

        Returns
        -------
        list of Regularity
            Those of the predicted class first, and then by falling weight. It may be empty.
        """
        if hasattr(row, "to_frame"):
            row = row.to_frame().T.infer_objects()
        elif not hasattr(row, "keys") and np.ndim(row) == 1:
            row = [list(row)]
        rows = self._layout.read(row)
        if len(rows) != 1:
            raise ValueError(f"explain takes one row, not {len(rows)}")
        vote, (winner,) = self._vote, self._recognize(rows, 1)
        (fired,) = _fired(vote.clauses, self._layout.coded(rows))
        order = np.lexsort([-vote.weights, vote.classes != winner])
        return [self.rules[r] for r in order if fired[r]]

    def _probabilities(self, rows: Reals, n_threads: int | None) -> Floats:
        def weigh(block: Reals) -> Floats:
            return np.exp(log_softmax(self._vote.scores(self._layout.coded(block))))

        probabilities: Floats = by_blocks(weigh, rows, self._layout.width + len(self.classes))
        return probabilities

    def _parts(self) -> dict[str, Any]:
        return {"vote": self._vote, "quality": self._quality}

    @classmethod
    def _restore(cls, layout: Layout, classes: Labels, parts: dict[str, Any]) -> Self:
        vote = Vote.restore(parts["vote"])
        require(vote.biases.shape == classes.shape and vote.weights.ndim == vote.classes.ndim == 1)
        return cls(layout, classes, vote, parts["quality"])


def rules(
    X: Any,
    y: Any,
    *,
    n_rules: int = N_RULES,
    ignore: Iterable[str] = (),
    types: Types = None,
    random_state: RandomState = 0,
    progress: Progress = None,
) -> Rules:
    """Find short rules for each class, and recognize a row by the weighted vote of those it meets.

    Parameters
    ----------
    X, y
        As in `etalons`. A gap meets no condition.
    n_rules : int, default 10
        The most rules for one class.
    ignore, types
        As in `etalons`.
    random_state : int, default 0
        Picks the rows that the search sees, of a table with over 20,000 or a very wide one.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.

    Returns
    -------
    Rules
        With ``predict``, ``predict_proba``, ``rules``, ``explain`` and ``save``.

    Examples
    --------
    >>> table = {"mass": [3.1, 3.4, 3.6, 4.7, 5.2, 5.5], "kind": ["hen"] * 3 + ["goose"] * 3}
    >>> print(*rules(table, "kind").explain({"mass": 5}))
    goose if mass > 4
    """
    most, seed = as_count(n_rules, "n_rules"), as_seed(random_state)
    precedents = gather(X, y, ignore, types)
    check_finite(precedents.rows)
    # Time and memory grow as rows times classes, and a column of identifiers would exhaust both.
    check_class_count("y", len(precedents.classes), len(precedents.rows), 200)
    order = np.random.default_rng(seed).permutation(len(precedents.rows))
    sample = precedents.take(order[thinned(precedents.labels[order], _MOST_ROWS)])
    return measured(Vote.fit(sample, most, progress), precedents)


def measured(vote: Vote, precedents: Precedents) -> Rules:
    """Return the classifier, with each rule's precision and coverage on all the precedents."""
    layout, rows, labels, classes, _ = precedents
    coded = layout.coded(rows)
    quality = [
        measure(meets(clauses, coded), labels == c)
        for clauses, c in zip(vote.clauses, vote.classes, strict=True)
    ]
    return Rules(layout, classes, vote, np.reshape(quality, (-1, 2)))


def _cover(bins: Bins, coded: Coded, inside: Booleans, n_rounds: int) -> Iterator[list[Clause]]:
    """Yield the rules for one class. Two that the same rows meet count as one."""
    weights, seen = np.ones(len(inside)), set()
    for done in range(0 if inside.all() else n_rounds):
        finder = RuleFinder(bins, inside, weights)
        # For a large class, taking every row can score best until its rows weigh less.
        is_light = finder.baseline < 0.5
        clauses = finder.find()
        if not clauses and is_light:
            d = bins.of_row.shape[1]
            columns = np.unique((done * _JOINT_COLUMNS + np.arange(_JOINT_COLUMNS)) % d)
            if not (clauses := finder.find_jointly(columns.tolist())):
                return
        met = meets(clauses, coded)
        if clauses and met.tobytes() not in seen:
            seen.add(met.tobytes())
            yield clauses
        if (met == inside).all():
            return
        weights[met] *= _COVERED


def _fired(rules: list[list[Clause]], coded: Coded) -> Booleans:
    """Return rows x rules."""
    fired = np.array([meets(clauses, coded) for clauses in rules], bool)
    return fired.reshape(len(rules), len(coded.numbers)).T


def _weigh(fired: Booleans, classes: Integers, labels: Integers, k: int) -> tuple[Floats, Floats]:
    """Return the weights and the biases of greatest penalized likelihood."""
    from scipy.optimize import minimize

    from veche._blas import serial_blas

    n, m = fired.shape
    rows, rules = np.nonzero(fired)
    cells, own = classes[rules] * n + rows, labels * n + np.arange(n)  # of a k x n table

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, biases = parameters[:m], parameters[m:]
        scores = np.bincount(cells, weights[rules], k * n).reshape(k, n) + biases[:, None]
        logs = log_softmax(scores.T).T.ravel()
        errors = np.exp(logs)
        errors[own] -= 1
        slopes = np.bincount(rules, errors[cells], m) + _LASSO + _RIDGE * weights
        penalty = _LASSO * weights.sum() + _RIDGE * (weights @ weights) / 2
        return penalty - logs[own].sum(), np.append(slopes, errors.reshape(k, n).sum(axis=1))

    start = np.append(np.ones(m), np.log(np.bincount(labels) / n))
    bounds = [(0, None)] * m + [(None, None)] * k
    with serial_blas():
        best = minimize(loss, start, jac=True, bounds=bounds, tol=1e-6, options={"maxiter": 100}).x
    return best[:m], best[m:]
