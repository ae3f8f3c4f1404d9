"""The result of `veche.analyze`, and how it is put together from a solution."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from veche._files import replacing
from veche._inputs import as_count
from veche._text import printable
from veche._typing import Floats, Integers
from veche.analysis._classifier import Classifier
from veche.analysis._discrete import cross_counts
from veche.analysis._model import Assignment, ClusterModel, assign
from veche.analysis._profiles import Profile, find_traits, measure_importance
from veche.analysis._rules import Rule, as_rule
from veche.analysis._solver import Choice, Solution, Solver
from veche.analysis._summary import cautions, summarize
from veche.recognize._bins import Bins
from veche.recognize._finder import RuleFinder
from veche.storage import as_plain
from veche.table import Coded, Schema, Table
from veche.validity import adjusted_rand, matched_accuracy

MOST_CLUSTERS_ASKED = 200
DOUBTFUL = 0.7  # confidence

_TYPICAL_ROWS = 3


class Member(NamedTuple):
    """A member of the committee, with its adjusted Rand index with the result."""

    name: str
    weight: float
    agreement: float


class Comparison(NamedTuple):
    """How the clusters match known classes, over the rows that have both."""

    column: str
    adjusted_rand: float
    matched_accuracy: float


class Known(NamedTuple):
    """Known classes: their column's name, each row's code or -1, and each code's class."""

    column: str
    codes: Integers
    classes: Any


class Study(NamedTuple):
    """What the analyses of one table at different numbers of clusters share."""

    table: Table
    schema: Schema
    coded: Coded
    sampled: Integers  # the rows that the committee sees
    described: Integers  # the rows, those included, that profiles and rules are found on
    solver: Solver
    choice: Choice | None  # None if the number of clusters was given
    truth: Known | None

    def rows(self, chosen: Integers) -> Coded:
        """Return some of the coded rows."""
        return Coded(self.coded.numbers[chosen], self.coded.codes[chosen])


@dataclass(eq=False, repr=False)
class Analysis(ClusterModel):
    """A table's clusters, how sure they are, and why. Printing it gives a summary.

    It has everything that a `ClusterModel` has: ``n_clusters``, ``alternatives``, ``columns``,
    ``profiles``, ``rules``, ``importance``, ``warnings``, ``predict``, ``assign`` and ``save``.

    Attributes
    ----------
    labels, confidence, runner_up, flags : ndarray of shape (n,)
        As in `Assignment`. Clusters are numbered by first appearance.
    members : list of Member
        The committee, with each member's weight and agreement.
    truth : Comparison or None
        The match with the known classes, if some were given.
    notes : list of str
        What was decided in reading the table.
    """

    labels: Integers
    confidence: Floats
    runner_up: Integers
    flags: np.ndarray[Any, np.dtype[np.object_]]
    members: list[Member]
    truth: Comparison | None
    notes: list[str]
    _study: Study
    _solution: Solution
    _n_asked: int  # can be more than the rows support

    @property
    def assignment(self) -> Assignment:
        """The four results per row, together."""
        return Assignment(self.labels, self.confidence, self.runner_up, self.flags)

    @property
    def doubtful(self) -> Integers:
        """The positions of the rows with a confidence below 0.7, least confident first."""
        rows = np.flatnonzero(self.confidence < DOUBTFUL)
        return rows[np.argsort(self.confidence[rows], kind="stable")]

    def at(self, n_clusters: int) -> Analysis:
        """Return the analysis for another number of clusters, reusing the members already fitted.

        Parameters
        ----------
        n_clusters : int
            The number, such as one from `alternatives`.

        Returns
        -------
        Analysis
            The same clusters as ``analyze(table, n_clusters)`` gives.
        """
        return conclude(self._study, checked_count(n_clusters, len(self.labels)))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the report, one HTML page that needs no network.

        Parameters
        ----------
        path : str or path
            The file. It appears whole or not at all.
        """
        from veche.report import render

        with replacing(path, keeping=[self._study.table.path]) as (draft,):
            draft.write_text(render(self), encoding="utf-8")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as `ClusterModel.save` does, but never over the table."""
        with replacing(path, keeping=[self._study.table.path]) as (draft,):
            super().save(draft)

    def to_dict(self) -> dict[str, Any]:
        """Return all but the per-row results, as values that JSON can hold."""
        fields = (
            "n_clusters",
            "alternatives",
            "importance",
            "members",
            "truth",
            "warnings",
            "notes",
        )
        return {
            "n_rows": len(self.labels),
            **{name: as_plain(getattr(self, name)) for name in fields},
            "columns": [column.describe() for column in self.columns],
            "clusters": [
                as_plain(profile) | {"rule": as_plain(rule) | {"text": str(rule)}}
                for profile, rule in zip(self.profiles, self.rules, strict=True)
            ],
        }

    def summary(self) -> str:
        """Return the main findings in a few lines, without the warnings."""
        return summarize(self)

    def __repr__(self) -> str:
        remarks = [f"Note: {note}" for note in self.notes] + [
            f"Warning: {w}" for w in self.warnings
        ]
        return "\n".join([self.summary(), *map(printable, remarks)])

    def _repr_html_(self) -> str:
        from veche.report import render_inline

        return render_inline(self)


