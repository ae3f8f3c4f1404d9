"""Hierarchies that need a distance matrix, and Genie."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close, no_worse

N = 10_000
FROM_MATRIX = {"single": 2, "complete": 3, "average": 3, "ward": 3, "centroid": 2, "median": 2}
GENIE_SIZES = [(10_000, 2), (10_000, 10), (10_000, 64), (50_000, 5), (200_000, 2)]


def rows(n: int, d: int, dtype: str, draw: Draw, k: int = 10) -> np.ndarray:
    """Return k groups of rows."""
    return draw.blobs(draw.size(n), draw.size(d), k).astype(dtype)


def chain(draw: Draw) -> np.ndarray:
    """Return points whose gaps grow, so that few at a time are each other's nearest."""
    return np.arange(draw.size(N))[:, None] ** 2.01


def grid(draw: Draw) -> np.ndarray:
    """Return a square lattice, where nearly every choice is a tie."""
    return np.indices((draw.size(100),) * 2).reshape(2, -1).T.astype(float)


def condensed(points: Callable[[Draw], np.ndarray], draw: Draw) -> np.ndarray:
    """Return the distances between some points."""
    from scipy.spatial.distance import pdist

    return pdist(points(draw))


def linkage_job(name: str, target: float, data: Any, method: str, tolerance: float = 1e-9) -> Job:
    """Return a job that compares the sums of the heights."""

    def run(module: Any, y: np.ndarray) -> Any:
        return module.linkage(y, method)

    return Job(
        f"linkage {method} {name}",
        target,
        data,
        Entrant("veche", "veche.hierarchy", run),
        [
            Entrant("fastcluster", "fastcluster", run),
            Entrant("scipy", "scipy.cluster.hierarchy", run),
        ],
        digest=lambda _, Z: Z[:, 2].sum(),
        agree=close(tolerance),
    )


def ordering_job() -> Job:
    """Return the job of ordering leaves, where our path may only be shorter."""

    def run(module: Any, X: np.ndarray) -> Any:
        return module.linkage(X, "average", optimal_ordering=True)

    def path_length(X: np.ndarray, Z: np.ndarray) -> Any:
        from scipy.cluster.hierarchy import leaves_list

        return np.linalg.norm(np.diff(X[leaves_list(Z)], axis=0), axis=1).sum()

    return Job(
        "optimal ordering 2000x10",
        1,
        partial(rows, 2000, 10, "float64"),
        Entrant("veche", "veche.hierarchy", run),
        [Entrant("scipy", "scipy.cluster.hierarchy", run)],
        digest=path_length,
        agree=no_worse(1e-12),
    )


def genie_job(n: int, d: int) -> Job:
    """Return a job that compares the sizes of ten clusters."""
    return Job(
        f"genie {n}x{d}",
        2,
        partial(rows, n, d, "float64"),
        Entrant("veche", "veche.cluster", lambda module, X: module.genie(X, 10).labels),
        [Entrant("genieclust", "genieclust", lambda module, X: module.Genie(10).fit_predict(X))],
        digest=lambda _, labels: np.sort(np.bincount(labels)),
        agree=np.array_equal,
    )


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    for method, d, dtype in product(("complete", "average"), (2, 10, 64), ("float64", "float32")):
        yield linkage_job(f"rows {N}x{d} {dtype}", 4, partial(rows, N, d, dtype), method)
    for (method, target), d in product(FROM_MATRIX.items(), (2, 10, 64)):
        data = partial(condensed, partial(rows, N, d, "float64"))
        yield linkage_job(f"matrix {N}x{d}", target, data, method)
    for method in ("average", "centroid"):
        target = FROM_MATRIX[method]
        one_cloud = partial(condensed, partial(rows, N, 64, "float64", k=1))
        yield linkage_job("matrix unclustered", target, one_cloud, method)
        yield linkage_job("matrix chain", 1, partial(condensed, chain), method)
        # Each tie rule gives another tree.
        yield linkage_job("matrix grid", 1, partial(condensed, grid), method, tolerance=0.1)
    for method, n in product(("single", "average", "ward", "centroid"), (50, 200, 1000)):
        points = partial(rows, n, 8, "float64")
        yield linkage_job(f"small rows {n}x8", 1, points, method)
        yield linkage_job(f"small matrix {n}x8", 1, partial(condensed, points), method)
    yield ordering_job()
    yield from (genie_job(n, d) for n, d in GENIE_SIZES)
