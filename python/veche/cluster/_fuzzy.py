"""Fuzzy c-means and unascertained means."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from veche._inputs import as_choice, as_matrix, as_number
from veche._native import soft as native
from veche._typing import Floats, Progress, RandomState, Reals
from veche._warnings import DegenerateWarning, warn
from veche.cluster._centers import Fit
from veche.cluster._partition import naming_columns
from veche.cluster._soft import SoftModel, SoftPartition, count_starts

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_MASSES = ("own", "all")


class FuzzyPartition(SoftPartition):
    """The result of `fuzzy_cmeans`.

    Attributes
    ----------
    m : float
        The fuzzifier, as given or chosen.
    """

    m: float


class UnascertainedPartition(SoftPartition):
    """The result of `unascertained_means`.

    Attributes
    ----------
    feature_weights : ndarray of shape (d,)
        How much each range-scaled feature counts in a distance; they sum to 1.
    """

    feature_weights: Floats


@naming_columns
def fuzzy_cmeans(
    X: ArrayLike,
    n_clusters: int,
    m: float | None = None,
    *,
    init: ArrayLike | None = None,
    n_init: int | None = None,
    max_iter: int = 3000,
    tol: float = 1e-6,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> FuzzyPartition:
    """Find centers and graded memberships u that minimize J, the sum of u^m x squared distance.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. NaN is a gap, which adds nothing to a distance or a center.
    n_clusters : int
        The number of clusters.
    m : float, optional
        The fuzzifier, above 1. Near 1 the memberships are almost crisp. By default 2; but in many
        dimensions that can draw centers together, and a fit without `init` is then repeated at
        1 + 2 / d, or 1.5 if that is less.
    init : array-like of shape (n_clusters, d), optional
        Starting centers. By default, k-means++ seeds after a few steps of k-means.
    n_init : int, optional
        Starts to try, by default 4, falling to 1 as the table grows. Only the one with the least J
        at a tolerance of 1e-3 is taken further.
    max_iter : int
        The most steps of a start.
    tol : float
        Stop once no center moves more than this share of the clusters' radius.
    sample_weight, random_state, n_threads, progress
        As in `kmeans`.

    Returns
    -------
    FuzzyPartition
        With J as its objective, and ``m`` and ``predict_memberships``.

    Examples
    --------
    >>> result = fuzzy_cmeans([[0], [2], [8], [10]], 2)
    >>> result.labels
    array([0, 0, 1, 1])
    >>> result.predict_memberships([[3], [5]]).round(2)
    array([[0.9, 0.1],
           [0.5, 0.5]])
    """
    rows = as_matrix(X)
    fit = Fit(
        rows,
        n_clusters,
        init=init,
        n_init=count_starts(n_init, rows, n_clusters),
        max_iter=max_iter,
        tol=tol,
        sample_weight=sample_weight,
        random_state=random_state,
    )
    return fit_fuzzy(rows, fit, m, n_threads, progress)


def fit_fuzzy(
    rows: Reals, fit: Fit, m: float | None, n_threads: int | None, progress: Progress
) -> FuzzyPartition:
    """Do the work of `fuzzy_cmeans`."""
    may_lower = m is None and fit.init is None
    model, m = SoftModel(rows, fit), 2.0 if m is None else as_number(m, "m")
    n_merged = native.fuzzy_cmeans(rows, m, fit, model.array, n_threads, progress)
    if n_merged and may_lower and len(fit.centers) == fit.n_clusters:
        m = _smaller_m(m, rows)
        n_merged = native.fuzzy_cmeans(rows, m, fit, model.array, n_threads, progress)
    result = fit.partition(FuzzyPartition, "fuzzy_cmeans", model)
    result.m = m
    if n_merged:
        _warn_of_merging(result, fit, n_merged, f"try a smaller m, such as {_smaller_m(m, rows):g}")
    else:
        _warn_of_unused_starts(result, fit)
    return result


@naming_columns
def unascertained_means(
    X: ArrayLike,
    n_clusters: int,
    *,
    mass: str = "own",
    init: ArrayLike | None = None,
    n_init: int = 1,
    max_iter: int = 1000,
    tol: float = 1e-6,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> UnascertainedPartition:
    """Cluster with feature weights that grow with the spread of the centers along each feature.

    Columns are scaled to [0, 1] first. The method helps when some features are noise.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows, without gaps.
    n_clusters : int
        The number of clusters.
    mass : {"own", "all"}
        A center is the mean, weighted by membership, of the rows nearest to it or of all rows.
    init : array-like of shape (n_clusters, d), optional
        Starting centers. By default, dense rows that lie far apart.
    n_init : int
        Starts to try, keeping the least objective. Those after the first use k-means++.
    max_iter : int
        The most steps of a start.
    tol : float
        Stop once no center moves more than this, in the scaled columns.
    sample_weight, random_state, n_threads, progress
        As in `kmeans`. Above 2000 rows, the first start looks at a random sample.

    Returns
    -------
    UnascertainedPartition
        With centers in the units of X, ``feature_weights`` and ``predict_memberships``. The
        objective is the sum of membership^2 x weighted distance, which the steps need not lower.

    Examples
    --------
    >>> result = unascertained_means([[0, 1], [0, 3], [1, 2], [9, 1], [8, 2], [9, 3]], 2)
    >>> result.labels, result.feature_weights.round(2)
    (array([0, 0, 0, 1, 1, 1]), array([1., 0.]))
    """
    rows, rule = as_matrix(X), as_choice(mass, "mass", _MASSES)
    if isinstance(init, str):
        raise ValueError(f"init is {init!r}; pass starting centers, or None for the densest rows")
    fit = Fit(
        rows,
        n_clusters,
        init=init,
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        sample_weight=sample_weight,
        random_state=random_state,
    )
    model, weights = SoftModel(rows, fit), np.empty(rows.shape[1])
    n_merged = native.unascertained_means(
        rows, rule, fit, model.array, weights, n_threads, progress
    )
    result = fit.partition(UnascertainedPartition, "unascertained_means", model)
    result.feature_weights = weights
    if n_merged:
        _warn_of_merging(result, fit, n_merged, "try mass='own'" if rule else "try other starts")
    else:
        _warn_of_unused_starts(result, fit)
    return result


def _smaller_m(m: float, rows: Reals) -> float:
    """Below 1 + 2 / d, centers on the grand mean are unstable whatever the data."""
    return float(1 + min((m - 1) / 2, 2 / rows.shape[1]))


def _warn_of_unused_starts(result: SoftPartition, fit: Fit) -> None:
    if fit.init is not None and not result.sizes.all():
        warn(
            f"{result.method} left {np.count_nonzero(result.sizes == 0)} of {result.n_clusters} "
            "clusters with no rows; try another init, or fewer clusters",
            DegenerateWarning,
        )


def _warn_of_merging(result: SoftPartition, fit: Fit, n_merged: int, remedy: str) -> None:
    if fit.init is not None and len(np.unique(fit.init, axis=0)) < len(fit.init):
        remedy = "try an init without equal rows"
    warn(
        f"the centers of {result.method} collapsed: only {result.n_clusters - n_merged} of "
        f"{result.n_clusters} are distinct; {remedy}, or fewer clusters",
        DegenerateWarning,
    )
