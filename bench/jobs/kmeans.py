"""k-means and k-medoids."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, no_worse

SIZES = [(1_000_000, 2, 8), (200_000, 16, 32), (50_000, 128, 256)]
KMEANS_PEERS = {"scikit-learn": "sklearn.cluster", "scikit-learn-intelex": "sklearnex.cluster"}

# Two searches from different random starts end in different optima, which on data without clusters
# differ by about this much.
LUCK = 0.01

Table = tuple[np.ndarray, int]


def table(shape: str, n: int, d: int, k: int, dtype: str, draw: Draw) -> Table:
    """Return the rows, and the number of clusters to find."""
    n, d, k = draw.size(n), draw.size(d), draw.size(k)
    rows = draw.blobs(n, d, k) if shape == "clustered" else draw.rng.random((n, d))
    return rows.astype(dtype), k


def iris(_: Draw) -> Table:
    """Return Fisher's Iris."""
    from sklearn.datasets import load_iris

    return load_iris().data, 3


def sum_of_squares(data: Table, labels: np.ndarray) -> float:
    """Return the objective of the labels, in float64."""
    X = data[0].astype(float)
    return sum(X[labels == c].var(axis=0).sum() * np.sum(labels == c) for c in np.unique(labels))


def settings(fixed: bool, data: Table) -> dict[str, Any]:
    """Return the arguments for 20 steps from the first rows, or else for the default fit."""
    X, k = data
    return {"n_clusters": k} | ({"init": X[:k], "max_iter": 20, "tol": 0} if fixed else {})


def kmeans_job(name: str, target: float, data: Any, fixed: bool) -> Job:
    """Return a k-means job."""

    def ours(cluster: Any, data: Table) -> np.ndarray:
        return cluster.kmeans(data[0], **settings(fixed, data)).labels

    def theirs(cluster: Any, data: Table) -> np.ndarray:
        return cluster.KMeans(random_state=0, **settings(fixed, data)).fit(data[0]).labels_

    peers = [Entrant(peer, module, theirs) for peer, module in KMEANS_PEERS.items()]
    agree = no_worse(1e-4 if fixed else LUCK)
    return Job(
        name, target, data, Entrant("veche", "veche.cluster", ours), peers, sum_of_squares, agree
    )


def as_square(data: Table) -> Table:
    """Replace the rows by their distances."""
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(data[0]), data[1]


def sum_of_distances(data: Table, medoids: np.ndarray) -> float:
    """Return the objective of the medoids."""
    X = data[0]
    return np.min([np.linalg.norm(X - X[m], axis=1) for m in medoids], axis=0).sum()


def kmedoids_job(name: str, data: Any, precomputed: bool) -> Job:
    """Return a k-medoids job."""

    def ours(cluster: Any, data: Table) -> np.ndarray:
        return cluster.kmedoids(*data, metric="precomputed" if precomputed else "euclidean").medoids

    def theirs(n_cpu: int, kmedoids: Any, data: Table) -> np.ndarray:
        distances, k = data if precomputed else as_square(data)
        return kmedoids.fasterpam(distances, k, random_state=0, n_cpu=n_cpu).medoids

    given = {"prepare": as_square} if precomputed else {}
    peers = [
        Entrant(f"kmedoids (n_cpu={n_cpu})", "kmedoids", partial(theirs, n_cpu), **given)
        for n_cpu in (1, 2)
    ]
    veche = Entrant("veche", "veche.cluster", ours, **given)
    return Job(name, 4, data, veche, peers, sum_of_distances, no_worse(LUCK))


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    shapes = ("clustered", "uniform")
    for (n, d, k), shape in product(SIZES, shapes):
        size = f"{n}x{d} k={k} {shape}"
        double, single = (partial(table, shape, n, d, k, dtype) for dtype in ("float64", "float32"))
        yield kmeans_job(f"kmeans 20 steps {size} float64", 4, double, fixed=True)
        yield kmeans_job(f"kmeans 20 steps {size} float32", 2, single, fixed=True)
        yield kmeans_job(f"kmeans default {size}", 2.5, double, fixed=False)
    yield kmeans_job("kmeans default iris", 5, iris, fixed=False)
    for form, k, shape in product(("matrix", "rows"), (10, 100), shapes):
        data = partial(table, shape, 5000, 10, k, "float64")
        yield kmedoids_job(f"kmedoids {form} 5000x10 k={k} {shape}", data, form == "matrix")
