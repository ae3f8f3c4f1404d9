"""The estimators beside their namesakes in scikit-learn."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from sklearn import cluster, mixture
from sklearn.metrics import adjusted_rand_score

from bench.wide.case import Case, Sample
from veche import estimators

# The class in scikit-learn, the usual rows, and the methods to time after a fit.
NAMESAKES = [
    (cluster.KMeans, 10_000, ["predict", "transform", "score"]),
    (mixture.GaussianMixture, 1000, ["predict_proba", "score_samples"]),
    (cluster.AgglomerativeClustering, 500, []),
]
PARAMETERS = {"cluster_centers_", "weights_", "means_", "precisions_cholesky_"}


def fit(kind: Any, sample: Sample) -> Any:
    """Return the labels of a fit with the class's defaults."""
    return kind(sample.k).fit_predict(sample.X)


class Fitted:
    """The rows, and each library's estimator with the same fitted parameters."""

    def __init__(self, kind: Any, sample: Sample) -> None:
        self.kind, self.X, self.k = kind, sample.X, sample.k

    @cached_property
    def ours(self) -> Any:
        """Veche's, after a few steps."""
        return getattr(estimators, self.kind.__name__)(self.k, max_iter=3, tol=0).fit(self.X)

    @cached_property
    def theirs(self) -> Any:
        """The peer's, fitted by the process that is timed, as OpenMP hangs after a fork."""
        peer = self.kind(self.k, max_iter=1, random_state=0).fit(self.X)
        for name in vars(peer).keys() & PARAMETERS:
            setattr(peer, name, getattr(self.ours, name))
        return peer


def call(library: str, method: str, fitted: Fitted) -> Any:
    """Call a method of one of the estimators on the rows."""
    return getattr(getattr(fitted, library), method)(fitted.X)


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
                partial(call, "ours", method),
                {"scikit-learn": partial(call, "theirs", method)},
                prepare=partial(Fitted, theirs),
            )
