"""The whole analysis with the number of clusters unknown, beside the usual recipe."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, no_worse


def labeled_groups(n: int, k: int, spread: float, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """Return rows of 10 columns, and their groups."""
    groups = draw.rng.integers(k, size=draw.size(n))
    centers = draw.rng.uniform(-spread, spread, (k, 10))
    return centers[groups] + draw.rng.standard_normal((len(groups), 10)), groups


def kmeans_by_silhouette(X: np.ndarray) -> np.ndarray:
    """Return the labels of scikit-learn's k-means with the best silhouette, for k from 2 to 10."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    fits = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, 11)]
    return max(fits, key=partial(silhouette_score, X))


def negated_rand(data: Any, labels: np.ndarray) -> float:
    """Return the adjusted Rand index with the true groups, negated so that lower is better."""
    from veche.validity import adjusted_rand

    return -adjusted_rand(data[1], labels)


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    ours = Entrant("veche", "veche.analysis", lambda m, data: m.analyze(data[0]).labels)
    peer = Entrant(
        "k-means, silhouette", "sklearn.cluster", lambda _, d: kmeans_by_silhouette(d[0])
    )
    for n, target in (2000, 1), (20_000, 5):
        for shape, k, spread in ("10 apart", 10, 10), ("5 touching", 5, 2):
            data = partial(labeled_groups, n, k, spread)
            yield Job(
                f"analyze {n}x10 {shape}", target, data, ours, [peer], negated_rand, no_worse(0.05)
            )
