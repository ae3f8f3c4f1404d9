"""The consensus of many labelings."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, no_worse

K = 10
TARGETS = {"synthesis": 50, "kmeans": 10, "bipartite": 5, "coassociation": 2}


def labelings(n: int, n_members: int, draw: Draw) -> tuple[list[np.ndarray], np.ndarray]:
    """Return members that each redraw 30% of the true labels and rename them, and the truth."""
    n, rng = draw.size(n), draw.rng
    truth = rng.integers(K, size=n)
    members = [
        rng.permutation(K)[np.where(rng.random(n) < 0.3, rng.integers(K, size=n), truth)]
        for _ in range(draw.size(n_members))
    ]
    return members, truth


def as_list(data: Any) -> Any:
    """Return the members as vectors."""
    return data[0]


def as_table(data: Any) -> np.ndarray:
    """Return the members as the columns of an array."""
    return np.stack(data[0], axis=1)


def error(data: Any, labels: Any) -> float:
    """Return 1 minus the adjusted Rand index with the truth."""
    from sklearn.metrics import adjusted_rand_score

    return round(1 - adjusted_rand_score(data[1], labels), 4)


def by_veche(method: str, module: Any, members: Any) -> Any:
    """Return the labels of a consensus."""
    return module.consensus(members, K, method=method).labels


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    peer = Entrant(
        "ccHBGF", "ccHBGF", lambda m, X: m.find_consensus(X, K, random_state=0), as_table
    )
    for method, target in TARGETS.items():
        for name, target_here, n, n_members, form, peers in [
            ("100000x50 list", target, 100_000, 50, as_list, [peer]),
            ("100000x50 array", target, 100_000, 50, as_table, [peer]),
            ("1000000x100 for memory", 0, 1_000_000, 100, as_list, []),
        ]:
            ours = Entrant("veche", "veche.committee", partial(by_veche, method), form)
            data = partial(labelings, n, n_members)
            yield Job(
                f"consensus {method} {name}", target_here, data, ours, peers, error, no_worse(0)
            )
