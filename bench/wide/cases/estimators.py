"""The estimators beside their namesakes in scikit-learn."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn import cluster, mixture
from sklearn.metrics import adjusted_rand_score
from sklearn.utils._openmp_helpers import _openmp_effective_n_threads
from threadpoolctl import threadpool_limits

from bench.wide.case import Case, Sample
from veche import estimators

# The class in scikit-learn, the usual rows, and the methods to time after a fit.
NAMESAKES = [
    (cluster.KMeans, 10_000, ["predict", "transform", "score"]),
    (mixture.GaussianMixture, 1000, ["predict_proba", "score_samples"]),
    (cluster.AgglomerativeClustering, 500, []),
]


def fit(kind: Any, sample: Sample) -> Any:
    """Return the labels of a fit with the class's defaults."""
    return kind(sample.k).fit_predict(sample.X)


def fitted_alike(theirs: Any, sample: Sample) -> tuple[Any, Any, Any]:
    """Return the rows, our estimator and scikit-learn's, with the same fitted parameters."""
    ours = getattr(estimators, theirs.__name__)(sample.k, max_iter=3, tol=0).fit(sample.X)
    # OpenMP hangs in a forked process if its threads were started before the fork.
    with threadpool_limits(1):
        peer = theirs(sample.k, tol=1e9, random_state=0).fit(sample.X)
    peer._n_threads = _openmp_effective_n_threads()  # which the fit has just noted as 1
    for name in {"cluster_centers_", "weights_", "means_", "covariances_"} & vars(ours).keys():
        setattr(peer, name, getattr(ours, name))
    if hasattr(peer, "precisions_cholesky_"):
        peer.precisions_cholesky_ = ours.precisions_cholesky_
    return sample.X, ours, peer


def call(position: int, method: str, given: tuple[Any, ...]) -> Any:
    """Call a method of one of the fitted estimators on the rows."""
    return getattr(given[position], method)(given[0])


def cases() -> Iterator[Case]:
    """Yield the cases."""
    for theirs, rows, methods in NAMESAKES:
        name = theirs.__name__
        yield Case(
            f"{name}.fit",
            rows,
            partial(fit, getattr(estimators, name)),
            {"scikit-learn": partial(fit, theirs)},
            digest=lambda sample, labels: adjusted_rand_score(sample.labels, labels),
            agree=lambda ours, theirs: ours >= theirs - 0.1,
        )
        for method in methods:
            yield Case(
                f"{name}.{method}",
                rows,
                partial(call, 1, method),
                {"scikit-learn": partial(call, 2, method)},
                prepare=partial(fitted_alike, theirs),
            )
