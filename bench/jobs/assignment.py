"""Linear assignment."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close


def costs(kind: str, n_problems: int, n: int, draw: Draw) -> np.ndarray:
    """Return a batch of square problems, or one matrix if `n_problems` is 1."""
    n = draw.size(n)
    shape = (n_problems, n, n)
    if kind == "geometric":
        points = draw.rng.random((2, n_problems, n)) + 1j * draw.rng.random((2, n_problems, n))
        batch = np.abs(points[0, :, :, None] - points[1, :, None, :])
    elif kind == "tied":
        batch = draw.rng.integers(100 if n > 1000 else 10, size=shape).astype(float)
    else:
        batch = draw.rng.random(shape)
    return batch[0] if n_problems == 1 else batch


def totals(cost: np.ndarray, cols: Any) -> np.ndarray:
    """Return the cost of each problem's assignment."""
    return np.take_along_axis(cost, np.asarray(cols)[..., None], axis=-1).sum(axis=(-2, -1))


def columns(pairs: Any) -> Any:
    """Return the columns of a (rows, columns) pair."""
    return pairs[1]


def single_peers() -> Iterator[Entrant]:
    """Yield the solvers of one problem, SciPy's first."""
    yield Entrant(
        "scipy", "scipy.optimize", lambda m, c: m.linear_sum_assignment(c), answer=columns
    )
    for name in "lapcpp", "laprust":
        yield Entrant(name, name, lambda m, c: m.lapjv(c, return_cost=False), answer=columns)


def batch_peers() -> Iterator[Entrant]:
    """Yield the solvers of a batch."""
    yield Entrant(
        "scipy", "scipy.optimize", lambda m, batch: [m.linear_sum_assignment(c)[1] for c in batch]
    )
    for name in "lapcpp", "laprust":
        yield Entrant(name, name, lambda m, c: m.lapjv_batch(c, return_cost=False), answer=columns)


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    ours = Entrant(
        "veche", "veche.assignment", lambda m, c: m.linear_sum_assignment(c), answer=columns
    )
    singles, agree = list(single_peers()), close(1e-12)
    for kind, n in product(("uniform", "geometric", "tied"), (200, 2000)):
        yield Job(
            f"assignment {kind} {n}", 2, partial(costs, kind, 1, n), ours, singles, totals, agree
        )
    for kind in "uniform", "geometric", "tied":
        data = partial(costs, kind, 10000, 10)
        yield Job(
            f"assignment {kind} 10000 of 10", 2, data, ours, list(batch_peers()), totals, agree
        )
    for n in 3, 10:
        data = partial(costs, "uniform", 1, n)
        yield Job(f"assignment uniform {n} tiny", 1, data, ours, singles[:1], totals, agree)
