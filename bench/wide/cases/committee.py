"""Consensus, alignment, and the makers of members."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from bench.job import no_worse
from bench.wide.case import Case, Sample
from veche import committee


def labelings(sample: Sample) -> Sample:
    """Replace the rows by members, in a table of the same form, that err on a fifth of them."""
    rng, (n, d), k = np.random.default_rng(0), sample.X.shape, sample.k
    members = [
        rng.permutation(k)[np.where(rng.random(n) < 0.2, rng.integers(k, size=n), sample.labels)]
        for _ in range(d + 8)
    ]
    table: Any = np.transpose(members).copy()
    if isinstance(sample.X, pd.DataFrame):
        table = pd.DataFrame(table)
    elif sample.X.dtype == np.float32:
        table = table.astype(np.float32)
    elif not sample.X.flags.c_contiguous:
        table = np.repeat(table, 2, axis=1)[:, ::2]
    return replace(sample, X=table)


def matched(labels: np.ndarray, reference: np.ndarray, k: int) -> np.ndarray:
    """Rename labels from 0 to k - 1 after a reference."""
    shared = np.bincount(labels * k + reference, minlength=k * k).reshape(k, k)
    return linear_sum_assignment(shared, maximize=True)[1][labels]


def vote(sample: Sample) -> np.ndarray:
    """Match each member to the first, once, and take the plurality."""
    members, k = np.asarray(sample.X, int).T, sample.k
    cells = [matched(member, members[0], k) for member in members] + k * np.arange(len(members.T))
    return np.bincount(cells.ravel(), minlength=k * len(members.T)).reshape(-1, k).argmax(axis=1)


def one_hot(sample: Sample) -> Any:
    """Lay the members' clusters side by side."""
    n, n_members = sample.X.shape
    columns = np.asarray(sample.X, np.int32) + sample.k * np.arange(n_members, dtype=np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * n_members
    return sparse.csr_array((np.ones(columns.size), columns.ravel(), starts))


def kmeans(sample: Sample) -> np.ndarray:
    """Cluster the members' outputs, from as many starts as Veche tries."""
    return KMeans(sample.k, n_init=10, random_state=0).fit_predict(one_hot(sample))


def coassociation(sample: Sample) -> np.ndarray:
    """Cut the average linkage of the share of members that part two rows."""
    return cut_tree(linkage(sample.X, "average", "hamming"), sample.k)[:, 0]


def bipartite(sample: Sample) -> np.ndarray:
    """Cluster the leading singular vectors of the graph of rows and clusters."""
    graph = one_hot(sample)
    vectors = randomized_svd(graph / np.sqrt(graph.sum(axis=0) + 1), sample.k, random_state=0)[0]
    return KMeans(sample.k, n_init=10, random_state=0).fit_predict(vectors)


def by_consensus(method: str, rows: int, peer: Callable[[Sample], Any], **options: Any) -> Case:
    """Return the case of one method, which must be about as near the truth as its peer."""
    return Case(
        f"consensus {method}",
        rows,
        lambda sample: committee.consensus(sample.X, sample.k, method=method).labels,
        {"SciPy, scikit-learn": peer},
        labelings,
        lambda sample, labels: adjusted_rand_score(sample.labels, labels),
        lambda ours, theirs: ours > theirs - 0.02,
        **options,
    )


def column(sample: Sample) -> Sample:
    """Keep the first column, and ask for a few components."""
    return replace(sample, X=np.asarray(sample.X)[:, :1], k=min(sample.k, 8))


def mixtures(sample: Sample, n_init: int = 1, **options: Any) -> list[Any]:
    """Fit a Gaussian mixture to each column."""
    mixture = partial(GaussianMixture, sample.k, covariance_type="diag", n_init=n_init, **options)
    return [mixture(random_state=0).fit(x[:, None]) for x in np.asarray(sample.X, float).T]


def resampled(sample: Sample) -> list[np.ndarray]:
    """Fit k-means to five subsamples, from as many starts as Veche tries."""
    X, rng = np.asarray(sample.X), np.random.default_rng(0)
    subsamples = (rng.permutation(len(X))[: len(X) * 4 // 5] for _ in range(5))
    return [KMeans(sample.k, n_init=3, random_state=0).fit_predict(X[rows]) for rows in subsamples]


def cases() -> Iterator[Case]:
    """Yield the cases."""
    yield by_consensus("auto", 10_000, vote)
    yield by_consensus("synthesis", 10_000, vote)
    yield by_consensus("kmeans", 1000, kmeans, skip=["many"])
    yield by_consensus("coassociation", 300, coassociation)
    yield by_consensus("bipartite", 1000, bipartite, skip=["many"])
    yield Case(
        "align",
        30_000,
        lambda s: committee.align(s.X, s.labels),
        {"SciPy": lambda s: matched(s.X, s.labels, s.k)},
        lambda s: replace(s, X=np.asarray(labelings(s).X, int)[:, 0]),
        lambda s, aligned: np.mean(aligned == s.labels),
        skip=["float32", "frame", "wide", "ties", "cloud"],
    )
    # A peer's likelihood on ties has no bound, and a histogram of a few rows hides the widths.
    for method, unfit in ("em", ["ties"]), ("genetic", ["ties", "tiny"]):
        yield Case(
            f"mixture_1d {method}",
            2000,
            lambda s, method=method: committee.mixture_1d(s.X, s.k, method=method).objective,
            {"scikit-learn": lambda s: -mixtures(s, 3)[0].score(s.X) * len(s.X)},
            column,
            agree=no_worse(0.05),
            skip=["frame", "wide", *unfit],
        )
    yield Case(
        "feature_members",
        1000,
        lambda s: committee.feature_members(s.X, s.k),
        {"scikit-learn": mixtures},
        digest=lambda _, members: len(members),
        skip=["many"],
    )
    yield Case(
        "resampled_members",
        2000,
        lambda s: committee.resampled_members(s.X, s.k, n_resamples=5),
        {"scikit-learn": resampled},
        digest=lambda _, members: len(members),
        skip=["many"],
    )
