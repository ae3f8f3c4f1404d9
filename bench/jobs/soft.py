"""Fuzzy c-means and Gaussian mixtures."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, no_worse

STEPS = 20
K = 10
ROWS_SCORED = 20_000


def table(shape: str, n: int, d: int, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and starting centers. The groups overlap, so that no fit settles early."""
    n, d = draw.size(n), draw.size(d)
    X = draw.blobs(n, d, K, 8 / np.sqrt(d)) if shape == "clustered" else draw.rng.random((n, d))
    return X, X[:K] + 0.01 * draw.rng.standard_normal((K, d))


def squared_distances(X: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Return them as a row per center."""
    return np.array([((X - center) ** 2).sum(axis=1) for center in centers])


def fuzzy_job(shape: str, n: int, d: int, m: float) -> Job:
    """Return the job of 20 steps from the same centers."""

    def memberships(data: Any) -> tuple[np.ndarray, np.ndarray]:
        closeness = squared_distances(*data) ** (-1 / (m - 1))
        return np.ascontiguousarray(data[0].T), closeness / closeness.sum(axis=0)

    def objective(data: Any, centers: np.ndarray) -> float:
        closeness = squared_distances(data[0], centers) ** (-1 / (m - 1))
        return float((closeness.sum(axis=0) ** (1 - m)).sum())

    ours = Entrant(
        "veche",
        "veche.cluster",
        lambda v, data: v.fuzzy_cmeans(data[0], K, m, init=data[1], max_iter=STEPS, tol=0).centers,
    )
    peer = Entrant(
        "scikit-fuzzy",
        "skfuzzy",
        lambda s, data: s.cmeans(data[0], K, m, 0, STEPS, init=data[1])[0],
        memberships,
    )
    name = f"fuzzy m={m} {n}x{d} {shape}"
    return Job(name, 20, partial(table, shape, n, d), ours, [peer], objective, no_worse(1e-9))


def crisp_start(data: Any) -> tuple[np.ndarray, ...]:
    """Return the rows, and the weights, means and covariances that Veche starts from."""
    X, centers = data
    labels = squared_distances(X, centers).argmin(axis=0)
    groups = [X[labels == c] for c in range(K)]
    ridge = 1e-3 * np.diag(X.var(axis=0))  # for a group of fewer rows than columns
    covariances = np.array([np.cov(group.T, bias=True) + ridge for group in groups])
    means = np.array([group.mean(axis=0) for group in groups])
    return X, np.bincount(labels) / len(X), means, covariances


def by_daal(kind: str, daal: Any, start: tuple[np.ndarray, ...]) -> tuple[Any, ...]:
    """Return the weights, means and covariances of daal4py's fit."""
    X, weights, means, covariances = start
    spreads = [c if kind == "full" else np.diag(c)[None].copy() for c in covariances]
    storage = "full" if kind == "full" else "diagonal"
    em = daal.em_gmm(K, maxIterations=STEPS, accuracyThreshold=0, covarianceStorage=storage)
    fit = em.compute(X, weights[None], means, spreads)
    return fit.weights[0], fit.means, fit.covariances


def loss(data: Any, mixture: tuple[Any, ...]) -> float:
    """Return the mean negative log-likelihood of the first rows."""
    from scipy.special import logsumexp
    from scipy.stats import multivariate_normal

    scores = [
        np.log(weight) + multivariate_normal.logpdf(data[0][:ROWS_SCORED], mean, np.squeeze(spread))
        for weight, mean, spread in zip(*mixture, strict=True)
    ]
    return float(-logsumexp(scores, axis=0).mean())


def ours_for_mixture(fit: Any) -> Entrant:
    """Return the entrant whose answer is the weights, means and covariances of a fit."""
    return Entrant(
        "veche", "veche.cluster", fit, answer=lambda p: (p.weights, p.centers, p.covariances)
    )


def mixture_job(kind: str, shape: str, n: int, d: int) -> Job:
    """Return the job of 20 steps from the same centers."""
    ours = ours_for_mixture(
        lambda v, data: v.gaussian_mixture(data[0], K, kind, init=data[1], max_iter=STEPS, tol=0)
    )
    peer = Entrant("daal4py", "daal4py", partial(by_daal, kind), crisp_start)
    name = f"mixture {kind} {n}x{d} {shape}"
    return Job(name, 4, partial(table, shape, n, d), ours, [peer], loss, no_worse(5e-3))


def tied_job(n: int, d: int) -> Job:
    """Return the same job with one covariance, which daal4py does not offer."""

    def by_scikit_learn(mixture: Any, start: tuple[np.ndarray, ...]) -> tuple[Any, ...]:
        X, weights, means, covariances = start
        pooled = np.tensordot(weights, covariances, 1)
        given = {"weights_init": weights, "precisions_init": np.linalg.inv(pooled)}
        options = {"covariance_type": "tied", "init_params": "random", "max_iter": STEPS, "tol": 0}
        fit = mixture.GaussianMixture(K, means_init=means, **given, **options).fit(X)
        return fit.weights_, fit.means_, [fit.covariances_] * K

    ours = Entrant(
        "veche",
        "veche.cluster",
        lambda v, data: v.gaussian_mixture(data[0], K, "tied", init=data[1], max_iter=STEPS, tol=0),
        answer=lambda p: (p.weights, p.centers, [p.covariances] * K),
    )
    peer = Entrant("scikit-learn", "sklearn.mixture", by_scikit_learn, crisp_start)
    data = partial(table, "clustered", n, d)
    return Job(f"mixture tied {n}x{d} clustered", 4, data, ours, [peer], loss, no_worse(5e-3))


def iris_job(kind: str) -> Job:
    """Return the job of a whole default fit."""

    def iris(_: Draw) -> tuple[np.ndarray]:
        from sklearn.datasets import load_iris

        return (load_iris().data,)

    ours = ours_for_mixture(lambda v, data: v.gaussian_mixture(data[0], 3, kind))
    peer = Entrant(
        "scikit-learn",
        "sklearn.mixture",
        lambda s, data: s.GaussianMixture(3, covariance_type=kind, random_state=0).fit(data[0]),
        answer=lambda fit: (fit.weights_, fit.means_, fit.covariances_),
    )
    return Job(f"mixture {kind} iris", 5, iris, ours, [peer], loss, no_worse(1e-6))


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    for (n, d), shape in product(((100_000, 8), (20_000, 50)), ("clustered", "uniform")):
        yield fuzzy_job(shape, n, d, 2)
        yield from (mixture_job(kind, shape, n, d) for kind in ("full", "diag"))
    yield fuzzy_job("clustered", 100_000, 8, 1.5)
    yield tied_job(20_000, 50)
    yield from map(iris_job, ("full", "diag"))
