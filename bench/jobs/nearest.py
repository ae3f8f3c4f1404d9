"""Nearest neighbors, and the hierarchies that need no distance matrix."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close
from bench.jobs.linkage import chain, grid

K = 10
SHAPES = ("groups", "uniform")
SPANNING_SIZES = [(10_000, 2), (10_000, 10), (10_000, 64), (50_000, 2), (50_000, 5)]
SPANNING_SIZES += [(200_000, 2), (200_000, 5)]


def table(shape: str, n: int, d: int, dtype: str, draw: Draw) -> np.ndarray:
    """Return ten groups, or rows with no structure."""
    size = draw.size(n), draw.size(d)
    return (draw.blobs(*size) if shape == "groups" else draw.rng.random(size)).astype(dtype)


def copies(draw: Draw) -> np.ndarray:
    """Return many rows with few distinct values."""
    return draw.blobs(draw.size(10_000), 2).round()


def nearest_job(shape: str, n: int, d: int, dtype: str) -> Job:
    """Return a job that indexes half of the rows and queries with the others."""

    def by_scipy(spatial: Any, X: np.ndarray) -> Any:
        return spatial.KDTree(X[: len(X) // 2]).query(X[len(X) // 2 :], K, workers=-1)

    def by_scikit_learn(neighbors: Any, X: np.ndarray) -> Any:
        index = neighbors.NearestNeighbors(n_neighbors=K, n_jobs=-1).fit(X[: len(X) // 2])
        return index.kneighbors(X[len(X) // 2 :])

    def ours(distance: Any, X: np.ndarray) -> Any:
        return distance.nearest(X[: len(X) // 2], K, X[len(X) // 2 :])

    return Job(
        f"nearest {shape} {n}x{d} {dtype}",
        2,
        partial(table, shape, 2 * n, d, dtype),
        Entrant("veche", "veche.distance", ours),
        [
            Entrant("scipy", "scipy.spatial", by_scipy),
            Entrant("scikit-learn", "sklearn.neighbors", by_scikit_learn),
        ],
        digest=lambda _, found: found[0][::97].astype(float),
        agree=close(1e-9 if dtype == "float64" else 1e-5),
    )


def linkage_job(method: str, name: str, target: float, data: Any, tolerance: float = 1e-9) -> Job:
    """Return a job that compares the sums of the heights."""

    def entrant(name: str, module: str, function: str) -> Entrant:
        return Entrant(
            name,
            module,
            lambda module, X: getattr(module, function)(X, method),
            answer=lambda Z: Z[:, 2],
        )

    peers = [entrant("fastcluster vector", "fastcluster", "linkage_vector")]
    if method == "single" and data is not chain:
        # It stops at the sorted edges, makes no linkage matrix, and refuses a single column.
        peers = [Entrant("quitefastmst", "quitefastmst", lambda mst, X: mst.mst_euclid(X)[0])]
    elif "x64" in name:
        peers.append(entrant("fastcluster", "fastcluster", "linkage"))
    return Job(
        f"linear {method} {name}",
        target,
        data,
        entrant("veche", "veche.hierarchy", "linkage"),
        peers,
        digest=lambda _, heights: heights.sum(dtype=float),
        agree=close(tolerance),
    )


def table_job(method: str, target: float, shape: str, n: int, d: int, dtype: str) -> Job:
    """Return a linkage job on a random table."""
    name, data = f"{shape} {n}x{d} {dtype}", partial(table, shape, n, d, dtype)
    return linkage_job(method, name, target, data, 1e-9 if dtype == "float64" else 1e-5)


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    for shape, dtype in product(SHAPES, ("float64", "float32")):
        yield nearest_job(shape, 100_000, 3, dtype)
        yield nearest_job(shape, 10_000, 64, dtype)
        yield from (table_job("single", 2, shape, n, d, dtype) for n, d in SPANNING_SIZES)
        for method, d in product(("ward", "centroid"), (2, 10, 64)):
            yield table_job(method, 4, shape, 10_000, d, dtype)
        yield from (table_job("ward", 20, shape, 50_000, d, dtype) for d in (2, 5))
    for method, data in product(("single", "ward", "centroid", "median"), (chain, grid, copies)):
        # Each tie rule gives another tree.
        yield linkage_job(method, data.__name__, 1, data, 1e-9 if data is chain else 0.1)
