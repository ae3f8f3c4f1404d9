"""Building a hierarchy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import as_array, as_choice, as_number, as_sample_weight
from veche._native import hierarchy as native
from veche._progress import as_callback, stage
from veche._typing import Floats, Progress
from veche.distance._metric import PLAIN, MetricLike, kernel_name
from veche.distance._objects import Objects, as_objects

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# In the order of veche_linkage_method.
_METHODS = (
    "single",
    "complete",
    "average",
    "weighted",
    "centroid",
    "median",
    "ward",
    "flexible",
    "within",
)


def linkage(
    y: ArrayLike,
    method: str = "single",
    metric: MetricLike = "euclidean",
    optimal_ordering: bool = False,
    *,
    sample_weight: ArrayLike | None = None,
    beta: float = -0.25,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Floats:
    """Merge the closest two clusters until one is left.

    Parameters
    ----------
    y : array-like of shape (n, d) or (n * (n - 1) // 2,)
        Rows, or a condensed matrix of distances, which are finite and not negative.
    method : str, default "single"
        ``single``, ``complete``, ``average``, ``weighted``, ``centroid``, ``median``, ``ward``,
        ``flexible`` or ``within``. Centroid, median and Ward need Euclidean distances.
    metric : str or callable, default "euclidean"
        A metric of `veche.distance.pdist`, or ``precomputed`` if `y` is a square matrix of
        distances. A condensed matrix needs none.
    optimal_ordering : bool, default False
        Swap children so that the distances between successive leaves have the least sum.
    sample_weight : array-like of shape (n,), optional
        An object of weight w stands for w copies that have merged already. Weights are above 0,
        and at least 1 for ``flexible`` and ``within``.
    beta : float, default -0.25
        The flexible method's parameter, from -1 (compact clusters) up to 1 (chains).
    n_threads : int, optional
        By default, every CPU that the process may use.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.
    **kwargs
        The metric's parameters, as in `veche.distance.pdist`.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        SciPy's linkage matrix. Row s holds two clusters, the height at which they merge into
        cluster n + s, and the number of objects in it.

    Examples
    --------
    >>> linkage([[0], [1], [3], [7]], "complete")
    array([[0., 1., 1., 2.],
           [2., 4., 3., 3.],
           [3., 5., 7., 4.]])
    """
    plain = not (optimal_ordering or kwargs) and sample_weight is None and type(beta) is float
    if plain and type(metric) is type(method) is str and metric in PLAIN and method in _METHODS:
        Z = native.plain_linkage(
            y, _METHODS.index(method), PLAIN[metric], beta, n_threads, progress
        )
        if Z is not None:
            return Z
    metric = _metric_for(y, "y", metric)
    code = method_code(method, metric)
    objects = as_objects(y, metric, kwargs)
    if not optimal_ordering:
        return link(objects, code, beta, sample_weight, n_threads, progress)
    report = as_callback(progress)
    Z = link(objects, code, beta, sample_weight, n_threads, stage(report, 0, 0.1))
    native.order_leaves(objects, Z, n_threads, stage(report, 0.1, 1))
    return Z


def divisive(
    X: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Floats:
    """Split the widest cluster until only single objects are left (DIANA).

    The object farthest from the others, on average, starts a splinter group. Others join it, one at
    a time, for as long as one is closer on average to the group than to the rest.

    Parameters
    ----------
    X : array-like of shape (n, d) or (n * (n - 1) // 2,)
        Rows, or a condensed matrix of distances.
    metric, n_threads, progress, **kwargs
        As in `linkage`.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        A linkage matrix, whose heights are the diameters of the clusters split.

    Examples
    --------
    >>> divisive([[0], [1], [5], [7]])
    array([[0., 1., 1., 2.],
           [2., 3., 2., 2.],
           [4., 5., 7., 4.]])
    """
    objects = as_objects(X, _metric_for(X, "X", metric), kwargs)
    Z = np.empty((objects.n - 1, 4))
    native.divisive(objects, Z, n_threads, progress)
    return Z


def _metric_for(values: ArrayLike, name: str, metric: MetricLike) -> MetricLike:
    is_table = hasattr(values, "columns")
    return metric if is_table or as_array(values, name).ndim != 1 else "precomputed"


def method_code(method: str, metric: MetricLike) -> int:
    """Return the method's number, unless it cannot work with a metric that C will never see."""
    foreign = metric != "precomputed" and kernel_name(metric) is None
    if foreign and method in ("centroid", "median", "ward"):
        raise ValueError(f"{method} needs a Euclidean metric, not {metric!r}; use average linkage")
    return as_choice(method, "method", _METHODS)


def link(
    objects: Objects,
    method: int,
    beta: float,
    sample_weight: ArrayLike | None,
    n_threads: int | None,
    progress: Progress,
) -> Floats:
    """Return the linkage matrix of prepared objects."""
    weights = as_sample_weight(sample_weight, objects.n)
    return native.linkage(objects, method, as_number(beta, "beta"), weights, n_threads, progress)
