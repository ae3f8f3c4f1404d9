"""Distance matrices."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close

SCIPY = "scipy.spatial.distance"
MINKOWSKI_POWERS = {"euclidean": 2, "cityblock": 1, "chebyshev": np.inf}
OTHER_METRICS = {
    "sqeuclidean": {},
    "minkowski": {"p": 3},
    "minkowski-1.5": {"p": 1.5},
    "correlation": {},
    "seuclidean": {},
    "mahalanobis": {},
    "canberra": {},
    "braycurtis": {},
    "hamming": {},
    "jaccard": {},
}


def tables(count: int, n: int, d: int, dtype: str, draw: Draw) -> tuple[np.ndarray, ...]:
    """Return one table for pdist, or two for cdist."""
    return tuple(np.split(draw.blobs(count * draw.size(n), draw.size(d)).astype(dtype), count))


def digest(_: Any, distances: Any) -> np.ndarray:
    """Return a spread of the distances, relative to their mean."""
    sample = np.asarray(distances).ravel()[::997].astype(float)
    return np.append(sample / sample.mean(), np.log(sample.mean()))


def upper_triangle(square: Any) -> np.ndarray:
    """Return the condensed form of a peer's square matrix."""
    return np.concatenate([row[i + 1 :] for i, row in enumerate(np.asarray(square))])


def as_tensors(data: tuple[np.ndarray, ...]) -> list[Any]:
    """Wrap the tables for PyTorch."""
    import torch

    return [torch.from_numpy(table) for table in data]


def by_faiss(metric: str, faiss: Any, data: tuple[np.ndarray, ...]) -> np.ndarray:
    """Return faiss's distances; it gives Euclidean ones squared."""
    kinds = {"cityblock": faiss.METRIC_L1, "chebyshev": faiss.METRIC_Linf}
    distances = faiss.pairwise_distances(data[0], data[-1], kinds.get(metric, faiss.METRIC_L2))
    return distances if metric in kinds else np.sqrt(distances, out=distances)


def same_call(name: str, module: str, function: str, metric: str, **keywords: Any) -> Entrant:
    """Return the entrant for a module with SciPy's interface."""
    if keywords:
        return Entrant(name, module, lambda m, d: getattr(m, function)(*d, metric, **keywords))
    return Entrant(name, module, lambda m, d: getattr(m, function)(*d, metric))


def peers(function: str, metric: str, dtype: str) -> Iterator[Entrant]:
    """Yield every library that computes the metric; some can only give pdist as a square."""
    threads = int(os.environ["OMP_NUM_THREADS"])
    shape = {"answer": upper_triangle} if function == "pdist" else {}
    n_jobs = None if metric in ("euclidean", "cosine") else threads  # BLAS has its own threads
    yield same_call("scipy", SCIPY, function, metric)
    yield Entrant(
        "scikit-learn",
        "sklearn.metrics",
        lambda m, data: m.pairwise_distances(*data, metric=metric, n_jobs=n_jobs),
        **shape,
    )
    if metric in ("euclidean", "cosine"):
        yield Entrant(
            "simsimd",
            "simsimd",
            lambda m, data: m.cdist(data[0], data[-1], metric, threads=threads, out_dtype=dtype),
            **shape,
        )
    if metric in MINKOWSKI_POWERS:
        p = MINKOWSKI_POWERS[metric]
        yield Entrant("torch", "torch", lambda m, d: getattr(m, function)(*d, p=p), as_tensors)
        if dtype == "float32":
            yield Entrant("faiss", "faiss", partial(by_faiss, metric), **shape)


def target(metric: str, d: int, dtype: str) -> float:
    """Return the ratio aimed at for n = 5000."""
    if d <= 32:
        return 5 if dtype == "float64" else 4
    return 4 if metric in ("cityblock", "chebyshev") else 2


def other_metric(label: str, keywords: dict[str, float]) -> Job:
    """Return the job for a metric that only SciPy offers."""
    metric = label.partition("-")[0]

    def data(draw: Draw) -> tuple[np.ndarray]:
        (X,) = tables(1, 2000, 32, "float64", draw)
        return (X > 0 if metric in ("hamming", "jaccard") else X,)

    ours = same_call("veche", "veche.distance", "pdist", metric, **keywords)
    scipy = same_call("scipy", SCIPY, "pdist", metric, **keywords)
    return Job(f"pdist {label} 2000x32 float64", 5, data, ours, [scipy], digest, close(1e-9))


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    agree = close(0, atol=2e-3)  # what the peers that expand the square lose in float32
    for function, metric in product(("cdist", "pdist"), (*MINKOWSKI_POWERS, "cosine")):
        ours = same_call("veche", "veche.distance", function, metric)
        count = 2 if function == "cdist" else 1
        for dtype, d in product(("float64", "float32"), (4, 32, 256)):
            name = f"{function} {metric} 5000x{d} {dtype}"
            data = partial(tables, count, 5000, d, dtype)
            rivals = list(peers(function, metric, dtype))
            yield Job(name, target(metric, d, dtype), data, ours, rivals, digest, agree)
        tiny, scipy = partial(tables, count, 50, 4, "float64"), [next(peers(function, metric, ""))]
        yield Job(f"{function} {metric} 50x4 tiny", 2, tiny, ours, scipy, digest, close(1e-9))
    for label, keywords in OTHER_METRICS.items():
        yield other_metric(label, keywords)
