"""Distances, neighbors and scaling."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial import distance as scipy
from sklearn import preprocessing
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.neighbors import NearestNeighbors

from bench.wide.case import Case, Sample
from veche import distance, scaling

METRICS = ("euclidean", "cityblock", "chebyshev", "cosine", "correlation", "seuclidean")
METRICS += ("mahalanobis", "canberra", "braycurtis", "hamming")
SCALERS = {
    "standard": preprocessing.StandardScaler,
    "range": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
}


def rows(sample: Sample) -> Any:
    """Return the rows alone."""
    return sample.X


def spread_sum(_: Any, values: Any) -> float:
    """Return the sum of the magnitudes of some of the values."""
    return np.abs(np.asarray(values).ravel()[::7]).sum(dtype=float)


def pdist_case(metric: str, prepare: Any = rows, skip: Any = (), **keywords: Any) -> Case:
    """Return the case of a metric that SciPy has."""
    ours, theirs = (partial(m.pdist, metric=metric, **keywords) for m in (distance, scipy))
    return Case(f"pdist {metric}", 400, ours, {"scipy": theirs}, prepare, spread_sum, skip=skip)


def with_gaps(sample: Sample) -> np.ndarray:
    """Return the rows with gaps in the first column."""
    X = np.array(sample.X)
    X[::5, 0] = np.nan
    return X


def with_text(sample: Sample) -> pd.DataFrame:
    """Return a frame of the rows and a column of words."""
    return pd.DataFrame(sample.X).assign(word=[f"w{label}" for label in sample.labels])


def gower_by_scipy(frame: pd.DataFrame) -> np.ndarray:
    """Return Gower's distances of `with_text`, which has no gaps."""
    X, words = frame.iloc[:, :-1].to_numpy(), pd.factorize(frame["word"])[0]
    graded = scipy.pdist(X / np.ptp(X, axis=0), "cityblock")
    return (graded + scipy.pdist(words[:, None], "hamming")) / frame.shape[1]


def means_and_variances(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's mean, and its mean squared distance to that."""
    X = np.asarray(sample.X)
    groups = [X[sample.labels == c] for c in range(sample.k)]
    return np.array([g.mean(axis=0) for g in groups]), np.array([g.var(0).sum() for g in groups])


def to_clusters_by_numpy(sample: Sample) -> np.ndarray:
    """Return the mean squared distance from each row to each group."""
    means, variances = means_and_variances(sample)
    return scipy.cdist(sample.X, means, "sqeuclidean") + variances


def centroids_by_numpy(sample: Sample) -> np.ndarray:
    """Return the distances between the groups' means."""
    X = np.asarray(sample.X)
    means = [X[sample.labels == c].mean(axis=0) for c in range(sample.k)]
    return scipy.cdist(means, means)


def averages_by_numpy(sample: Sample) -> np.ndarray:
    """Return the mean distance across each two groups."""
    shares = np.eye(sample.k)[sample.labels] / np.bincount(sample.labels)
    return shares.T @ scipy.cdist(sample.X, sample.X) @ shares * (1 - np.eye(sample.k))


def nearest_case(k: int, n_rows: int) -> Case:
    """Return the case of each row's k nearest, itself included; a tiny table has fewer."""

    def by_scikit_learn(X: Any) -> np.ndarray:
        return NearestNeighbors(n_neighbors=min(k, len(X)), n_jobs=-1).fit(X).kneighbors(X)[0]

    peers = {
        "scipy": lambda X: KDTree(X).query(X, min(k, len(X)), workers=-1)[0],
        "scikit-learn": by_scikit_learn,
    }
    return Case(
        f"nearest, k = {k}",
        n_rows,
        lambda X: distance.nearest(X, min(k, len(X)), X)[0],
        peers,
        rows,
    )


def scaling_case(method: str) -> Case:
    """Return the case of fitting a scaler and applying it."""

    def by_numpy(X: Any) -> np.ndarray:
        X = np.asarray(X)
        if method == "robust":
            low, median, high = np.percentile(X, [25, 50, 75], axis=0)
            return (X - median) / np.where(high > low, high - low, np.ptp(X, axis=0))
        if method == "range":
            return (X - (least := X.min(axis=0))) / (X.max(axis=0) - least)
        return (X - X.mean(axis=0)) / X.std(axis=0)

    peers = {"numpy": by_numpy, "scikit-learn": SCALERS[method]().fit_transform}
    if method == "robust":  # where the quartiles are equal, scikit-learn does not scale
        del peers["scikit-learn"]
    return Case(
        f"scaling {method}",
        30_000,
        lambda X: scaling.fit(X, method).transform(X),
        peers,
        rows,
        spread_sum,
    )


def cases() -> Iterator[Case]:
    """Yield the cases."""
    for metric in METRICS:
        yield pdist_case(metric, skip=["wide", "tenfold"] if metric == "mahalanobis" else [])
    yield pdist_case("minkowski", p=3, skip=["tenfold"])
    yield pdist_case("jaccard", lambda sample: sample.X > 0)
    for metric in "euclidean", "cosine":
        yield Case(
            f"cdist {metric}, one query",
            30_000,
            lambda X, metric=metric: distance.cdist(X[:1], X, metric),
            {"scipy": lambda X, metric=metric: scipy.cdist(X[:1], X, metric)},
            rows,
        )
    yield Case(
        "cdist nan_euclidean",
        200,
        lambda X: distance.cdist(X, X, "nan_euclidean"),
        {"scikit-learn": nan_euclidean_distances},
        with_gaps,
    )
    gower = partial(distance.pdist, metric="gower")
    yield Case("pdist gower", 700, gower, {"scipy": gower_by_scipy}, with_text, skip=["tenfold"])
    yield Case(
        "similarity",
        30_000,
        partial(distance.similarity, method="exponential", bandwidth=2),
        {"numpy": lambda D: np.exp(-D / 2)},
        lambda sample: abs(sample.X),
    )
    yield Case(
        "to_clusters",
        20_000,
        lambda s: distance.to_clusters(s.X, s.X, s.labels),
        {"numpy": to_clusters_by_numpy},
    )
    for method, n_rows, peer in (
        ("centroid", 20_000, centroids_by_numpy),
        ("average", 300, averages_by_numpy),
    ):
        yield Case(
            f"between_clusters {method}",
            n_rows,
            lambda s, method=method: distance.between_clusters(s.X, s.labels, method),
            {"numpy": peer},
        )
    yield nearest_case(5, 2000)
    yield nearest_case(150, 700)
    yield from map(scaling_case, SCALERS)
