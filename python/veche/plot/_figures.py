"""The plots, drawn with matplotlib. Only a call without `ax` imports pyplot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64, as_choice, as_count, as_matrix, as_reals
from veche._typing import Floats
from veche.analysis import Alternative, Analysis
from veche.cluster import Partition
from veche.committee import Consensus, consensus
from veche.committee._ballots import Ballot, as_ballots
from veche.committee._consensus import _Votes
from veche.hierarchy._tree import _as_tree, cut_by_count
from veche.plot._colors import GRAY, INK, PALETTE, Groups
from veche.plot._layout import coassociation, silhouette_bands
from veche.plot._projection import label_places, project
from veche.plot._tree import lay_out_tree
from veche.validity import Sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

_MOST_NAMES = 60  # of leaves or clusters, on one axis
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for users' text


def dendrogram(
    Z: ArrayLike | Partition,
    labels: Any = None,
    *,
    names: Sequence[object] | None = None,
    max_leaves: int = 150,
    ax: Axes | None = None,
) -> Axes:
    """Draw a hierarchy, with branches and a strip under the leaves in the clusters' colors.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4), or Partition
        A linkage matrix, or a result that has a ``linkage``, such as that of `agglomerative`.
    labels : array-like of shape (n,), optional
        Any labels, not only a cut of this tree; by default the partition's. A branch takes the
        color of a cluster that has 90% of its rows.
    names : sequence of length n, optional
        The leaves' names, by default their positions. They are shown for up to 60 leaves.
    max_leaves : int, default 150
        In a larger tree, each tip stands for a run of neighboring leaves.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, on which the leaf at place i spans x from i to i + 1.
    """
    from matplotlib.collections import LineCollection

    tree, groups = _tree_and_groups(Z, labels)
    n, max_leaves = len(tree) + 1, as_count(max_leaves, "max_leaves", least=2)
    leaf_names = list(range(n) if names is None else names)
    if len(leaf_names) != n:
        raise ValueError(f"names must have one name per leaf ({n}), but has {len(leaf_names)}")
    layout, ax = lay_out_tree(tree, groups, max_leaves), _axes(ax)
    for color, lines in layout.branches.items():
        ax.add_collection(LineCollection(list(lines), colors=color, linewidths=1))
    top = tree[:, 2].max(initial=0) or 1
    spans = [(start, end - start) for _, start, end in layout.strip]
    ax.broken_barh(spans, (-0.05 * top, 0.04 * top), facecolors=[run[0] for run in layout.strip])
    ax.set(xlim=(-0.01 * n, 1.01 * n), ylim=(-0.05 * top, 1.03 * top), ylabel="merge height")
    if n <= min(_MOST_NAMES, max_leaves):
        ordered = [str(leaf_names[row]) for row in layout.order]
        ax.set_xticks(np.arange(n) + 0.5, ordered, rotation=90, fontsize="small", **_LITERAL)
    else:
        ax.set(xticks=[], xlabel=f"{n:,} rows")
    ax.spines["bottom"].set_visible(False)
    return ax


def scatter(
    X: ArrayLike | Analysis, labels: Any = None, *, max_rows: int = 5000, ax: Axes | None = None
) -> Axes:
    """Draw rows as points, as far apart as the rows are. The title says how well that worked.

    Parameters
    ----------
    X : array-like of shape (n, d), or Analysis
        The rows. One or two columns are shown as they are; more are projected, keeping Euclidean
        distances. An analysis is shown on its scaled columns.
    labels : array-like of shape (n,) or Partition, optional
        What to color by; by default an analysis's clusters.
    max_rows : int, default 5000
        About how many rows to show of a larger table. Small clusters keep a few each.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with one collection of points per cluster.
    """
    rows, groups = _sampled(X, labels, max_rows)
    view, ax = project(rows, groups), _axes(ax)
    size = float(np.clip(6000 / len(rows), 4, 30))
    for code in np.unique(groups.codes).tolist():
        x, y = view.points[groups.codes == code].T
        ax.scatter(x, y, size, groups.color(code), alpha=0.8, linewidths=0)
    if 1 < groups.codes.max() + 1 <= _MOST_NAMES:
        for code, (x, y) in label_places(view.points, groups).items():
            text = ax.text(x, y, groups.names[code], ha="center", va="center", size=8, **_LITERAL)
            text.set_bbox({"boxstyle": "round,pad=0.15", "fc": "white", "ec": groups.color(code)})
    if view.is_line:
        ax.set_yticks([])
    elif rows.shape[1] > 2 or isinstance(X, Analysis):
        ax.set(xticks=[], yticks=[], title=view.fidelity)
        ax.set_aspect("equal", adjustable="datalim")
    if hasattr(X, "iloc") and rows.shape[1] <= 2:
        for name, axis in zip(getattr(X, "columns", ()), (ax.xaxis, ax.yaxis), strict=False):
            axis.set_label_text(str(name), **_LITERAL)
    return ax


def silhouette(
    X: ArrayLike | Analysis, labels: Any = None, *, max_rows: int = 5000, ax: Axes | None = None
) -> Axes:
    """Draw each row's silhouette width, cluster by cluster, and a line at the mean.

    Parameters
    ----------
    X : array-like of shape (n, d), or Analysis
        The rows, compared by Euclidean distance. An analysis is measured on its scaled columns.
    labels : array-like of shape (n,) or Partition
        The clusters; by default an analysis's. Rows labeled -1 are left out.
    max_rows : int, default 5000
        About how many rows to measure of a larger table, since the time is quadratic.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with one patch per cluster.
    """
    rows, groups = _sampled(X, labels, max_rows)
    if groups.codes.max() < 1:
        raise ValueError("a silhouette needs labels with at least 2 clusters")
    (bands, mean), ax = silhouette_bands(rows, groups), _axes(ax)
    for band in bands:
        ax.fill(*band.outline.T, color=groups.color(band.code), linewidth=0)
    ax.axvline(mean, color=INK, linestyle="--", linewidth=1)
    named = bands[:_MOST_NAMES]
    ax.set_yticks([b.middle for b in named], [groups.names[b.code] for b in named], **_LITERAL)
    ax.set(ylim=(1, 0), xlabel=f"silhouette width (mean {mean:.2f})", ylabel="cluster")
    ax.set_xlim(right=1)
    return ax


def consensus_matrix(
    members: Any, labels: Any = None, *, max_rows: int = 400, ax: Axes | None = None
) -> Axes:
    """Draw how often a committee puts each two rows together. Clear clusters are solid squares.

    Parameters
    ----------
    members : sequence of clusterings, Consensus or Analysis
        As `veche.committee.consensus` takes them, or a result with its members and their weights.
        A member counts for a pair only if it labels both rows.
    labels : array-like of shape (n,) or Partition, optional
        What to group the rows by; by default the members' consensus.
    max_rows : int, default 400
        About how many rows to show of a larger table.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, whose image holds shares from 0 to 1.
    """
    from matplotlib.colors import LinearSegmentedColormap

    ballots, weights, groups = _votes_and_groups(members, labels)
    shares, rows = coassociation(ballots, weights, groups, as_count(max_rows, "max_rows"))
    ax, n, runs = _axes(ax), len(rows), groups.take(rows).runs()
    ramp = LinearSegmentedColormap.from_list("consensus", ["white", INK])
    image = ax.imshow(shares, ramp, vmin=0, vmax=1, extent=(0, n, n, 0), interpolation="nearest")
    for code, start, end in runs:
        ax.barh(start, 0.03 * n, end - start, -0.04 * n, align="edge", color=groups.color(code))
    named = runs[:_MOST_NAMES]
    middles, names = [(a + b) / 2 for _, a, b in named], [groups.names[run[0]] for run in named]
    ax.set_yticks(middles, names, **_LITERAL)
    ax.set(xlim=(-0.04 * n, n), ylim=(n, 0), xticks=[], ylabel="cluster", frame_on=False)
    ax.figure.colorbar(image, ax=ax, label="share of the vote that puts two rows together")
    return ax


def sweep(result: Sweep | Analysis, index: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the evidence for each number of clusters, with a ring around each curve's best.

    Parameters
    ----------
    result : Sweep or Analysis
        From `veche.validity.sweep`, or an analysis that chose its own number of clusters.
    index : str, optional
        One score to show, in its own units. By default all are shown: an analysis's as they add
        up, and a sweep's each scaled from its worst at 0 to its best at 1.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with one labeled line per score.
    """
    from matplotlib.ticker import MaxNLocator

    scores = _as_sweep(result)
    names = list(scores.scores)
    if index is not None:
        names = [names[as_choice(index, "index", names)]]
    is_scaled = isinstance(result, Sweep) and len(names) > 1
    ax, lines = _axes(ax), []
    for number, name in enumerate(names):
        values = np.where(np.isfinite(scores.scores[name]), scores.scores[name], np.nan)
        if is_scaled and not np.isnan(values).all():
            values = values if scores.higher_is_better[name] else -values
            values = (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values) or 1)
        color, marker = (INK, *PALETTE)[number % len(PALETTE)], "osD^v"[number % 5]
        lines += ax.plot(scores.n_clusters, values, color=color, marker=marker, ms=4, label=name)
        if best := scores.best.get(name):
            value = values[scores.n_clusters.index(best)]
            ax.scatter(best, value, 150, facecolors="none", edgecolors=color)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="number of clusters", ylabel="worst (0) to best (1)" if is_scaled else "score")
    beside: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    for text in ax.legend(lines, names, frameon=False, **beside).get_texts():
        text.set(**_LITERAL)
    return ax


