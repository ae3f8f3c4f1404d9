"""Spectral clustering."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job
from veche.distance import nearest


def iris(_: Draw) -> np.ndarray:
    """Return Fisher's Iris, as scikit-learn ships it."""
    from sklearn.datasets import load_iris

    return load_iris().data


def mean_cut(X: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean share of a cluster's links to its 10 nearest neighbors that leave it."""
    leaving = (labels[nearest(X, 10).indices] != labels[:, None]).mean(axis=1)
    return float(np.mean(np.bincount(labels, leaving) / np.bincount(labels)))


def no_worse_cut(ours: float, theirs: float) -> bool:
    """Allow for our weighing the links, where the peer and this measure count them."""
    return ours <= 1.2 * theirs + 0.005


def job(label: str, target: float, data: Any, k: int, solvers: list[str]) -> Job:
    """Return the job of finding k clusters, against scikit-learn with each of the solvers."""

    def peer(solver: str) -> Entrant:
        options = {"affinity": "nearest_neighbors", "n_jobs": -1, "random_state": 0}
        options |= {"eigen_solver": solver, "assign_labels": "cluster_qr"}  # its fastest labeling
        return Entrant(
            f"scikit-learn {solver}",
            "sklearn.cluster",
            lambda m, X: m.SpectralClustering(k, **options).fit_predict(X),
        )

    ours = Entrant("veche", "veche.cluster", lambda m, X: m.spectral(X, k).labels)
    peers = [peer(solver) for solver in solvers]
    return Job(f"spectral {label}", target, data, ours, peers, mean_cut, no_worse_cut)


def jobs() -> Iterator[Job]:
    """Yield the jobs. The peer's ARPACK factors the graph, which needs it thin or in pieces."""
    n, both = 20000, ["lobpcg", "arpack"]
    yield job("20000x10 apart", 3, lambda d: d.blobs(d.size(n), 10), 10, both)
    yield job("20000x10 touching", 3, lambda d: d.blobs(d.size(n), 10, spread=3), 10, ["lobpcg"])
    yield job("20000x10 uniform", 3, lambda d: d.rng.random((d.size(n), 10)), 10, ["lobpcg"])
    yield job("20000x2 uniform", 1, lambda d: d.rng.random((d.size(n), 2)), 10, both)
    yield job("Iris", 5, iris, 3, both)
