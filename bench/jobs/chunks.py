"""k-means over a Dask array, on two worker processes of one thread each.

``python -m bench.jobs.chunks`` prints each worker's memory during our fit, beside its chunks'.
"""

from collections.abc import Iterator
from multiprocessing.util import Finalize
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close

N_CHUNKS, N_CLUSTERS, N_STEPS = 20, 10, 20

Recipe = tuple[int, np.ndarray]  # the rows of a chunk, and the centers of the groups


def recipe(draw: Draw) -> Recipe:
    """Describe groups that overlap, so that no step is the last."""
    return draw.size(20_000_000) // N_CHUNKS, draw.rng.uniform(-2, 2, (N_CLUSTERS, draw.size(8)))


def chunk(n: int, centers: np.ndarray, seed: int) -> np.ndarray:
    """Return n rows around the centers."""
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((n, centers.shape[1]))
    rows += centers[rng.integers(len(centers), size=n)]
    return rows


def load(data: Recipe) -> tuple[Any, Any, dict[str, Any]]:
    """Start a cluster on the loopback address. Return it, its array and the fit's arguments."""
    import dask
    import dask.array as da

    from distributed import Client, wait

    client = Client(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    # An entrant's process skips atexit. The priority puts this before the closing of queues.
    Finalize(None, client.close, exitpriority=100)
    n, centers = data
    parts = (dask.delayed(chunk)(n, centers, seed) for seed in range(N_CHUNKS))
    X = da.vstack([da.from_delayed(part, (n, centers.shape[1]), float) for part in parts]).persist()
    wait(X)
    start = X[:N_CLUSTERS].compute()
    return client, X, {"n_clusters": N_CLUSTERS, "init": start, "max_iter": N_STEPS, "tol": 0}


def ours(distributed: Any, loaded: Any) -> np.ndarray:
    """Fit, and label every row."""
    fit = distributed.kmeans(loaded[1], **loaded[2])
    fit.labels.max().compute()
    return fit.centers


def theirs(cluster: Any, loaded: Any) -> np.ndarray:
    """Do the same with dask-ml."""
    fit = cluster.KMeans(**loaded[2]).fit(loaded[1])
    fit.labels_.max().compute()
    return fit.cluster_centers_


def jobs() -> Iterator[Job]:
    """Yield the job."""
    yield Job(
        f"dask kmeans 2e7x8 k={N_CLUSTERS}, {N_STEPS} steps",
        3,
        recipe,
        Entrant("veche", "veche.distributed", ours, load),
        [Entrant("dask-ml", "dask_ml.cluster", theirs, load)],
        lambda _, centers: centers,
        close(0, 1e-8),
    )


def show_memory() -> None:
    """Print what each worker holds, and how far a fit raises its resident memory (Linux only)."""
    from bench.measure import start_watching_memory, status_bytes
    from veche import distributed

    client, X, _ = loaded = load(recipe(Draw(np.random.default_rng(0), fresh=False)))
    with client:
        client.run(__import__, "veche.distributed")
        held = client.run(lambda dask_worker: dask_worker.state.nbytes)
        before = client.run(start_watching_memory)
        ours(distributed, loaded)
        distributed.kmeans(X, N_CLUSTERS, max_iter=2, tol=0)  # whose start is drawn from the chunks
        for worker, peak in client.run(status_bytes, "VmHWM").items():
            print(
                f"chunks {held[worker] / 1e6:.0f} MB, resident {before[worker] / 1e6:.0f} MB, "
                f"peak during the fits {peak / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    show_memory()
