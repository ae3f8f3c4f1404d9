"""The classifiers, each beside the nearest thing that scikit-learn has."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import NearestCentroid
from sklearn.tree import DecisionTreeClassifier

from bench.wide.case import Case, Sample
from veche import recognize


def fit_and_predict(fit: Any, sample: Sample) -> np.ndarray:
    """Return the labels that a classifier gives its training rows."""
    return fit(sample.X, sample.labels).predict(sample.X)


def case(name: str, rows: int, peer: Any, **options: Any) -> Case:
    """Return a case that compares the accuracies on the training rows."""
    return Case(
        f"recognize.{name}",
        rows,
        partial(fit_and_predict, getattr(recognize, name)),
        {type(peer).__name__: partial(fit_and_predict, peer.fit)} if peer is not None else {},
        digest=lambda sample, labels: np.mean(labels == sample.labels),
        **options,
    )


def cases() -> Iterator[Case]:
    """Yield the cases."""
    yield case("etalons", 30_000, NearestCentroid())
    yield case("splitting_etalons", 3000, DecisionTreeClassifier(random_state=0))
    yield case("rules", 2000, None)
    yield case("ensemble", 300, None, skip=["many"])
