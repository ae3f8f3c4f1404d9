"""The experiments of the dissertation on committee synthesis: ``python -m bench.dissertation``.

Each figure is the percentage of rows in the right class, after the best matching of clusters to
classes: the mean over the samples, and its standard deviation.
"""

import argparse
import os
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veche import VecheWarning
from veche.cluster import gaussian_mixture
from veche.committee import consensus, feature_members
from veche.validity import matched_accuracy

METHODS = ("EM", "Collective k-means", "Committee")
TABLES = [  # the source used subsets that it does not list, so random ones stand in
    ("Credit approval", "credit_approval.csv", 690),
    ("Credit approval", "credit_approval.csv", 342),
    ("Breast cancer", "breast_cancer_wisconsin.csv", 699),
    ("Breast cancer", "breast_cancer_wisconsin.csv", 344),
    ("Wine", "wine.csv", 178),
]
ROWS_PER_CLUSTER = 40
BAYES_ACCURACY = 0.99


def scores(table: Any, numbers: np.ndarray, classes: Any, method: str, seed: int) -> list[float]:
    """Return the accuracy of each of METHODS. EM gets `numbers`, and the members `table`."""
    k, options = len(set(classes)), {"random_state": seed, "n_threads": 1}
    members = feature_members(table, k, method=method, **options)
    results = [
        gaussian_mixture(numbers, k, "diag", **options),
        consensus(members, k, method="kmeans", **options),
        consensus(members, k, method="synthesis", **options),
    ]
    return [100 * matched_accuracy(classes, result.labels) for result in results]


def real_sample(frame: pd.DataFrame, n: int, seed: int) -> list[float]:
    """Score n random rows. EM needs numbers, so it gets the categories coded as integers."""
    rows = frame.sample(n, random_state=seed)
    table, classes = rows.iloc[:, :-1], rows.iloc[:, -1]
    numbers = table.copy()
    for name, column in table.select_dtypes(exclude="number").items():
        numbers[name] = column.astype("category").cat.codes.where(column.notna())
    return scores(table, numbers.to_numpy(float), classes, "genetic", seed)


def synthetic_sample(k: int, d: int, seed: int) -> list[float]:
    """Score Gaussian groups whose centers are spread until the Bayes rule is right for 99%."""
    rng = np.random.default_rng([k, d, seed])
    groups = np.repeat(np.arange(k), ROWS_PER_CLUSTER)
    centers, widths = rng.uniform(-1, 1, (k, d)), rng.uniform(0.5, 1.5, (k, d))
    noise = widths[groups] * rng.standard_normal((len(groups), d))
    for spread in 0.1 * 1.05 ** np.arange(200):
        X, means, precisions = spread * centers[groups] + noise, spread * centers, widths**-2
        losses = X**2 @ precisions.T - 2 * X @ (means * precisions).T
        losses += (means**2 * precisions - np.log(precisions)).sum(axis=1)
        if np.mean(losses.argmin(axis=1) == groups) >= BAYES_ACCURACY:
            break
    return scores(X, X, groups, "em", seed)


def print_table(title: str, rows: Iterable[tuple[str, Callable[[int], Any]]], samples: int) -> None:
    """Run each row's experiment on every seed, and print the results in Markdown."""
    print(f"| {title} | {' | '.join(METHODS)} |\n|{'---|' * (1 + len(METHODS))}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, experiment in rows:
            results = np.array(list(pool.map(experiment, range(samples))))
            cells = (f"{column.mean():.1f} ± {column.std():.1f}" for column in results.T)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print()


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(prog="python -m bench.dissertation", description=__doc__)
    parser.add_argument("--samples", type=int, default=30, help="per row (default: 30)")
    samples = parser.parse_args().samples
    warnings.simplefilter("ignore", VecheWarning)  # EM collapses on coded categories
    if os.environ.get("VECHE_DATA"):
        folder = Path(os.environ["VECHE_DATA"], "tables")
        real = (
            (
                f"{name}, {n} rows",
                partial(real_sample, pd.read_csv(folder / file, na_values="?"), n),
            )
            for name, file, n in TABLES
        )
        print_table("Table", real, samples)
    else:
        print("Skipping the real tables: VECHE_DATA is not set.\n")
    synthetic = (
        (f"k = {k}, d = {d}", partial(synthetic_sample, k, d))
        for k in (5, 10, 15)
        for d in (5, 10, 20, 50, 100)
    )
    print_table("Mixture", synthetic, samples)


if __name__ == "__main__":
    main()
