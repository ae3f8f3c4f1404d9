"""Linear least squares, against LAPACK's three drivers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, close

System = tuple[np.ndarray, np.ndarray]


def system(shape: tuple[int, ...], rank: int | None, decades: int, draw: Draw) -> System:
    """Return A and b, with noise. Leading sizes make a batch, and `decades` uneven columns."""
    *batch, n, p = shape
    rows = (*batch, draw.size(n))
    A = draw.rng.standard_normal((*rows, rank or p))
    if rank:
        A = A @ draw.rng.standard_normal((rank, p))
    if decades:
        A *= 10 ** draw.rng.uniform(-decades, 0, p)
    return A, A @ draw.rng.standard_normal(p) + draw.rng.standard_normal(rows)


def gels(linalg: Any, A: np.ndarray, b: np.ndarray) -> Any:
    """Solve a system of full rank by plain QR, with room for LAPACK's blocked code."""
    n, p = A.shape
    padded = b if n >= p else np.pad(b, (0, p - n))
    return linalg.lapack.dgels(A, padded, lwork=64 * min(n, p) if p > 32 else 2 * p)[1][:p]


def driver(name: str, linalg: Any, A: np.ndarray, b: np.ndarray) -> Any:
    """Solve by one of the drivers that find the rank."""
    return linalg.lstsq(A, b, cond=1e-11, check_finite=False, lapack_driver=name)[0]


def ours(identify: Any, A: np.ndarray, b: np.ndarray) -> Any:
    """Solve one problem or a batch."""
    return identify.lstsq(A, b).coef


def entrant(name: str, module: str, solve: Callable[..., Any], each: bool = False) -> Entrant:
    """Return an entrant that makes one call, or one for `each` problem of a batch."""
    if each:
        return Entrant(
            name,
            module,
            lambda m, problems: [solve(m, A, b) for A, b in problems],
            prepare=lambda data: list(zip(*data, strict=True)),
        )
    return Entrant(name, module, lambda m, data: solve(m, *data))


def job(
    name: str,
    target: float,
    shape: tuple[int, ...],
    rank: int | None = None,
    each: bool = False,
    decades: int = 0,
) -> Job:
    """Return a job against every driver that can do it."""
    solvers = {name: partial(driver, name) for name in ("gelsy", "gelsd")}
    if rank is None:
        solvers["gels"] = partial(gels)
    return Job(
        f"lstsq {name}",
        target,
        partial(system, shape, rank, decades),
        entrant("veche", "veche.identify", ours, each),
        [entrant(name, "scipy.linalg", solve, len(shape) > 2) for name, solve in solvers.items()],
        lambda _, coef: np.asarray(coef),
        close(1e-7, 1e-9),
    )


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    yield job("1000000 x 6", 8, (1_000_000, 6))
    yield job("100000 x 66", 4, (100_000, 66))
    yield job("1000 of 200 x 6, batch", 5, (1000, 200, 6))
    yield job("1000 of 200 x 6, call by call", 2, (1000, 200, 6), each=True)
    for n, p in (20_000, 200), (2000, 500), (500, 2000), (1000, 1000):
        yield job(f"{n} x {p}", 1, (n, p))
    for n, p in (2000, 500), (500, 2000):
        yield job(f"{n} x {p}, rank 250", 1, (n, p), rank=250)
    for n, p, rank in (2000, 2000, 1900), (1000, 4000, 900):
        yield job(f"{n} x {p}, rank {rank}, badly scaled", 1, (n, p), rank, decades=5)
