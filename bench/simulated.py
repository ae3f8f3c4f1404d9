"""Simulated tables, with the troubles that real ones have, and with no clusters at all."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

TROUBLES = ("skew", "noise columns", "unequal sizes", "common factor", "mixed", "noise categories")


def labeled_tables(repeats: int = 5) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """Yield a name, 600 rows of 2 to 5 overlapping groups, and those groups."""
    for number, (trouble, repeat) in enumerate(product(TROUBLES, range(repeats))):
        rng, n = np.random.default_rng([1, number]), 600
        k, d = rng.integers(2, 6), rng.integers(4, 9)
        shares = rng.dirichlet(np.full(k, 2 if trouble == "unequal sizes" else 20))
        groups = rng.choice(k, n, p=shares)
        spreads = rng.uniform(0.6, 1.3, (k, d))[groups]
        X = 1.4 * rng.normal(size=(k, d))[groups] + spreads * rng.normal(size=(n, d))
        if trouble == "skew":
            X = np.exp(0.7 * X)
        elif trouble == "noise columns":
            X = np.hstack([X, rng.normal(size=(n, 8)), rng.random((n, 4))])
        elif trouble == "common factor":
            X += 3 * rng.normal(size=(n, 1))
        frame = pd.DataFrame(X[:, :3] if trouble == "mixed" else X).add_prefix("x")
        for j in range(4 if trouble in ("mixed", "noise categories") else 0):
            follows = rng.random(n) < (0.6 if trouble == "mixed" else 0)
            levels = np.where(follows, rng.integers(4, size=k)[groups], rng.integers(4, size=n))
            frame[f"c{j}"] = np.array(list("abcd"))[levels]
        yield f"{trouble} {repeat + 1}", frame, pd.Series(groups)


def structureless_tables() -> Iterator[tuple[str, np.ndarray]]:
    """Yield a kind of cloud and a sample of it, at twenty sizes."""
    for n, d in product((100, 300, 1000, 3000), (2, 3, 5, 10, 20)):
        rng = np.random.default_rng([2, n, d])
        yield "Gaussian", rng.normal(size=(n, d))
        yield "stretched Gaussian", rng.normal(size=(n, d)) @ rng.normal(size=(d, d))
        yield "uniform", rng.random((n, d))
        yield "exponential", rng.exponential(size=(n, d))
        yield "correlated log-normal", np.exp(rng.normal(size=(n, d)) + rng.normal(size=(n, 1)))
        yield "t(3) columns", rng.standard_t(3, (n, d))
        yield "multivariate t(3)", rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(3, (n, 1)) / 3)
        yield "stretched exponential", rng.exponential(size=(n, d)) @ rng.normal(size=(d, d))
