"""What ``veche recognize`` does to a table: fit a committee, and find the rows that do not fit."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from veche._text import printable
from veche._warnings import VecheWarning
from veche.recognize._ensemble import ensemble
from veche.recognize._precedents import as_objects, column_classes
from veche.storage import as_plain
from veche.table import Table
from veche.table._cells import count, spell
from veche.table._table import listed

ATYPICAL_ODDS = 4  # in favor of another class


class Study:
    """A committee for one column of a table.

    Attributes
    ----------
    model : Ensemble
        The committee.
    names : list of str
        Its classes, as text.
    labels, guesses : ndarray of int
        Each row's class, and the class that it was taken for when held out; -1 if there is none.
    held_out : ndarray of shape (n, len(names))
        The probabilities behind the guesses.
    atypical : ndarray of int
        The rows that were firmly taken for another class, the firmest first.
    baseline : float
        The accuracy of always answering with the largest class.
    """

    def __init__(self, table: Table, target: str, *, random_state: int, **options: Any) -> None:
        self.table, self.target, self.random_state = table, table.find(target), random_state
        with warnings.catch_warnings(record=True, action="always", category=VecheWarning) as said:
            self.model = model = ensemble(table, self.target, random_state=random_state, **options)
        texts = [str(warning.message) for warning in said or []]
        self.warnings = [f"{text[:1].upper()}{text[1:]}." for text in texts]
        self.labels = column_classes(table, self.target)[0]
        self.names = [spell(label) for label in as_objects(model.classes)]
        self.recognition = model.assign(table, n_threads=options["n_threads"])

        assert model.held_out is not None
        self.held_out = model.held_out
        best = self.held_out.max(axis=1)
        odds = self.held_out[np.arange(len(best)), self.labels] / best
        self.guesses = np.where(np.isnan(best), -1, self.held_out.argmax(axis=1))
        self.atypical = odds.argsort(kind="stable")[: np.sum(odds < 1 / ATYPICAL_ODDS)]
        self.n_tested = int(model.confusion.sum())
        self.baseline = float(model.confusion.sum(axis=1).max() / self.n_tested)
        self.margin = 2 * (model.accuracy * (1 - model.accuracy) / self.n_tested) ** 0.5
        if model.accuracy - self.margin <= self.baseline:
            self.warnings.append(
                "The committee is not clearly more accurate than always answering with the largest "
                f"class ({self.baseline:.1%})."
            )
        exact = [r for r in model.rules if len(r.conditions) == r.precision == r.coverage == 1]
        if len({rule.label for rule in exact}) == len(self.names):
            telling = listed([*dict.fromkeys(rule.conditions[0].column for rule in exact)])
            self.warnings.append(
                f"One column tells each class without error ({telling}). If it was derived from "
                "the class, leave it out with --ignore."
            )

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each column, besides the target, that was not used."""
        return {
            c.name: f"{c.kind}: {c.reason}"
            for c in self.model.columns
            if c.kind not in ("numeric", "date", "categorical") and c.name != self.target
        }

    def as_columns(self) -> dict[str, Any]:
        """Return the columns that predictions.csv adds."""
        columns, flags = self.recognition.as_columns(), self.recognition.flags.copy()
        flags[self.atypical] = [f"{said};atypical".lstrip(";") for said in flags[self.atypical]]
        guesses = np.array([*self.names, ""], object)[self.guesses]
        return columns | {"flags": flags, "held_out": guesses}

    def to_dict(self) -> dict[str, Any]:
        """Return all but the per-row results, as values that JSON can hold."""
        model = self.model
        return {
            "target": self.target,
            "n_rows": len(self.labels),
            "n_tested": self.n_tested,
            "classes": self.names,
            "accuracy": model.accuracy,
            "baseline": self.baseline,
            "members": as_plain(model.members),
            "confusion": model.confusion.tolist(),
            "importance": model.importance,
            "rules": [as_plain(r) | {"label": spell(r.label), "text": str(r)} for r in model.rules],
            "atypical_rows": self.atypical.tolist(),
            "left_out": self.left_out,
            "warnings": self.warnings,
        }

    def summary(self) -> str:
        """Return the accuracies, and what stands out."""
        lines = [
            f"{self.target}: {len(self.names)} classes, cross-validated on "
            f"{count(self.n_tested, 'row')}",
            "",
            *str(self.model).splitlines(),
            "",
            f"Significant columns: {listed([*self.model.importance]) or 'none'}.",
            *[f"Left out: {name!r} ({why})." for name, why in [*self.left_out.items()][:10]],
            f"Atypical of their class: {count(len(self.atypical), 'row')}.",
        ]
        return "\n".join(map(printable, lines))
