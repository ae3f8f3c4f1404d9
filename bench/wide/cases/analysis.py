"""The whole analysis, and placing new rows by it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from bench.jobs.analysis import kmeans_by_silhouette
from bench.wide.case import Case, Sample
from veche import analyze


def agreement(sample: Sample, labels: np.ndarray) -> float:
    """Return the adjusted Rand index with the true groups."""
    return adjusted_rand_score(sample.labels, labels)


def with_analysis(sample: Sample) -> tuple[Any, Any]:
    """Return the rows and their analysis."""
    return sample.X, analyze(sample.X, sample.k)


def cases() -> Iterator[Case]:
    """Yield the cases."""
    yield Case(
        "analyze",
        1100,
        lambda s: analyze(s.X).labels,
        {"k-means, silhouette": lambda s: kmeans_by_silhouette(s.X)},
        digest=agreement,
        agree=lambda ours, theirs: ours >= theirs - 0.1,
    )
    yield Case(
        "Analysis.predict",
        11_000,
        lambda given: given[1].predict(given[0]),
        prepare=with_analysis,
        digest=lambda _, placed: len(placed),
        skip=["many"],
    )
