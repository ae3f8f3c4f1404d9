"""Fitting and cross-validating the committee of classifiers."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from veche._typing import Floats, Integers, Reals
from veche._warnings import warn
from veche.recognize._pool import Seat, Trial, pool
from veche.recognize._precedents import Layout, Precedents, by_blocks, thinned
from veche.recognize._space import View
from veche.recognize._voters import RECIPES, Batch, Lesson, Voter

N_FOLDS = 5

_MOST_ROWS, _MOST_CELLS = 100_000, 10_000_000
_ALL_FOLDS = 10_000  # rows; with more, one fold is estimate enough
_SHUFFLED_ROWS, _SHUFFLED_COLUMNS = 500, 50
_SIGNIFICANT = 2.5  # standard errors
_WIDEST_MEMBER = 500  # numbers for each row


class Committee(NamedTuple):
    """The members that have a vote."""

    layout: Layout
    n_classes: int
    view: View
    voters: dict[str, Voter]
    seats: dict[str, Seat]

    def scores(self, rows: Reals, names: Iterable[str], n_threads: int | None) -> dict[str, Floats]:
        """Return the scores of some members."""
        points = self.view.place(self.layout, rows, n_threads)
        batch = Batch(self.layout, rows, points, self.n_classes, n_threads)
        return {name: self.voters[name].scores(batch) for name in names}

    def probabilities(self, rows: Reals, n_threads: int | None) -> Floats:
        """Return the probability of each class."""
        from veche._blas import serial_blas

        def weigh(block: Reals) -> Floats:
            return pool(self.seats, self.scores(block, self.seats, n_threads))

        with serial_blas():
            probabilities: Floats = by_blocks(weigh, rows, self.view.means.size + _WIDEST_MEMBER)
        return probabilities


class Outcome(NamedTuple):
    """A committee, and what cross-validation says of it."""

    committee: Committee
    rules: Any  # the member, which explains rows even if it has no vote
    accuracies: dict[str, float]
    tested: Integers  # positions among the precedents
    probabilities: Floats  # of those rows, when held out
    importance: dict[int, float]


def prepare(precedents: Precedents, seed: int, n_threads: int | None) -> tuple[Lesson, Integers]:
    """Return a shuffled sample to learn from, and its rows' positions."""
    layout = precedents.layout
    row_cells = layout.width + sum(layout.n_levels) + len(precedents.classes)
    most = np.clip(_MOST_CELLS // row_cells, 2000, _MOST_ROWS)
    order = np.random.default_rng(seed).permutation(len(precedents.labels))
    order = order[thinned(precedents.labels[order], most)]
    sample = precedents.take(order)
    view = View.fit(sample, n_threads)
    points = view.place(layout, sample.rows, n_threads)
    return Lesson(sample, view, points, seed % 2**32, n_threads), order


def fit_members(
    lesson: Lesson, names: Iterable[str], announce: Callable[[], object] = tuple
) -> Committee:
    """Fit some members, each to as many of the rows as it can afford. None has a seat yet."""
    voters = {}
    for name in names:
        announce()
        recipe = RECIPES[name]
        # Whether a member is good enough is for cross-validation to say, not scikit-learn.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            voters[name] = recipe.fit(lesson.take(thinned(lesson.labels, recipe.most_rows)))
    return Committee(lesson.precedents.layout, lesson.n_classes, lesson.view, voters, {})


def convene(
    precedents: Precedents,
    names: Sequence[str],
    seed: int,
    n_threads: int | None,
    report: Callable[[float], object],
) -> Outcome:
    """Cross-validate the members, seat them by the result, and fit them to all the rows."""
    lesson, order = prepare(precedents, seed, n_threads)
    sample, folds = lesson.precedents, _folds(lesson.labels)
    _warn_of_copies(sample.rows)
    n_fits, started = (folds.max() + 2) * len(names) + 1, count()

    def fitted(part: Lesson, chosen: Iterable[str]) -> Committee:
        return fit_members(part, chosen, lambda: report(next(started) / n_fits))

    held = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
    trials = [fitted(lesson.take(folds != fold), names) for fold in range(len(held))]
    parts = [c.scores(sample.rows[i], names, n_threads) for c, i in zip(trials, held, strict=True)]
    scores = {name: np.vstack([part[name] for part in parts]) for name in names}
    tested = np.concatenate(held)
    labels = sample.labels[tested]
    seats, probabilities = _seat(scores, labels, folds[tested])

    trials = [trial._replace(seats=seats) for trial in trials]
    importance = _importance(lesson, trials, held)
    final = fitted(lesson, dict.fromkeys([*seats, "rules"]))
    return Outcome(
        final._replace(voters={name: final.voters[name] for name in seats}, seats=seats),
        final.voters["rules"],
        {name: float(np.mean(scores[name].argmax(axis=1) == labels)) for name in names},
        order[tested],
        probabilities,
        importance,
    )


def _warn_of_copies(rows: Reals) -> None:
    """Warn of equal rows, unless the columns have so few values that rows agree by chance."""
    n, n_distinct = len(rows), len({row.tobytes() for row in rows})
    if 20 <= n_distinct <= 0.9 * n and sum(2 * len(np.unique(c)) > n_distinct for c in rows.T) > 1:
        warn(
            f"{1 - n_distinct / n:.0%} of the rows repeat another, so the accuracies may be too "
            "hopeful; if they are copies, drop them"
        )


def _folds(labels: Integers) -> Integers:
    """Deal each class's rows out to the folds. -1 is never held out, as a class's only row."""
    order = np.argsort(labels, kind="stable")
    order = order[np.bincount(labels)[labels[order]] > 1]
    folds = np.full(len(labels), -1)
    folds[order] = np.arange(len(order)) % N_FOLDS
    return folds if len(labels) <= _ALL_FOLDS else np.where(folds == 0, 0, -1)


def _seat(
    scores: dict[str, Floats], labels: Integers, folds: Integers
) -> tuple[dict[str, Seat], Floats]:
    """Return the pool, and each row's probabilities from a pool that was fitted without it."""
    trial = Trial(scores, labels)
    probabilities = np.empty_like(next(iter(scores.values())))
    parts = folds if folds.any() else np.arange(len(folds)) % N_FOLDS
    for part in np.unique(parts):
        own = parts == part
        probabilities[own] = pool(trial.seats(~own), {name: s[own] for name, s in scores.items()})
    return trial.seats(np.ones(len(labels), bool)), probabilities


def _importance(lesson: Lesson, trials: list[Committee], held: list[Integers]) -> dict[int, float]:
    """Return what shuffling a column costs the true class in probability (Breiman, 2001).

    The rows asked are held out, and a rare class gets more than its share, or what tells it apart
    would go unseen. A column is listed only if its cost is beyond chance.
    """
    rng = np.random.default_rng(lesson.seed)
    rows, losses, most = lesson.precedents.rows, [], _SHUFFLED_ROWS // len(held)
    for committee, tested in zip(trials, held, strict=True):
        asked = tested[thinned(lesson.labels[tested], most, most // (2 * lesson.n_classes))]
        columns = _likely_columns(lesson.take(np.delete(np.arange(len(rows)), tested)))
        copies = np.tile(rows[asked], (len(columns) + 1, 1, 1))
        for copy, j in zip(copies[1:], columns, strict=True):
            copy[:, j] = rng.choice(rows[:, j], len(asked))
        shares = committee.probabilities(copies.reshape(-1, rows.shape[1]), lesson.n_threads)
        own = shares[np.arange(len(shares)), np.tile(lesson.labels[asked], len(copies))]
        own = own.reshape(len(copies), -1)
        losses.append(np.zeros((rows.shape[1], len(asked))))
        losses[-1][columns] = own[0] - own[1:]
    loss = np.hstack(losses)
    means, errors = loss.mean(axis=1), loss.std(axis=1, ddof=1) / loss.shape[1] ** 0.5
    ranked = np.argsort(-means, kind="stable").tolist()
    return {j: float(means[j]) for j in ranked if means[j] > _SIGNIFICANT * errors[j]}


def _likely_columns(lesson: Lesson) -> Integers:
    """Return every column, or of many, those in which the classes' means differ the most."""
    layout = lesson.precedents.layout
    owners = np.repeat(np.arange(layout.width), [1] * layout.n_numeric + layout.n_levels)
    sums = np.eye(lesson.n_classes)[lesson.labels].T @ lesson.points[:, : len(owners)]
    between = (sums**2 / np.bincount(lesson.labels)[:, None]).sum(axis=0)
    return np.sort(np.argsort(-np.bincount(owners, between), kind="stable")[:_SHUFFLED_COLUMNS])
