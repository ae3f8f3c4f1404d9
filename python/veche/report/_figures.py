"""Which figures an analysis gets, each from a sample whose size does not depend on the table's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from veche._typing import Floats
from veche.analysis import Analysis
from veche.hierarchy import linkage
from veche.hierarchy._tree import cut_by_count
from veche.plot._colors import Groups
from veche.plot._layout import coassociation, silhouette_bands
from veche.plot._projection import project
from veche.report._charts import (
    Chart,
    heat_chart,
    map_chart,
    silhouette_chart,
    split_chart,
    tree_chart,
)
from veche.validity import adjusted_rand

_ROWS, _HEAT_ROWS = 1500, 300
_LEVELS = 6
_LINKAGES = ("ward", "average", "single")
_CLEARLY_CLOSER = 0.1  # in adjusted Rand index, to prefer a later linkage


class Figures(NamedTuple):
    """The figures that apply, and the numbers that their captions give."""

    n_rows: int
    map: Chart
    fidelity: str
    tree: Chart | None = None
    linkage: str = ""
    tree_agreement: float = 0
    heat: Chart | None = None
    n_heat_rows: int = 0
    silhouettes: Chart | None = None
    mean_silhouette: float = 0


def draw_figures(analysis: Analysis) -> Figures:
    """Draw the map, the dendrogram, the heat map and the silhouettes."""
    sampled = Groups.of(analysis.labels[analysis._study.sampled])
    shown, ballot = sampled.sample(_ROWS), analysis._solution.ballot
    rows, groups = analysis._solution.committee.views.plain[shown], sampled.take(shown)
    view = project(rows, groups)
    figures = Figures(len(rows), map_chart(view, groups), view.fidelity)
    if len(rows) > 1:
        method, Z, agreement = _closest_tree(rows, groups)
        tree = tree_chart(Z, groups)
        figures = figures._replace(tree=tree, linkage=method, tree_agreement=agreement)
    if ballot and analysis.n_clusters > 1:
        shares, order = coassociation(
            [*ballot.members.values()], ballot.weights, sampled, _HEAT_ROWS
        )
        figures = figures._replace(
            heat=heat_chart(shares, sampled.take(order)), n_heat_rows=len(order)
        )
    if 1 < groups.codes.max() + 1 < len(rows):
        bands, mean = silhouette_bands(rows, groups)
        chart = silhouette_chart(bands, mean, groups)
        figures = figures._replace(silhouettes=chart, mean_silhouette=mean)
    return figures


def draw_splits(analysis: Analysis) -> Chart | None:
    """Draw the votes at the counts around the chosen one, from the members already fitted."""
    study, k = analysis._study, analysis.n_clusters
    if not study.choice or not analysis.alternatives:
        return None
    labels = analysis.labels[study.sampled]
    counts = {k, *(alternative.n_clusters for alternative in analysis.alternatives)}
    nearest = sorted(counts, key=lambda count: (abs(count - k), count))[:_LEVELS]
    committee, n_threads = study.choice.committee, study.solver.n_threads
    levels = {
        count: labels if count == k else committee.vote(count, n_threads).labels
        for count in sorted(nearest)
        if count == k or committee.ballot(count, n_threads).members
    }
    return split_chart(levels, Groups.of(labels)) if len(levels) > 1 else None


def _closest_tree(rows: Floats, groups: Groups) -> tuple[str, Floats, float]:
    """Return the linkage whose cut is most like the clusters, since each suits other shapes."""
    best, known = ("", np.empty((0, 4)), -np.inf), groups.codes >= 0
    for method in _LINKAGES:
        if best[2] + _CLEARLY_CLOSER < 1:
            Z = linkage(rows, method)
            cut = cut_by_count(Z, int(groups.codes.max()) + 1)
            agreement = adjusted_rand(groups.codes[known], cut[known])
            if agreement > best[2] + _CLEARLY_CLOSER:
                best = method, Z, agreement
    return best