def predictions(
    actual: ArrayLike,
    predicted: ArrayLike,
    labels: Any = None,
    *,
    max_rows: int = 5000,
    ax: Axes | None = None,
) -> Axes:
    """Draw predicted against actual values. The title gives the error over all rows.

    Parameters
    ----------
    actual, predicted : array-like of shape (n,)
        The values. A row with a gap in either is left out.
    labels : array-like of shape (n,) or Partition, optional
        What to color by, such as the regime of each row.
    max_rows : int, default 5000
        About how many rows to show of a larger table.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with the diagonal on which perfect predictions lie.
    """
    x, y = as_reals(actual, "actual", FLOAT64), as_reals(predicted, "predicted", FLOAT64)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError(f"actual and predicted must be 1-D and alike, not {x.shape} and {y.shape}")
    pairs = np.c_[x, y]
    known = np.flatnonzero(~np.isnan(pairs).any(axis=1))
    if len(known) == 0:
        raise ValueError("no row has both an actual and a predicted value")
    _require_finite(np.where(np.isnan(pairs), 0, pairs), "actual or predicted")
    groups, pairs = Groups.of(labels, len(x)).take(known), pairs[known]
    shown, ax = groups.sample(as_count(max_rows, "max_rows")), _axes(ax)
    ends = [pairs.min(), pairs.max()]
    ax.plot(ends, ends, color=GRAY, linewidth=1, zorder=0)
    shades = [groups.color(code) for code in groups.codes[shown].tolist()]
    ax.scatter(pairs[shown, 0], pairs[shown, 1], 12, shades, alpha=0.8, linewidths=0)
    error, spread = (np.hypot.reduce(x[known] - other) for other in (y[known], x[known].mean()))
    explained = f", R² {1 - (error / spread) ** 2:.3f}" if spread > 0 else ""
    title = f"RMSE {error / np.sqrt(len(known)):.4g}{explained}"
    ax.set(xlabel="actual", ylabel="predicted", title=title, aspect="equal")
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _tree_and_groups(Z: Any, labels: Any) -> tuple[Floats, Groups]:
    if isinstance(Z, Analysis):
        raise TypeError("an analysis has no hierarchy; pass a linkage matrix, then its labels")
    if isinstance(Z, Partition):
        partition, Z = Z, getattr(Z, "linkage", None)
        if Z is None:
            raise ValueError(f"a {partition.method} partition has no hierarchy to draw")
        groups = Groups.of(partition if labels is None else labels, len(partition.labels))
        if len(Z) + 1 < len(partition.labels):  # a consensus leaves out the rows with no vote
            groups = groups.take(np.flatnonzero(partition.labels >= 0))
        return Z, groups
    tree = _as_tree(Z)
    _require_finite(tree, "Z")
    cut_by_count(tree, 1)  # raises unless the merges form a tree
    return tree, Groups.of(labels, len(tree) + 1)


