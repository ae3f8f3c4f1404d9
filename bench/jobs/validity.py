"""Validity indices."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close

SCIKIT_LEARN_NAMES = {
    "silhouette": "silhouette_score",
    "calinski_harabasz": "calinski_harabasz_score",
    "davies_bouldin": "davies_bouldin_score",
    "adjusted_rand": "adjusted_rand_score",
    "normalized_mutual_info": "normalized_mutual_info_score",
}


def labeled(n: int, d: int, k: int, dtype: str, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """Return rows and labels that are unrelated, which changes nobody's time."""
    X = draw.blobs(draw.size(n), draw.size(d)).astype(dtype)
    return X, draw.rng.integers(draw.size(k), size=len(X))


def two_labelings(n: int, draw: Draw) -> tuple[np.ndarray, ...]:
    """Return two labelings with ten clusters."""
    return tuple(draw.rng.integers(10, size=(2, draw.size(n))))


def job(index: str, label: str, target: float, data: Any) -> Job:
    """Return the job of computing one index."""
    theirs = SCIKIT_LEARN_NAMES[index]
    ours = Entrant("veche", "veche.validity", lambda m, d: getattr(m, index)(*d))
    peers = [Entrant("scikit-learn", "sklearn.metrics", lambda m, d: getattr(m, theirs)(*d))]
    if index == "silhouette":  # its default batches do not fit in the cache
        peers.append(Entrant("scikit-learn, 8 MiB", "sklearn.metrics", in_small_batches))
    return Job(f"{index} {label}", target, data, ours, peers, lambda _, s: s, close(1e-6, 1e-6))


def in_small_batches(metrics: Any, data: tuple[np.ndarray, np.ndarray]) -> float:
    """Return scikit-learn's silhouette at its fastest setting."""
    return metrics.silhouette_score(*data, working_memory=8)


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    for k, dtype in ((10, "float64"), (10, "float32"), (5000, "float64")):
        data = partial(labeled, 20000, 10, k, dtype)
        yield job("silhouette", f"20000x10 k={k} {dtype}", 15, data)
    yield job("silhouette", "5000x256 k=10 float64", 1, partial(labeled, 5000, 256, 10, "float64"))
    yield job("silhouette", "150x4 tiny", 5, partial(labeled, 150, 4, 3, "float64"))
    for index in ("calinski_harabasz", "davies_bouldin"):
        yield job(index, "200000x10 k=10", 1, partial(labeled, 200000, 10, 10, "float64"))
    for index in ("adjusted_rand", "normalized_mutual_info"):
        yield job(index, "1000000 labels", 1, partial(two_labelings, 10**6))
