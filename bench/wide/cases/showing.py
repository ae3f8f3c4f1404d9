"""Plots, drawn to pixels, beside what one would write with SciPy, scikit-learn and matplotlib."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

from bench.wide.case import Case, Sample
from veche import analyze, hierarchy, plot, report, validity


def drawn(draw: Callable[[Any, Axes], object]) -> Callable[[Any], int]:
    """Return a call that draws on new axes, and renders them."""

    def call(given: Any) -> int:
        canvas = FigureCanvasAgg(Figure())
        draw(given, canvas.figure.subplots())
        canvas.draw()
        return len(canvas.figure.axes[:1])

    return call


def sorted_widths(sample: Sample, ax: Axes) -> None:
    """Draw the silhouettes."""
    widths = silhouette_samples(sample.X, sample.labels)
    ax.fill_betweenx(range(len(widths)), widths[np.lexsort([widths, sample.labels])])


def members(sample: Sample) -> np.ndarray:
    """Return ten labelings as columns, each with a tenth of the rows moved."""
    moved = np.random.default_rng(0).random((len(sample.labels), 10)) < 0.1
    return (sample.labels[:, None] + moved) % sample.k


def cases() -> Iterator[Case]:
    """Yield the cases."""
    yield Case(
        "plot.dendrogram",
        300,
        drawn(lambda Z, ax: plot.dendrogram(Z, ax=ax)),
        {"SciPy": drawn(lambda Z, ax: dendrogram(Z, ax=ax, no_labels=len(Z) > 150))},
        lambda s: hierarchy.linkage(s.X, "ward"),
    )
    yield Case(
        "plot.scatter",
        3000,
        drawn(lambda s, ax: plot.scatter(s.X, s.labels, ax=ax)),
        {"PCA": drawn(lambda s, ax: ax.scatter(*PCA(2).fit_transform(s.X).T, c=s.labels))},
    )
    yield Case(
        "plot.silhouette",
        1000,
        drawn(lambda s, ax: plot.silhouette(s.X, s.labels, ax=ax)),
        {"scikit-learn": drawn(sorted_widths)},
    )
    yield Case(
        "plot.consensus_matrix",
        300,
        drawn(lambda votes, ax: plot.consensus_matrix(votes, ax=ax)),
        {"NumPy": drawn(lambda votes, ax: ax.imshow((votes[:, None] == votes).mean(axis=2)))},
        members,
    )
    yield Case(
        "plot.predictions",
        3000,
        drawn(lambda s, ax: plot.predictions(*s.X.T[:2], s.labels, ax=ax)),
        {"matplotlib": drawn(lambda s, ax: ax.scatter(*s.X.T[:2], c=s.labels))},
        skip=["frame"],
    )
    yield Case(
        "plot.sweep",
        300,
        drawn(lambda result, ax: plot.sweep(result, ax=ax)),
        prepare=lambda s: validity.sweep(s.X, "kmeans"),
    )
    yield Case(
        "report.render",
        1000,
        lambda analysis: len(report.render(analysis)),
        prepare=lambda s: analyze(s.X, s.k),
    )