def _votes_and_groups(members: Any, labels: Any) -> tuple[list[Ballot], Floats | None, Groups]:
    if isinstance(members, Analysis):
        ballot = members._solution.ballot
        if ballot is None:
            raise ValueError("the analysis found no clusters, so no vote; try analysis.at(2)")
        return list(ballot.members.values()), ballot.weights, _rows_and_groups(members, labels)[1]
    if isinstance(members, Consensus) and isinstance(votes := members._model, _Votes):
        groups = Groups.of(members if labels is None else labels, len(members.labels))
        return votes.ballots, votes.weights, groups
    ballots = as_ballots(members)
    return (
        ballots,
        None,
        Groups.of(consensus(ballots) if labels is None else labels, len(ballots[0])),
    )


def _rows_and_groups(X: Any, labels: Any) -> tuple[Any, Groups]:
    if isinstance(X, Analysis):
        groups = Groups.of(X.labels if labels is None else labels, len(X.labels))
        return X._solution.committee.views.plain, groups.take(X._study.sampled)
    if isinstance(X, Partition):
        raise TypeError("X must hold the rows; pass the partition after them, as labels")
    rows = as_matrix(X)
    if rows.size == 0:
        raise ValueError(f"X has the shape {rows.shape}, so there is nothing to draw")
    return rows, Groups.of(labels, len(rows))


def _sampled(X: Any, labels: Any, max_rows: int) -> tuple[Floats, Groups]:
    rows, groups = _rows_and_groups(X, labels)
    _require_finite(rows, "X")
    shown = groups.sample(as_count(max_rows, "max_rows"))
    return rows[shown].astype(np.float64), groups.take(shown)


def _require_finite(rows: Floats, name: str) -> None:
    if not (is_finite := np.isfinite(rows).all(axis=1)).all():
        raise ValueError(
            f"{name} has a gap or infinity in row {is_finite.argmin()}; drop or fill it"
        )


def _as_sweep(result: Sweep | Analysis) -> Sweep:
    if isinstance(result, Sweep):
        return result
    if not isinstance(result, Analysis):
        raise TypeError(f"result must be a Sweep or an Analysis, not a {type(result).__name__}")
    if not result.alternatives:
        raise ValueError("the analysis compared no numbers of clusters; pass n_clusters='auto'")
    ks, *columns = np.array(sorted(result.alternatives)).T
    scores = dict(zip(Alternative._fields[1:], columns, strict=True))
    return Sweep(ks.astype(int).tolist(), scores, dict.fromkeys(scores, True), {}, {})
