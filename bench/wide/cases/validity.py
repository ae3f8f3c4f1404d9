"""The validity indices and the sweep."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics
from sklearn.cluster import KMeans

from bench.wide.case import Case, Sample
from veche import validity


def on_rows(index: Any, sample: Sample, **options: Any) -> Any:
    """Score the true groups."""
    return index(sample.X, sample.labels, **options)


def on_labels(index: Any, sample: Sample) -> Any:
    """Compare the true groups with the same labels in reverse."""
    return index(sample.labels, sample.labels[::-1])


def means(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the mean of each group."""
    return (
        np.array([np.bincount(labels, column) for column in X.T]).T / np.bincount(labels)[:, None]
    )


def dunn(X: Any, labels: np.ndarray) -> float:
    """Return Dunn's index."""
    distances, same = metrics.pairwise_distances(X), labels[:, None] == labels
    return distances.min(where=~same, initial=np.inf) / distances.max(where=same, initial=0)


def invariant_trace(X: Any, labels: np.ndarray) -> float:
    """Return the trace of the scatter within the groups over the total."""
    X = np.asarray(X, float)
    within, total = X - means(X, labels)[labels], X - X.mean(axis=0)
    return np.trace(np.linalg.solve(total.T @ total, within.T @ within))


def xie_beni(X: Any, centers: np.ndarray) -> float:
    """Return Xie and Beni's index of the fuzzy partition around the centers."""
    objective = (1 / (1 / cdist(X, centers, "sqeuclidean")).sum(axis=1)).mean()
    return objective / pdist(centers, "sqeuclidean").min()


def matched_accuracy(a: np.ndarray, b: np.ndarray) -> float:
    """Return the share of rows that the best matching keeps."""
    table = metrics.cluster.contingency_matrix(a, b)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(a)


def best_score(X: Any) -> float:
    """Return the best Calinski-Harabasz score of a sweep that also finds two other indices."""
    indices = (
        metrics.calinski_harabasz_score,
        metrics.davies_bouldin_score,
        metrics.silhouette_score,
    )
    fits = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, 8)]
    return max([index(X, labels) for index in indices] for labels in fits)[0]


def beside(name: str, rows: int, how: Any, ours: Any, peer: Any, **more: Any) -> Case:
    """Return the case of two indices that take the same arguments."""
    source = "scikit-learn" if peer.__module__.startswith("sklearn") else "NumPy"
    return Case(name, rows, partial(how, ours), {source: partial(how, peer)}, **more)


def cases() -> Iterator[Case]:
    """Yield the cases. The other fuzzy indices come from the same pass as Xie and Beni's."""
    silhouette, v = metrics.silhouette_score, validity
    yield beside("silhouette", 500, on_rows, v.silhouette, silhouette)
    yield beside(
        "silhouette_samples", 500, on_rows, v.silhouette_samples, metrics.silhouette_samples
    )
    for metric in ("cityblock", "cosine"):
        how = partial(on_rows, metric=metric)
        yield beside(f"silhouette {metric}", 500, how, v.silhouette, silhouette)
    given = partial(on_rows, metric="precomputed")
    yield beside(
        "silhouette square",
        400,
        given,
        v.silhouette,
        silhouette,
        prepare=lambda s: replace(s, X=cdist(s.X, s.X)),
    )
    yield Case(
        "silhouette condensed",
        400,
        partial(given, v.silhouette),
        {"scikit-learn": lambda s: silhouette(squareform(s.X), s.labels, metric="precomputed")},
        lambda s: replace(s, X=pdist(s.X)),
    )
    yield beside("dunn", 400, on_rows, v.dunn, dunn)
    for name in ("calinski_harabasz", "davies_bouldin"):
        yield beside(name, 20_000, on_rows, getattr(v, name), getattr(metrics, f"{name}_score"))
    scatter = partial(v.scatter, criterion="invariant_trace")
    yield beside("scatter", 20_000, on_rows, scatter, invariant_trace)
    yield beside(
        "xie_beni",
        20_000,
        lambda index, given: index(*given),
        v.xie_beni,
        xie_beni,
        prepare=lambda s: (s.X, means(np.asarray(s.X), s.labels)),
    )
    for name, peer in (
        ("adjusted_rand", metrics.adjusted_rand_score),
        ("normalized_mutual_info", metrics.normalized_mutual_info_score),
        ("matched_accuracy", matched_accuracy),
    ):
        skip = ["float32", "strided", "frame", "wide", "tall", "ties", "cloud"]
        yield beside(name, 50_000, on_labels, getattr(v, name), peer, skip=skip)
    yield Case(
        "sweep",
        300,
        lambda s: v.sweep(s.X, "kmeans", range(2, 8)).scores["calinski_harabasz"].max(),
        {"scikit-learn": lambda s: best_score(s.X)},
        agree=lambda ours, theirs: ours >= 0.9 * theirs,
    )
