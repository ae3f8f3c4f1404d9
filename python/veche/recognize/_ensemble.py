"""The committee of classifiers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from veche._inputs import as_choice, as_seed
from veche._progress import as_callback
from veche._typing import Floats, Integers, Progress, RandomState, Reals
from veche._warnings import warn
from veche.recognize._classifier import Probabilistic, require
from veche.recognize._committee import Committee, convene
from veche.recognize._pool import Seat
from veche.recognize._precedents import (
    Labels,
    Layout,
    Precedents,
    Types,
    as_objects,
    check_class_count,
    check_finite,
    gather,
)
from veche.recognize._rules import Regularity, Rules, measured
from veche.recognize._space import Space, View
from veche.recognize._voters import RECIPES

_MOST_CLASSES = 200


class Member(NamedTuple):
    """One member of a committee.

    Attributes
    ----------
    name : str
        "etalons", "splitting", "rules", "linear", "forest", "network" or "kernel".
    accuracy : float
        The share of the held-out rows that it recognized alone.
    weight : float
        Its share of the vote. At 0 it has been dropped.
    keeps_rows : bool
        Whether the committee, and so its file, holds training rows for it.
    """

    name: str
    accuracy: float
    weight: float
    keeps_rows: bool


class Ensemble(Probabilistic):
    """A committee of classifiers, from `ensemble`.

    Attributes
    ----------
    classes : ndarray
        The labels.
    members : list of Member
        Each one's cross-validated accuracy, and its weight.
    confusion : ndarray of shape (len(classes), len(classes))
        The held-out rows of each class (down) that were taken for each class (across).
    importance : dict of str to float
        The significant columns, best first, each with the probability that a row's true class
        loses on average when the column is shuffled. Columns that repeat each other share it.
    held_out : ndarray of shape (n, len(classes)), or None
        Each row's probabilities from members and weights that were fitted without it; NaN for a
        row that was never held out. It is not saved.
    """

    _method = "ensemble"

    def __init__(
        self,
        committee: Committee,
        rules: Rules,
        members: list[Member],
        confusion: Integers,
        importance: dict[str, float],
        held_out: Floats | None = None,
    ) -> None:
        super().__init__(committee.layout, rules.classes)
        self._committee, self._rules, self.members = committee, rules, members
        self.confusion, self.importance, self.held_out = confusion, importance, held_out

    def __str__(self) -> str:
        lines = [f"{'':<10} accuracy  weight", f"{'committee':<10}{self.accuracy:>9.1%}"]
        for name, accuracy, weight, keeps_rows in self.members:
            note = "  keeps training rows" * keeps_rows
            lines.append(f"{name:<10}{accuracy:>9.1%}{weight:>8.0%}{note}")
        return "\n".join(lines)

    @property
    def accuracy(self) -> float:
        """The share of the held-out rows that the committee recognized."""
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def keeps_rows(self) -> bool:
        """Whether some member holds training rows."""
        return any(member.keeps_rows for member in self.members)

    @property
    def rules(self) -> list[Regularity]:
        """The rules for each class. They describe it even if their member has no vote."""
        return self._rules.rules

    def explain(self, row: Any) -> list[Regularity]:
        """Return the rules that a row meets, as `Rules.explain` does. They can be outvoted.

        Parameters
        ----------
        row : sequence, mapping, Series, or a table of one row
            The row's values, by position or by column name.

        Returns
        -------
        list of Regularity
            Those of the class that the rules prefer come first.
        """
        return self._rules.explain(row)

    def _probabilities(self, rows: Reals, n_threads: int | None) -> Floats:
        return self._committee.probabilities(rows, n_threads)

    def _parts(self) -> dict[str, Any]:
        return {
            "view": self._committee.view,
            "voters": self._committee.voters,
            "seats": self._committee.seats,
            "rules": self._rules._parts(),
            "members": self.members,
            "confusion": self.confusion,
            "importance": list(self.importance.items()),
        }

    @classmethod
    def _restore(cls, layout: Layout, classes: Labels, parts: dict[str, Any]) -> Self:
        space = Space.restore(parts["view"]["space"], layout.n_levels)
        voters = {name: RECIPES[name].restore(**saved) for name, saved in parts["voters"].items()}
        seats = {name: Seat(**saved) for name, saved in parts["seats"].items()}
        view = View(**parts["view"] | {"space": space})
        require(len(classes) <= _MOST_CLASSES and parts["confusion"].shape == classes.shape * 2)
        require(view.means.shape == view.scales.shape and view.means.ndim == 1)
        require(len(view.gappy) <= layout.width)
        return cls(
            Committee(layout, len(classes), view, voters, seats),
            Rules._restore(layout, classes, parts["rules"]),
            [Member(**saved) for saved in parts["members"]],
            parts["confusion"],
            dict(parts["importance"]),
        )


def ensemble(
    X: Any,
    y: Any,
    *,
    members: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    types: Types = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Ensemble:
    """Cross-validate seven kinds of classifier, and let them vote with the weights that they earn.

    Parameters
    ----------
    X, y
        As in `etalons`. The columns' units do not matter.
    members : list of str, optional
        Some of "etalons", "splitting", "rules", "linear", "forest", "network" and "kernel"; by
        default all. "splitting" and "kernel" keep training rows.
    ignore, types
        As in `etalons`.
    random_state : int, default 0
        For the folds, the samples and the members.
    n_threads : int, optional
        By default, every CPU that the process may use. The result does not depend on it.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.

    Returns
    -------
    Ensemble
        With ``predict``, ``predict_proba``, ``accuracy``, ``members``, ``importance`` and ``save``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> X[30:, 1] += 9
    >>> model = ensemble(X, ["near"] * 30 + ["far"] * 30, members=["etalons", "rules", "linear"])
    >>> model.accuracy, model.predict([[0, 8, 0]]).tolist(), list(model.importance)[0]
    (1.0, ['far'], 'x2')
    """
    from veche._blas import serial_blas

    names, seed, report = _names(members), as_seed(random_state), as_callback(progress)
    precedents = gather(X, y, ignore, types)
    layout, rows, labels, classes, has_class = precedents
    check_finite(rows)
    _check_classes(precedents, repr(y) if isinstance(y, str) else "y")
    with serial_blas():
        outcome = convene(precedents, names, seed, n_threads, report)
    k, seats = len(classes), outcome.committee.seats
    keepers = {name for name in seats if RECIPES[name].keeps_rows}
    keepers |= {"etalons"} & set(seats) if np.bincount(labels).min() == 1 else set()
    cells = labels[outcome.tested] * k + outcome.probabilities.argmax(axis=1)
    held_out = np.full((len(has_class), k), np.nan)
    held_out[np.flatnonzero(has_class)[outcome.tested]] = outcome.probabilities
    model = Ensemble(
        outcome.committee,
        measured(outcome.rules.vote, precedents),
        [
            Member(name, accuracy, seats[name].weight if name in seats else 0.0, name in keepers)
            for name, accuracy in outcome.accuracies.items()
        ],
        np.bincount(cells, minlength=k * k).reshape(k, k),
        {layout.column(j).name: loss for j, loss in outcome.importance.items()},
        held_out,
    )
    report(1.0)
    return model


def _names(members: Iterable[str] | None) -> list[str]:
    known = list(RECIPES)
    given = known if members is None else [members] if isinstance(members, str) else list(members)
    if not given:
        raise ValueError("members is empty; list some, or pass None for all")
    return [known[i] for i in sorted({as_choice(name, "a member", known) for name in given})]


def _check_classes(precedents: Precedents, name: str) -> None:
    classes, sizes = precedents.classes, np.bincount(precedents.labels)
    k, n = len(classes), int(sizes.sum())
    if k == 1:
        raise ValueError(f"{name} has only one class, {as_objects(classes)[0]!r}; two are needed")
    check_class_count(name, k, n, min(10, n - 1), _MOST_CLASSES)
    if lone := as_objects(classes)[sizes == 1].tolist():
        shown = ", ".join(map(repr, lone[:5])) + ", ..." * (len(lone) > 5)
        warn(f"a class of one row is learned, but cannot be tested: {shown}")
