"""k-means, with its spherical and median forms."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veche._inputs import as_matrix
from veche._native import kmeans as native
from veche._typing import Progress, RandomState
from veche.cluster._centers import CenterModel, Fit
from veche.cluster._partition import Partition, naming_columns
from veche.distance._metric import KERNEL_NAMES, kernel_name

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@naming_columns
def kmeans(
    X: ArrayLike,
    n_clusters: int,
    *,
    metric: str = "euclidean",
    init: ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Find k centers, and give each row to the nearest, by Lloyd's algorithm.

    Parameters
    ----------
    X : array-like of shape (n, d)
        One row per object. NaN is a gap, which adds nothing to a distance or a center; a row of
        nothing but gaps gets the label -1.
    n_clusters : int
        The number of clusters.
    metric : {"euclidean", "cosine", "cityblock"}
        What is minimized: squared distances to means, cosine distances to mean directions (without
        gaps), or absolute differences from medians. For any other, see `kmedoids`.
    init : "k-means++" or array-like of shape (n_clusters, d)
        By default k-means++, improved by swaps. Given centers keep their order.
    n_init : int
        The starts to try, keeping the best. Given centers make one start.
    max_iter : int
        The most steps from one start.
    tol : float
        Stop once the squared moves of the centers add up to at most `tol` times the variance of a
        column within the clusters. With 0, stop only when nothing changes.
    sample_weight : array-like of shape (n,), optional
        How many times each row counts. A row of weight 0 is labeled, and has no other effect.
    random_state : int, Generator or None
        The seed of the starts.
    n_threads : int, optional
        By default, every CPU that the process may use. The result does not depend on it.
    progress : bool or callable, optional
        True for a bar, or a function of the share done.

    Returns
    -------
    Partition
        With `centers`, which are float32 for float32 rows, and the minimized sum as `objective`.

    Warns
    -----
    ConvergenceWarning
        If the fit stopped at `max_iter`.
    DegenerateWarning
        If it found fewer than `n_clusters` clusters.

    Examples
    --------
    >>> from veche.cluster import kmeans
    >>> fit = kmeans([[0], [2], [10], [12]], 2)
    >>> fit.labels.tolist(), fit.centers.tolist(), fit.objective
    ([0, 0, 1, 1], [[1.0], [11.0]], 4.0)
    >>> fit.predict([[7]]).tolist()
    [1]
    """
    name = kernel_name(metric)
    if name not in ("euclidean", "sqeuclidean", "cosine", "cityblock"):
        raise ValueError(
            f"metric is {metric!r}; choose euclidean, cosine or cityblock, or use kmedoids"
        )
    rows, kind = as_matrix(X), KERNEL_NAMES.index(name)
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
    native.kmeans(rows, kind, fit, n_threads, progress)
    return fit.partition(Partition, "kmeans", CenterModel(fit.centers, fit.starts, kind))
