"""The clustering methods with their defaults, and placing new rows by them.

A method that no library has shows its time and growth, or meets a peer's first stage of the work.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from bench.wide.case import Case, Sample
from veche import cluster

Call = Callable[[Sample], Any]


def ours(name: str, **options: Any) -> Call:
    """Return the call that gives a method's labels."""
    return lambda s: getattr(cluster, name)(s.X, s.k, **options).labels


def fit(name: str, rows: int, call: Call, peers: dict[str, Call], **more: Any) -> Case:
    """Return a case in which we must find the true groups about as well as the peers do."""

    def found(sample: Sample, labels: np.ndarray | None) -> float:
        return -1 if labels is None else adjusted_rand_score(sample.labels, labels)

    return Case(name, rows, call, peers, digest=found, agree=lambda a, b: a >= b - 0.1, **more)


def by_kmedoids(sample: Sample) -> np.ndarray:
    """Return the labels of the kmedoids package."""
    from kmedoids import fasterpam

    return fasterpam(pairwise_distances(sample.X), sample.k, random_state=0).labels


def by_scikit_fuzzy(sample: Sample) -> np.ndarray:
    """Return scikit-fuzzy's labels."""
    from skfuzzy import cmeans

    return cmeans(np.asarray(sample.X).T, sample.k, 2, 1e-4, 300, seed=0)[1].argmax(axis=0)


def by_mixture(kind: str, sample: Sample) -> np.ndarray:
    """Return scikit-learn's labels, at our tolerance."""
    mixture = GaussianMixture(sample.k, covariance_type=kind, tol=1e-5, max_iter=1000)
    return mixture.set_params(random_state=0).fit_predict(np.asarray(sample.X, float))


def by_spectral(sample: Sample) -> np.ndarray:
    """Return scikit-learn's labels, by its fastest settings."""
    options = {"affinity": "nearest_neighbors", "assign_labels": "cluster_qr", "random_state": 0}
    solver = "arpack" if sample.X.shape[1] < 4 else "lobpcg"
    return SpectralClustering(sample.k, eigen_solver=solver, **options).fit_predict(sample.X)


def neighbors_alone(sample: Sample) -> None:
    """Find as many neighbors as our graph methods do."""
    NearestNeighbors(n_neighbors=min(30, len(sample.X) // 2), n_jobs=-1).fit(sample.X).kneighbors()


def tree_alone(sample: Sample) -> None:
    """Find the minimum spanning tree."""
    from quitefastmst import mst_euclid

    mst_euclid(np.ascontiguousarray(sample.X))


def fits() -> Iterator[Case]:
    """Yield the cases that fit."""
    for metric, rows_of in (("euclidean", np.asarray), ("cosine", normalize)):
        peer = {
            "scikit-learn": lambda s, f=rows_of: KMeans(s.k, random_state=0).fit(f(s.X)).labels_
        }
        yield fit(f"kmeans {metric}", 7000, ours("kmeans", metric=metric), peer)
    yield fit("kmeans cityblock", 7000, ours("kmeans", metric="cityblock"), {})
    yield fit("kmedoids", 500, ours("kmedoids"), {"kmedoids": by_kmedoids})
    yield fit("fuzzy_cmeans", 1000, ours("fuzzy_cmeans", m=2), {"scikit-fuzzy": by_scikit_fuzzy})
    yield fit("unascertained_means", 3000, ours("unascertained_means"), {})
    for kind in ("full", "tied", "diag", "spherical"):
        call, peer = ours("gaussian_mixture", covariance_type=kind), partial(by_mixture, kind)
        yield fit(f"gaussian_mixture {kind}", 1500, call, {"scikit-learn": peer})
    yield fit("spectral", 700, ours("spectral"), {"scikit-learn": by_spectral})
    for name in ("density_peaks", "mutual_absorption"):
        yield fit(name, 1500, ours(name), {"scikit-learn, neighbors alone": neighbors_alone})
    yield fit("krab", 2000, ours("krab"), {"quitefastmst, tree alone": tree_alone})
    for name in ("forel", "ball_cover", "k_etalons", "sequential"):
        yield fit(name, 3000, ours(name), {})
    yield fit("forel by radius", 3000, lambda s: cluster.forel(s.X, radius=5).labels, {})
    for kernel in ("mean", "medoid", "typical", "gaussian"):
        yield fit(f"dynamic {kernel}", 3000, ours("dynamic", kernel=kernel), {})
    yield fit("exact", 100, ours("exact", budget=1e8), {})
    yield fit("exact column", 3000, lambda s: cluster.exact(np.asarray(s.X)[:, :1], s.k).labels, {})


def placing(name: str, method: str, call: Callable[..., Any], peer: Callable[..., Any]) -> Case:
    """Return a case for ``call(partition, rows)`` after a fit, beside the same in SciPy."""

    def prepare(sample: Sample) -> tuple[Any, Any]:
        return getattr(cluster, method)(sample.X, sample.k), sample.X

    peers = {"SciPy": lambda given: peer(*given)}
    return Case(
        f"{method}: {name}",
        3000,
        lambda given: call(*given),
        peers,
        prepare,
        lambda _, result: np.square(result, dtype=float).sum(),
    )


def distance_to_centers(given: tuple[Any, Any], labels: np.ndarray) -> float:
    """Return the rows' distance from their centers, which no rule for ties can change."""
    return float(np.linalg.norm(np.asarray(given[1]) - given[0].centers[labels]))


def fuzzy_memberships(fitted: Any, X: Any) -> np.ndarray:
    """Return the memberships of fuzzy c-means."""
    squares = cdist(X, fitted.centers, "sqeuclidean") + 1e-100
    closeness = (squares.min(axis=1, keepdims=True) / squares) ** (1 / (fitted.m - 1))
    return closeness / closeness.sum(axis=1, keepdims=True)


def log_joint(fitted: Any, X: Any) -> np.ndarray:
    """Return the logarithm of each component's weighted density, in a row per component."""
    lower, X = np.linalg.cholesky(fitted.covariances), np.asarray(X, float)
    peaks = np.log(fitted.weights) - np.log((2 * np.pi) ** 0.5 * lower.diagonal(0, 1, 2)).sum(1)
    white = (X - fitted.centers[:, None]) @ np.linalg.inv(lower).transpose(0, 2, 1)
    return peaks[:, None] - np.einsum("kij,kij->ki", white, white) / 2


def predictions() -> Iterator[Case]:
    """Yield the cases that place rows."""
    predict = cluster.Partition.predict
    for method in ("kmeans", "kmedoids", "fuzzy_cmeans", "dynamic"):
        case = placing("predict", method, predict, lambda p, X: cdist(X, p.centers).argmin(axis=1))
        yield replace(case, digest=distance_to_centers)
    yield placing("predict", "krab", predict, lambda p, X: p.labels[KDTree(X).query(X)[1]])
    yield placing("predict", "gaussian_mixture", predict, lambda *a: log_joint(*a).argmax(axis=0))
    yield placing(
        "log_density",
        "gaussian_mixture",
        cluster.MixturePartition.log_density,
        lambda *given: np.logaddexp.reduce(log_joint(*given)),
    )
    memberships = cluster.FuzzyPartition.predict_memberships
    yield placing("memberships", "fuzzy_cmeans", memberships, fuzzy_memberships)


def cases() -> Iterator[Case]:
    """Yield the cases."""
    yield from fits()
    yield from predictions()
