"""From a sample to a number of clusters, and from a number of clusters to a classifier."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from veche._blas import serial_blas
from veche._typing import Booleans, Floats, Integers
from veche.analysis._choice import Alternative, compare_counts, density_gaps
from veche.analysis._classifier import Classifier
from veche.analysis._committee import Ballot, Committee, Sample
from veche.analysis._discrete import DiscreteColumns, contrast
from veche.analysis._structure import find_structure, one_class

_MOST_SET_ASIDE = 2  # deciders, one refit each
_CONFIRMED = 0.5  # total variation between the two sides of a split, after the refit
_COUNTS_TESTED = 3


class Choice(NamedTuple):
    """The counts tried, best first, and what speaks for having clusters at all."""

    alternatives: list[Alternative]
    structure: str | None
    committee: Committee  # which keeps its members for every count tried


class Solution(NamedTuple):
    """A committee's answer for one number of clusters."""

    committee: Committee
    ballot: Ballot | None  # None for one cluster
    classifier: Classifier


class Solver:
    """Keeps a committee for each set of columns tried, so that later requests reuse its work."""

    def __init__(self, sample: Sample, n_threads: int | None) -> None:
        self.sample, self.n_threads = sample, n_threads
        self.columns = DiscreteColumns(sample.coded)
        unrelated = self.columns.unrelated()
        self._has_related = bool((self.columns.varies & ~unrelated).any())
        self.used: Booleans = self.columns.varies & ~self.columns.repeats()
        self.used &= ~(unrelated & self._has_related)
        self._committees: dict[bytes, Committee] = {}

    @serial_blas()
    def choose(self, report: Callable[[float], object], executor: Any = None) -> Choice:
        """Compare numbers of clusters; and again, if the best one rests on a category."""
        committee = self._committee(self.used)
        choice = self._compare(committee, report, executor)
        if choice.alternatives:
            confirmed = self._confirm(choice.alternatives[0].n_clusters)[0]
            if confirmed is not committee:
                choice = self._compare(confirmed, report, executor)
        return choice if self._has_related else choice._replace(structure=None)

    @serial_blas()
    def prepare(self, k: int, executor: Any) -> None:
        """Fit the members for k clusters on an executor, for `solve` to find."""
        committee = self._committee(self.used)
        if (k := min(k, committee.n_distinct)) > 1:
            committee.ballot(k, 1, executor)

    @serial_blas()
    def solve(self, k: int) -> Solution:
        """Return the answer for k clusters, or for as many as the rows allow."""
        committee = self._committee(self.used)
        k = min(k, committee.n_distinct)
        if k > 1:
            committee, labels, votes = self._confirm(k)
            ballot = committee.weighed_ballot(k, self.n_threads)
        else:
            n = len(committee.views.plain)
            labels, votes, ballot = np.zeros(n, np.int64), np.ones((n, 1)), None
        return Solution(committee, ballot, Classifier.fit(committee, labels, votes, self.n_threads))

    def _committee(self, used: Booleans) -> Committee:
        if used.tobytes() not in self._committees:
            self._committees[used.tobytes()] = Committee(
                self.sample, used, self.columns.is_discrete
            )
        return self._committees[used.tobytes()]

    def _compare(
        self, committee: Committee, report: Callable[[float], object], executor: Any
    ) -> Choice:
        most = min(committee.n_distinct, len(committee.views.plain) // 2)
        if most < 2:
            return Choice([], None, committee)
        gaps = density_gaps(committee, self.n_threads)
        baseline = one_class(committee.views.unskewed).icl
        ranked = compare_counts(committee, gaps, baseline, most, self.n_threads, report, executor)
        counts = [alternative.n_clusters for alternative in ranked[:_COUNTS_TESTED]]
        structure = find_structure(committee, counts, gaps, baseline, self.n_threads)
        return Choice(ranked, structure, committee)

    def _confirm(self, k: int) -> tuple[Committee, Integers, Floats]:
        """Vote, setting aside each column whose split the others do not make without it."""
        committee = self._committee(self.used)
        vote = committee.vote(k, self.n_threads)
        for _ in range(_MOST_SET_ASIDE):
            found = self.columns.sole_decider(vote.labels, committee.used)
            if found is None:
                break
            column, a, b = found
            without = self._committee(committee.used & (np.arange(len(self.used)) != column))
            if without.n_distinct < k:
                break
            second = without.vote(k, self.n_threads)
            if contrast(vote.labels, second.labels)[a, b] >= _CONFIRMED:
                break
            committee, vote = without, second
        return committee, vote.labels, vote.memberships
