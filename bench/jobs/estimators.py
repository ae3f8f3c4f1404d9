"""The estimators: beside their own functions on large input, and beside scikit-learn's on Iris."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import product
from operator import eq
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job

WITHIN_A_TENTH = 1 / 1.1
K = 8

# The estimator, its function in veche.cluster, and the rows and columns of a large input.
CLUSTERERS = [
    ("KMeans", "kmeans", 1_000_000, 8),
    ("KMedoids", "kmedoids", 4000, 8),
    ("FuzzyCMeans", "fuzzy_cmeans", 200_000, 8),
    ("UnascertainedMeans", "unascertained_means", 200_000, 8),
    ("GaussianMixture", "gaussian_mixture", 200_000, 8),
    ("AgglomerativeClustering", "agglomerative", 20_000, 4),
    ("Genie", "genie", 50_000, 4),
    ("SpectralClustering", "spectral", 20_000, 4),
    ("DensityPeaks", "density_peaks", 20_000, 4),
    ("Krab", "krab", 20_000, 4),
    ("MutualAbsorption", "mutual_absorption", 20_000, 4),
    ("Forel", "forel", 20_000, 8),
    ("BallCover", "ball_cover", 100_000, 8),
    ("DynamicClustering", "dynamic", 20_000, 8),
    ("KEtalons", "k_etalons", 1_000_000, 8),
    ("SequentialClustering", "sequential", 50_000, 8),
    ("ExactClustering", "exact", 100_000, 1),
]

# The same for veche.recognize.
CLASSIFIERS = [
    ("EtalonClassifier", "etalons", 1_000_000, 16),
    ("SplittingEtalonClassifier", "splitting_etalons", 100_000, 8),
    ("RuleClassifier", "rules", 20_000, 8),
    ("EnsembleClassifier", "ensemble", 1000, 8),
]

# Our estimator, scikit-learn's with its module, the parameters of both, and the methods to time.
NAMESAKES: list[tuple[str, str, dict[str, Any], list[str]]] = [
    (
        "KMeans",
        "cluster.KMeans",
        {"n_clusters": 3, "random_state": 0},
        ["predict", "transform", "score"],
    ),
    (
        "GaussianMixture",
        "mixture.GaussianMixture",
        {"n_components": 3, "random_state": 0},
        ["predict", "predict_proba", "score"],
    ),
    ("AgglomerativeClustering", "cluster.AgglomerativeClustering", {"n_clusters": 3}, []),
    ("SpectralClustering", "cluster.SpectralClustering", {"n_clusters": 3, "random_state": 0}, []),
    ("EtalonClassifier", "neighbors.NearestCentroid", {}, ["predict"]),
]


def blobs(n: int, d: int, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """Return rows in groups, and a target that serves as classes or as numbers."""
    X = draw.blobs(draw.size(n), d, K)
    return X, (X[:, 0] > 0) + (X[:, -1] > 0).astype(int)


def warmed(entrant: Entrant) -> Entrant:
    """Have the entrant fit a few rows first, so that what it imports on first use is not timed."""

    def prepare(data: tuple[np.ndarray, np.ndarray]) -> Any:
        entrant.run(import_module(entrant.module), [part[:60] for part in data])
        return data

    return replace(entrant, prepare=prepare)


def overhead_job(name: str, count: list[int], shape: tuple[int, int], function: Entrant) -> Job:
    """Return a job that compares an estimator's fit with its function, which must predict alike."""
    ours = Entrant("veche", "veche.estimators", lambda m, data: getattr(m, name)(*count).fit(*data))
    return Job(
        f"estimator {name} {shape[0]}x{shape[1]}",
        WITHIN_A_TENTH,
        partial(blobs, *shape),
        warmed(ours),
        [warmed(function)],
        lambda data, fitted: fitted.predict(data[0][:200]).tolist(),
        eq,
    )


def function(module: str, name: str, arguments: Callable[..., Any]) -> Entrant:
    """Return the entrant that calls a function with ``arguments(X, y)``."""
    return Entrant("its function", module, lambda m, data: getattr(m, name)(*arguments(*data)))


def iris(as_frame: bool, _: Draw) -> tuple[Any, Any]:
    """Return Fisher's Iris, with the species."""
    from sklearn.datasets import load_iris

    return load_iris(return_X_y=True, as_frame=as_frame)


def agreement(data: tuple[Any, Any], fitted: Any) -> float:
    """Return the adjusted Rand index of a fit with the species."""
    from sklearn.metrics import adjusted_rand_score

    X, y = data
    return adjusted_rand_score(
        y, fitted.labels_ if hasattr(fitted, "labels_") else fitted.predict(X)
    )


def iris_job(
    ours: str, theirs: str, parameters: dict[str, Any], method: str, n: int, form: str
) -> Job:
    """Return a job that times one method on the first n rows. Each fit is judged by the species."""

    def entrant(name: str, path: str) -> Entrant:
        module, _, kind = path.rpartition(".")

        def prepare(data: tuple[Any, Any]) -> Any:
            fitted = getattr(import_module(module), kind)(**parameters).fit(*data)
            return fitted, data if method == "fit" else [data[0][:n]]

        def run(_: Any, prepared: Any) -> Any:
            getattr(prepared[0], method)(*prepared[1])
            return prepared[0]

        return Entrant(name, module, run, prepare)

    return Job(
        f"iris {ours}.{method} {n}x4 {form}",
        1,
        partial(iris, form == "frame"),
        entrant("veche", f"veche.estimators.{ours}"),
        [entrant("scikit-learn", f"sklearn.{theirs}")],
        agreement,
        lambda ours, theirs: ours >= theirs - 0.05,
    )


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    for name, method, n, d in CLUSTERERS:
        yield overhead_job(
            name, [K], (n, d), function("veche.cluster", method, lambda X, _: (X, K))
        )
    for name, method, n, d in CLASSIFIERS:
        yield overhead_job(
            name, [], (n, d), function("veche.recognize", method, lambda X, y: (X, y))
        )
    analysis = function("veche", "analyze", lambda X, _: (X, K))
    yield overhead_job("CommitteeClustering", [K], (20_000, 8), analysis)
    local = function("veche.identify", "fit", lambda X, y: (X, y))
    yield overhead_job("LocalRegression", [], (500_000, 4), local)
    for (ours, theirs, parameters, methods), form in product(NAMESAKES, ("array", "frame")):
        for method, n in [("fit", 150), *product(methods, (1, 150))]:
            yield iris_job(ours, theirs, parameters, method, n, form)
