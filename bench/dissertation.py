"""The experiments of the dissertation on committee synthesis: ``python -m bench.dissertation``.

Each figure is the percentage of rows in the right class, after the best matching of clusters to
classes: the mean over the samples, and its standard deviation.
"""

import argparse
import os
import warnings
from collections.abc import Callable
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
FEATURES = (5, 10, 20, 50, 100)


def scores(members: list[Any], numbers: np.ndarray, classes: Any, seed: int) -> list[float]:
    """Return the accuracy of each of METHODS. EM gets `numbers`, and the others the members."""
    k, options = len(set(classes)), {"random_state": seed, "n_threads": 1}
    results = [
        gaussian_mixture(numbers, k, "diag", **options),
        consensus(members, k, method="kmeans", **options),
        consensus(members, k, method="synthesis", **options),
    ]
    return [100 * matched_accuracy(classes, result.labels) for result in results]


def real_sample(frame: pd.DataFrame, n: int, seed: int) -> list[list[float]]:
    """Score n random rows. EM needs numbers, so it gets the categories coded as integers."""
    rows = frame.sample(n, random_state=seed)
    table, classes = rows.iloc[:, :-1], rows.iloc[:, -1]
    numbers = table.copy()
    for name, column in table.select_dtypes(exclude="number").items():
        numbers[name] = column.astype("category").cat.codes.where(column.notna())
    members = feature_members(table, classes.nunique(), random_state=seed, n_threads=1)
    return [scores(members, numbers.to_numpy(float), classes, seed)]


def bayes_accuracy(X: np.ndarray, groups: np.ndarray, means: Any, widths: Any) -> float:
    """Return the share of rows that the true parameters put in their own group."""
    losses = (((X[:, None] - means) / widths) ** 2 + 2 * np.log(widths)).sum(axis=2)
    return float(np.mean(losses.argmin(axis=1) == groups))


def synthetic_sample(k: int, seed: int) -> list[list[float]]:
    """Score Gaussian groups on more and more features, the fewest of which just tell them apart."""
    rng = np.random.default_rng([k, seed])
    groups, shape = np.repeat(np.arange(k), ROWS_PER_CLUSTER), (k, FEATURES[-1])
    means, widths = rng.uniform(-1, 1, shape), rng.uniform(0.5, 1.5, shape)
    noise = widths[groups] * rng.standard_normal((len(groups), FEATURES[-1]))
    few = np.s_[:, : FEATURES[0]]
    while bayes_accuracy((means[groups] + noise)[few], groups, means[few], widths[few]) < 0.99:
        means *= 1.05
    X = means[groups] + noise
    members = feature_members(X, k, random_state=seed, n_threads=1)
    return [scores(members[:d], X[:, :d], groups, seed) for d in FEATURES]


def report(names: list[str], experiment: Callable[[int], Any], samples: int) -> None:
    """Run an experiment on every seed, and print a row of Markdown for each of its results."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = np.stack(list(pool.map(experiment, range(samples))), axis=-1)
    for name, row in zip(names, results, strict=True):
        cells = (f"{accuracies.mean():.1f} ± {accuracies.std():.1f}" for accuracies in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(prog="python -m bench.dissertation", description=__doc__)
    parser.add_argument("--samples", type=int, default=30, help="per row (default: 30)")
    options = parser.parse_args()
    warnings.simplefilter("ignore", VecheWarning)  # EM collapses on coded categories
    folder = os.environ.get("VECHE_DATA")
    if not folder:
        print("Skipping the real tables: VECHE_DATA is not set.\n")
    print(f"| Data | {' | '.join(METHODS)} |\n|{'---|' * (1 + len(METHODS))}")
    for name, file, n in TABLES if folder else ():
        frame = pd.read_csv(Path(f"{folder}/tables/{file}"), na_values="?")
        report([f"{name}, {n} rows"], partial(real_sample, frame, n), options.samples)
    for k in (5, 10, 15):
        names = [f"{k} Gaussians, {d} features" for d in FEATURES]
        report(names, partial(synthetic_sample, k), options.samples)


if __name__ == "__main__":
    main()