def checked_count(n_clusters: Any, n_rows: int) -> int:
    """Return a number of clusters that a table of this many rows can have."""
    count = as_count(n_clusters, "n_clusters")
    if count > n_rows:
        raise ValueError(f"{count} clusters were asked for, but there are only {n_rows} rows")
    if count > MOST_CLUSTERS_ASKED:
        raise ValueError(
            f"{count} clusters are over the limit of {MOST_CLUSTERS_ASKED}; "
            "veche.cluster.kmeans takes any number"
        )
    return count


def conclude(study: Study, n_clusters: int) -> Analysis:
    """Solve for a number of clusters, label every row by the result, and describe it."""
    solution = study.solver.solve(n_clusters)
    classifier, rows = _label(study, solution.classifier)
    members, stability = _judge_members(solution, rows.labels[study.sampled], len(classifier.reach))
    profiles, rules, importance = _describe(study, solution.committee.views.plain, rows, stability)
    analysis = Analysis(
        study.schema,
        classifier,
        study.choice.alternatives if study.choice else [],
        profiles,
        rules,
        importance,
        [],
        *rows,
        members,
        study.truth and _compare(rows.labels, study.truth.column, study.truth.codes),
        study.table.notes,
        study,
        solution,
        n_clusters,
    )
    analysis.warnings = cautions(analysis)
    return analysis


def _label(study: Study, classifier: Classifier) -> tuple[Classifier, Assignment]:
    """Put the clusters in order of first appearance, and drop any that win no row.

    The rows are placed again after each change, so that their labels are what predict gives.
    """
    n_rows, n_threads = len(study.coded.numbers), study.solver.n_threads
    head = np.union1d(np.arange(min(n_rows, 1000)), study.sampled)
    if len(head) < n_rows / 10:  # these nearly always settle the order, which saves a full pass
        order = _first_appearances(assign(classifier, study.rows(head), n_threads).labels)
        classifier = classifier.keeping(order)
    rows = assign(classifier, study.coded, n_threads)
    order = _first_appearances(rows.labels)
    if np.array_equal(order, np.arange(len(classifier.reach))):
        return classifier, rows
    classifier = classifier.keeping(order)
    return classifier, assign(classifier, study.coded, n_threads)


def _first_appearances(labels: Integers) -> Integers:
    clusters, firsts = np.unique(labels[labels >= 0], return_index=True)
    return clusters[firsts.argsort()]


def _judge_members(solution: Solution, labels: Integers, k: int) -> tuple[list[Member], Floats]:
    """Return the members' agreement with the labels, and each cluster's stability."""
    if solution.ballot is None:
        return [], np.ones(k)
    members, stability = [], np.zeros(k)
    for (name, votes), weight in zip(
        solution.ballot.members.items(), solution.ballot.weights, strict=True
    ):
        shared = cross_counts(labels, votes, k)
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        stability += weight * (shared / np.maximum(either, 1))[1:, 1:].max(axis=1, initial=0)
        agreement = adjusted_rand(labels, votes) if votes.max() >= 0 else 0.0
        members.append(Member(name, float(weight), agreement))
    return members, np.minimum(stability, 1)


def _describe(
    study: Study, places: Floats, rows: Assignment, stability: Floats
) -> tuple[list[Profile], list[Rule], dict[str, float]]:
    """Return the profiles, rules and importance. `places` is the sampled rows' plain view."""
    columns = study.schema.numeric + study.schema.categorical
    described = study.described[rows.labels[study.described] >= 0]
    coded, labels = study.rows(described), rows.labels[described]
    bins = Bins(coded, columns)
    profiles, rules = [], []
    for c, steadiness in enumerate(stability.tolist()):
        inside, sampled = rows.labels == c, rows.labels[study.sampled] == c
        typical = _typical(study.sampled[sampled], places[sampled], rows.confidence)
        traits = find_traits(bins, coded, columns, labels == c)
        profiles.append(Profile(c, int(inside.sum()), steadiness, typical, traits))
        rules.append(as_rule(c, RuleFinder(bins, labels == c).find(), study.coded, columns, inside))
    shares = measure_importance(bins, labels, len(stability))
    ranked = np.argsort(-shares, kind="stable")
    return profiles, rules, {columns[j].name: float(shares[j]) for j in ranked}


def _typical(rows: Integers, places: Floats, confidence: Floats) -> list[int]:
    """Return the rows nearest the mean, among the more confident half."""
    if len(rows) == 0:
        return []
    distances = np.linalg.norm(places - places.mean(axis=0), axis=1)
    is_unsure = confidence[rows] < np.median(confidence[rows]) - 0.01
    return [int(row) for row in rows[np.lexsort([distances, is_unsure])[:_TYPICAL_ROWS]]]


def _compare(labels: Integers, name: str, classes: Integers) -> Comparison:
    both = (labels >= 0) & (classes >= 0)
    if not both.any():
        raise ValueError(f"{name!r} has no value in any row that was clustered")
    pair = labels[both], classes[both]
    return Comparison(name, adjusted_rand(*pair), matched_accuracy(*pair))
