"""What sets each cluster apart, in the columns' own units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from veche._typing import Booleans, Floats, Integers
from veche.recognize._bins import Bins
from veche.table import Coded, Column

_MOST_TRAITS = 5
_WEAKEST_TRAIT = 0.15
_TAIL = 0.05  # of a cluster's rows, on each side of its central range
_COARSE_BINS = 8  # for importance, per cluster up to this


class Trait(NamedTuple):
    """How a cluster differs from the other rows in one column.

    Attributes
    ----------
    column : str
        The column.
    level : str or None
        For a category, the level that is most over-represented.
    inside, outside : float
        The medians, or the shares of that level, in the cluster and in the other rows.
    strength : float
        From 0 to 1: for numbers, by how much the chance that a row of the cluster is the higher of
        two differs from the chance that it is the lower; for a level, or for a range between the
        other rows, the difference in shares.
    text : str
        The same in words.
    """

    column: str
    level: str | None
    inside: float
    outside: float
    strength: float
    text: str


class Profile(NamedTuple):
    """One cluster.

    Attributes
    ----------
    cluster, size : int
        Its number, and how many rows it has.
    stability : float
        From 0 to 1: the members' mean Jaccard index of their cluster that is closest to it.
    typical_rows : list of int
        Positions, from 0, of confident rows near its middle.
    traits : list of Trait
        The columns that distinguish it, strongest first.
    """

    cluster: int
    size: int
    stability: float
    typical_rows: Sequence[int]
    traits: Sequence[Trait]


def find_traits(
    bins: Bins, coded: Coded, columns: Sequence[Column], inside: Booleans
) -> list[Trait]:
    """Return the strongest differences between some of the binned rows and the rest."""
    p = bins.n_numeric
    own, rest = (_shares(bins.count(rows)) for rows in (inside, ~inside))
    below = rest.cumsum(axis=1) - rest
    above = rest.sum(axis=1, keepdims=True) - below - rest
    leanings = (own * (below - above)).sum(axis=1)
    excess = (own - rest) * bins.may_name
    leanings[p:] = (excess.max(axis=1) * rest.any(axis=1))[p:]
    # A cluster between the others leans neither way, but few of them reach into its central range.
    reached = own.cumsum(axis=1)
    central = (reached > _TAIL) & (reached - own < 1 - _TAIL)
    narrowness = ((own - rest) * central).sum(axis=1) * rest.any(axis=1)
    is_between = (narrowness > np.abs(leanings) + _TAIL) & (np.arange(len(own)) < p)
    strengths = np.where(is_between, narrowness, np.abs(leanings))
    traits = []
    for j in np.argsort(-strengths, kind="stable")[:_MOST_TRAITS].tolist():
        column, strength = columns[j], float(strengths[j])
        if strength < _WEAKEST_TRAIT:
            break
        if j < p:
            here, there = (_median(coded.numbers[rows, j]) for rows in (inside, ~inside))
            if not is_between[j] and np.sign(here - there) == -np.sign(leanings[j]):
                continue  # the medians shown would contradict the word
            words = ("earlier", "later") if column.kind == "date" else ("lower", "higher")
            word = "middling" if is_between[j] else words[int(leanings[j] > 0)]
            medians = f"median {column.format(here)}, against {column.format(there)}"
            text = f"{word} {column.name} ({medians})"
            traits.append(Trait(column.name, None, here, there, strength, text))
        else:
            code = int(excess[j].argmax())
            here, there, level = float(own[j, code]), float(rest[j, code]), column.levels[code]
            text = f"{column.name} is {level} ({here:.0%}, against {there:.0%})"
            traits.append(Trait(column.name, level, here, there, strength, text))
    return traits


def measure_importance(bins: Bins, labels: Integers, n_clusters: int) -> Floats:
    """Return the share of the labels' entropy that each column explains beyond chance."""
    counts = np.array([bins.count(labels == c) for c in range(n_clusters)])  # cluster, column, bin
    entropy = _information(np.bincount(labels + 1)[1:]) - _information(len(labels))
    importance = np.zeros(counts.shape[1])
    for j in range(len(importance) if entropy < 0 else 0):
        table = counts[:, j]
        if j < bins.n_numeric:  # fine bins would explain everything in a small table
            ranks = (table.sum(axis=0).cumsum() - table.sum(axis=0) / 2) / max(table.sum(), 1)
            coarse = (ranks * max(_COARSE_BINS, n_clusters)).astype(int)
            table = table @ (coarse[:, None] == np.unique(coarse))
        by_cluster, by_bin = table.sum(axis=1), table.sum(axis=0)
        shared = _information(table) + _information(table.sum())
        shared -= _information(by_cluster) + _information(by_bin)
        chance = (n_clusters - 1) * max(int(np.count_nonzero(by_bin)) - 1, 0) / 2
        importance[j] = (shared - chance) / max(-entropy - chance, 1e-9)
    return np.clip(importance, 0, 1)


def _information(counts: Integers | int) -> float:
    return float(np.sum(counts * np.log(np.maximum(counts, 1))))


def _shares(counts: Integers) -> Floats:
    shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares


def _median(values: Floats) -> float:
    return float(np.median(values[~np.isnan(values)]))
