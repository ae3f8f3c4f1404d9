"""Time each classical method at two sizes ten times apart, and print how its cost grows.

These methods have no peer to race. An exponent of 1 is linear growth in the rows, and 2 quadratic.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from math import log10
from time import perf_counter

import numpy as np

from bench.job import Draw
from bench.measure import duration
from veche import cluster, show_config

ROW = "{:<24} {:>7} {:>15} {:>9} {:>9} {:>9}"
N_CLUSTERS = 10
LARGE = 100_000
REPEAT_SECONDS = 0.1

Method = Callable[[np.ndarray], cluster.Partition]


def methods(n: int, d: int) -> list[tuple[str, Method, int, int]]:
    """Return the name, the call, the larger number of rows and the columns of each case."""

    def given_k(method: Callable[..., cluster.Partition], **options: object) -> Method:
        return partial(method, n_clusters=N_CLUSTERS, **options)

    return [
        ("forel by count", given_k(cluster.forel), n, d),
        ("forel by radius", partial(cluster.forel, radius=2 * d**0.5), n, d),
        ("krab", given_k(cluster.krab), n, d),
        ("ball_cover", given_k(cluster.ball_cover), n, d),
        *(
            (f"dynamic {kernel}", given_k(cluster.dynamic, kernel=kernel), n, d)
            for kernel in ("mean", "medoid", "typical", "gaussian")
        ),
        ("k_etalons", given_k(cluster.k_etalons), n, d),
        ("sequential", given_k(cluster.sequential), n, d),
        ("mutual_absorption", given_k(cluster.mutual_absorption), n, d),
        ("exact runs", given_k(cluster.exact), n, 1),
        ("exact squares", given_k(cluster.exact), min(n, 2000), 10),
        ("exact diameter", given_k(cluster.exact, objective="diameter"), min(n, 2000), 10),
    ]


def best_time(method: Method, X: np.ndarray) -> float:
    """Return the least time of as many calls as are quick."""
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        started = perf_counter()
        method(X)
        times.append(perf_counter() - started)
    return min(times)


def main() -> None:
    """Print one row per method."""
    parser = argparse.ArgumentParser(prog="python -m bench.growth", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a pattern that picks the methods")
    parser.add_argument("--rows", type=int, default=LARGE, help="the larger size")
    parser.add_argument("--columns", type=int, default=10)
    parser.add_argument("--spread", type=float, default=10, help="of the groups; 0 makes one")
    options = parser.parse_args()
    show_config()
    print("\n" + ROW.format("method", "columns", "rows", "smaller", "larger", "exponent"))
    for name, method, n, d in methods(options.rows, options.columns):
        if re.search(options.filter, name):
            X = Draw(np.random.default_rng(0), False).blobs(n, d, N_CLUSTERS, options.spread)
            small, large = best_time(method, X[: n // 10]), best_time(method, X)
            cells = f"{n // 10}, {n}", duration(small), duration(large)
            print(ROW.format(name, d, *cells, f"{log10(large / small):.1f}"), flush=True)


if __name__ == "__main__":
    main()
