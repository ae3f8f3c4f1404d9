"""Gaussian mixtures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._columns import in_order
from veche._inputs import (
    FLOAT64,
    allocate,
    as_choice,
    as_count,
    as_matrix,
    as_number,
    as_reals,
    as_vector,
)
from veche._native import soft as native
from veche._typing import Booleans, Floats, Integers, Progress, RandomState, Reals
from veche._warnings import DegenerateWarning, warn
from veche.cluster._centers import Fit
from veche.cluster._partition import Partition, naming_columns
from veche.cluster._soft import SoftModel, SoftPartition, count_starts

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")
_NAMES_SHOWN = 5


class MixturePartition(SoftPartition):
    """The result of `gaussian_mixture`. Its centers are the means, its memberships the posteriors.

    Attributes
    ----------
    covariance_type : str
    weights : ndarray of shape (n_clusters,)
    covariances : ndarray
        Of the shape (k, d, d) if full, (d, d) if tied, (k, d) if diag and (k,) if spherical.
    bic, icl : float
        Lower is better. ICL is BIC plus twice the entropy of the posteriors.
    collapsed : ndarray of bool, of shape (n_clusters,)
        Components that only the regularization keeps from being flat. The likelihood then depends
        on `reg_covar`, so leave such a fit out of a comparison by BIC.
    redundant : ndarray of bool, of shape (d,)
        Columns that are constant or, if full or tied, a linear function of earlier ones.
    """

    covariance_type: str
    weights: Floats
    covariances: Floats
    bic: float
    icl: float
    collapsed: Booleans
    redundant: Booleans

    def log_density(self, X: ArrayLike, *, n_threads: int | None = None) -> Floats:
        """Return the logarithm of the mixture's density at each row, over the values it has.

        Parameters
        ----------
        X : array-like of shape (m, d)
            Rows with the columns of the fit.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        ndarray of shape (m,)
        """
        return self._model.log_density(in_order(X, self._model.columns), n_threads)


@naming_columns
def gaussian_mixture(
    X: ArrayLike,
    n_clusters: int,
    covariance_type: str = "full",
    *,
    reg_covar: ArrayLike | None = None,
    init: ArrayLike | Partition | None = None,
    init_weights: ArrayLike | None = None,
    init_covariances: ArrayLike | None = None,
    n_init: int | None = None,
    max_iter: int = 1000,
    tol: float = 1e-5,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> MixturePartition:
    """Fit a mixture of Gaussians by EM.

    Unless the mixture is spherical, the units of a column do not affect the partition.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows. A diag or spherical mixture leaves gaps (NaN) out of the likelihood.
    n_clusters : int
        The number of components.
    covariance_type : {"full", "tied", "diag", "spherical"}
        A matrix per component, one for all, variances per component, or one variance each.
    reg_covar : float or array-like of shape (d,), optional
        Added to each variance, in the column's units. By default, 1e-6 of the column's own squared
        scale.
    init : array-like of shape (n_clusters, d), or Partition, optional
        Centers or clusters to start from. By default, k-means in the columns' own scales.
    init_weights, init_covariances : array-like, optional
        To start from in place of those of the starting clusters, shaped as in the result. With
        either, centers in `init` are the first means as they stand, so a fit can be resumed.
    n_init : int, optional
        Starts to try, by default 4, falling to 1 as the table grows. Only the likeliest at a
        tolerance of 1e-3 is taken further.
    max_iter : int
        The most steps of a start. With 0, the result is the start.
    tol : float
        Stop once the log-likelihood per row changes by no more than this.
    sample_weight, random_state, n_threads, progress
        As in `kmeans`.

    Returns
    -------
    MixturePartition
        With the negative log-likelihood as its objective.

    Examples
    --------
    >>> result = gaussian_mixture([[0], [1], [2], [10], [14], [18]], 2, "diag")
    >>> result.labels, result.covariances.round(1).ravel().tolist()
    (array([0, 0, 0, 1, 1, 1]), [0.7, 10.7])
    """
    rows = as_matrix(X)
    fit = Fit(
        rows,
        n_clusters,
        init=None if isinstance(init, Partition) else init,
        n_init=count_starts(n_init, rows, n_clusters),
        max_iter=1,
        tol=tol,
        sample_weight=sample_weight,
        random_state=random_state,
    )
    fit.max_iter = as_count(max_iter, "max_iter", least=0)
    labels = _labels_of(init, len(rows), fit.n_clusters) if isinstance(init, Partition) else None
    start, names = (labels, init_weights, init_covariances), getattr(X, "columns", None)
    return fit_mixture(rows, fit, covariance_type, reg_covar, start, names, n_threads, progress)


def fit_mixture(
    rows: Reals,
    fit: Fit,
    covariance_type: str,
    reg_covar: ArrayLike | None,
    start: tuple[Integers | None, ArrayLike | None, ArrayLike | None],
    names: Any,
    n_threads: int | None,
    progress: Progress,
) -> MixturePartition:
    """Do the work of `gaussian_mixture`, from any starting labels, weights and covariances."""
    kind = as_choice(covariance_type, "covariance_type", COVARIANCE_TYPES)
    init_labels, init_weights, init_covariances = start
    k, d = fit.centers.shape
    model = SoftModel(rows, fit, correlated=covariance_type in ("full", "tied"))
    shape = ((k, d, d), (d, d), (k, d), (k,))[kind]
    covariances = allocate(shape, FLOAT64, "use covariance_type='diag'")
    weights, collapsed, redundant = np.empty(k), np.empty(k, bool), np.empty(d, bool)
    bic, icl = native.gaussian_mixture(
        rows,
        kind,
        _as_floors(reg_covar, d),
        init_labels,
        _as_start(init_weights, "init_weights", (k,)),
        _as_start(init_covariances, "init_covariances", shape),
        fit,
        model.array,
        weights,
        covariances,
        collapsed,
        redundant,
        n_threads,
        progress,
    )
    result = fit.partition(MixturePartition, "gaussian_mixture", model)
    found = result.n_clusters
    result.covariance_type, result.bic, result.icl = covariance_type, bic, icl
    result.covariances = covariances if covariance_type == "tied" else covariances[:found]
    result.weights, result.collapsed, result.redundant = (
        weights[:found],
        collapsed[:found],
        redundant,
    )
    _warn_of_flatness(result, rows, range(d) if names is None else names)
    return result


def _as_floors(reg_covar: Any, d: int) -> Floats | None:
    if reg_covar is None:
        return None
    if np.ndim(reg_covar) == 0:
        return np.full(d, as_number(reg_covar, "reg_covar"))
    return as_vector(reg_covar, "reg_covar", d, "column")


def _as_start(values: ArrayLike | None, name: str, shape: tuple[int, ...]) -> Any:
    if values is None:
        return None
    array = as_reals(values, name, FLOAT64)
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, but has {array.shape}")
    return array


def _labels_of(init: Partition, n_rows: int, n_clusters: int) -> Integers:
    if (len(init.labels), init.n_clusters) != (n_rows, n_clusters):
        raise ValueError(
            f"init must divide {n_rows} rows into {n_clusters} clusters, "
            f"but divides {len(init.labels)} into {init.n_clusters}"
        )
    return np.ascontiguousarray(init.labels, np.int64)


def _warn_of_flatness(result: MixturePartition, rows: Any, names: Any) -> None:
    empty = result.weights == 0
    if empty.any():
        warn(
            f"gaussian_mixture left component {_listed(np.flatnonzero(empty))} with no rows; "
            "try another init, or fewer clusters",
            DegenerateWarning,
        )
    if (flat := result.collapsed & ~empty).any():
        warn(
            f"gaussian_mixture collapsed in component {_listed(np.flatnonzero(flat))}: "
            "too few distinct rows leave it flat, so its BIC means little; try fewer clusters or "
            "a simpler covariance_type",
            DegenerateWarning,
        )
    if result.covariance_type in ("full", "tied") and result.redundant.any():
        varying = [names[j] for j in np.flatnonzero(result.redundant) if np.ptp(rows[:, j])]
        if varying:
            warn(
                f"column {_listed(varying)} of X is redundant: it is a linear function of earlier "
                "columns, so the mixture lies in their subspace",
                DegenerateWarning,
            )


def _listed(items: Any) -> str:
    return ", ".join(map(str, items[:_NAMES_SHOWN])) + (
        ", ..." if len(items) > _NAMES_SHOWN else ""
    )
