"""Choosing the number of clusters, from four kinds of evidence."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import combinations
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from veche._blas import serial_blas
from veche._executor import spread
from veche._native import core, validity
from veche._typing import Floats
from veche._warnings import silenced
from veche.analysis._committee import Ballot, Committee
from veche.cluster import density_peaks

MOST_CLUSTERS = 50

_FIRST_ROUND = 8
_LEAD = 3  # the search goes on until it is this far past the best count


class Alternative(NamedTuple):
    """The evidence for one number of clusters. Higher is better throughout.

    Attributes
    ----------
    n_clusters : int
        The number.
    score : float
        The sum of the other four.
    agreement : float
        The mean adjusted Rand index between two members, times 1.5 for two clusters and up to 2
        for many.
    fit : float
        A mixture's gain over one cluster (by ICL), as a share of the greatest such gain.
    separation : float
        How much worse the least separate cluster gets when one more is asked for, times 0.5 for two
        clusters and up to 1 for many.
    density : float
        How much more the last peak of density stands out than the next does.
    """

    n_clusters: int
    score: float
    agreement: float
    fit: float
    separation: float
    density: float


def density_gaps(committee: Committee, n_threads: int | None) -> Floats:
    """Return, at position k, the log ratio of the (k - 1)th split's mass to the kth's."""
    rows = committee.graph_rows
    with silenced():
        found = density_peaks(rows, 1, n_threads=n_threads).masses[:MOST_CLUSTERS]
    masses = np.zeros(MOST_CLUSTERS)
    masses[: len(found)] = np.where(np.isinf(found), 0.2 * len(rows), found)
    return np.concatenate([[0, 0], np.diff(np.log1p(np.sort(masses)))[::-1]])


def compare_counts(
    committee: Committee,
    gaps: Floats,
    baseline: float,
    most: int,
    n_threads: int | None,
    report: Callable[[float], object],
    executor: Any = None,
) -> list[Alternative]:
    """Return the counts tried, best first. `baseline` is the ICL of one cluster."""
    most = min(most, MOST_CLUSTERS, max(3, isqrt(len(committee.views.plain))))
    density = committee.trust_in_graph * gaps
    suggested = int(density[: most + 1].argmax()) if density.max() > 0.5 else 0

    tried: list[tuple[Ballot, float]] = []
    last = min(_FIRST_ROUND, most)
    n_workers = n_threads if n_threads and n_threads > 0 else core.default_threads()
    pool = ThreadPoolExecutor(n_workers) if executor is None else nullcontext(executor)
    with pool as workers, spread(partial(_try_count, committee), workers) as try_counts:
        while True:
            for result in try_counts(range(len(tried) + 2, last + 1)):
                committee.keep(len(tried) + 2, result[0])
                tried.append(result)
                report(len(tried) / (len(tried) + _FIRST_ROUND))
            ranked = _rank(tried, baseline, density)
            reach = min(max(ranked[0].n_clusters, suggested) + _LEAD, most)
            if reach <= last:
                return ranked
            last = reach


@serial_blas()
def _try_count(committee: Committee, k: int) -> tuple[Ballot, float]:
    ballot = committee.ballot(k, n_threads=1)
    return ballot, _agreement(ballot)


def _agreement(ballot: Ballot) -> float:
    pairs = list(combinations(ballot.members.values(), 2))
    return float(np.mean([validity.adjusted_rand(a, b) for a, b in pairs])) if pairs else 0.0


def _rank(tried: list[tuple[Ballot, float]], baseline: float, density: Floats) -> list[Alternative]:
    gains = np.array([ballot.icl for ballot, _ in tried]) - baseline
    fits = np.maximum(gains / gains.max(), -1) if gains.max() > 0 else np.zeros(len(tried))
    cuts = [ballot.worst_cut for ballot, _ in tried]
    # Agreeing on few clusters and finding them separate are easier, and say less. So both grow
    # with the share of pairs that so many equal clusters tell apart, up to the best fit.
    told_apart = 1 - 1 / (2 + np.minimum(np.arange(len(tried)), gains.argmax()))
    terms = zip(
        ((1 + told_apart) * [agreement for _, agreement in tried]).tolist(),
        fits.tolist(),
        (told_apart * np.diff(cuts, append=cuts[-1])).tolist(),
        density[2 : len(tried) + 2].tolist(),
        strict=True,
    )
    alternatives = [Alternative(k, sum(four), *four) for k, four in enumerate(terms, 2)]
    return sorted(alternatives, key=lambda alternative: -alternative.score)
