"""Linear assignment."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close

LAPJV = ("lapcpp", "laprust")


def costs(kind: str, n_problems: int, n: int, draw: Draw) -> np.ndarray:
    """Return a batch of square problems."""
    n = draw.size(n)
    if kind == "geometric":
        points = draw.rng.random((2, n_problems, n)) + 1j * draw.rng.random((2, n_problems, n))
        return np.abs(points[0, :, :, None] - points[1, :, None, :])
    if kind == "uniform":
        return draw.rng.random((n_problems, n, n))
    ties = draw.rng.integers(100 if n > 1000 else 10, size=(n_problems, n, n))
    return ties.astype(float) if kind == "tied" else ties


def totals(cost: np.ndarray, cols: Any) -> np.ndarray:
    """Return the cost of each problem's assignment."""
    return np.take_along_axis(cost, np.asarray(cols)[..., None], axis=-1).sum(axis=(-2, -1))


def solve_each(solve: Callable[[Any, np.ndarray], Any], module: Any, batch: np.ndarray) -> Any:
    """Return the columns of each problem, by one call apiece."""
    return [solve(module, cost)[1] for cost in batch]


def jobs() -> Iterator[Job]:
    """Yield the jobs. Calls go over different matrices, since a CPU learns the branches of one."""
    as_scipy = partial(solve_each, lambda m, cost: m.linear_sum_assignment(cost))
    as_lapjv = partial(solve_each, lambda m, cost: m.lapjv(cost, return_cost=False))
    ours = Entrant("veche", "veche.assignment", as_scipy)
    scipy = Entrant("scipy", "scipy.optimize", as_scipy)
    singles = [scipy, *(Entrant(name, name, as_lapjv) for name in LAPJV)]
    our_batch = Entrant("veche", "veche.assignment", lambda m, c: m.linear_sum_assignment(c)[1])
    batches = [
        scipy,
        *(Entrant(n, n, lambda m, c: m.lapjv_batch(c, return_cost=False)[1]) for n in LAPJV),
    ]
    job = partial(Job, digest=totals, agree=close(1e-12))
    for kind in "uniform", "geometric", "tied", "tied int64":
        yield job(
            f"assignment {kind} 200, 20 calls", 2, partial(costs, kind, 20, 200), ours, singles
        )
        yield job(f"assignment {kind} 2000", 2, partial(costs, kind, 1, 2000), ours, singles)
        data = partial(costs, kind, 10000, 10)
        yield job(f"assignment {kind} 10, batch of 10000", 2, data, our_batch, batches)
    for n in 3, 10:
        data = partial(costs, "uniform", 1000, n)
        yield job(f"assignment uniform {n}, 1000 calls", 1, data, ours, [scipy])
