"""The estimators whose clusters have centers."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_array

from veche import cluster
from veche._inputs import as_choice, as_count, as_matrix
from veche._native import distance as native
from veche._typing import Floats, RandomState, Reals
from veche.cluster import Partition
from veche.cluster._centers import CenterModel
from veche.cluster._nearest_row import NearestForeignRow
from veche.distance import cdist
from veche.distance._metric import MetricLike, kernel_name
from veche.distance._pairwise import common_dtype
from veche.estimators._base import as_generator
from veche.estimators._clusterer import CenterClusterer, Clusterer, Weighted, least, random_rows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_RANDOM_STARTS = 10


@dataclass(eq=False, repr=False)
class KMeans(Weighted, CenterClusterer):
    """k-means, with the parameters of scikit-learn's. See `veche.cluster.kmeans`.

    Parameters
    ----------
    n_clusters : int, default 8
        The number of clusters.
    init : "k-means++", "random", array-like of shape (n_clusters, d), or callable
        The starting centers. A function is called as ``init(X, n_clusters, random_state=...)``.
    n_init : int or "auto"
        The starts to try. "auto" is 10 for "random" or a function, and otherwise 1.
    max_iter, tol, metric, random_state, n_threads
        As in `veche.cluster.kmeans`.
    copy_x : bool
        Has no effect, as X is never written to.
    algorithm : {"lloyd", "elkan"}
        Has no effect, as the two give the same result.
    verbose : int
        Above 0, a long fit shows a progress bar.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, d)
        Predictions follow any change to them. If X has too few distinct rows, some are repeated.
    labels_, inertia_, n_iter_, converged_, n_clusters_
        From the `Partition`, whose objective is the inertia.

    Examples
    --------
    >>> kmeans = KMeans(2).fit([[0], [2], [10], [12]])
    >>> kmeans.labels_.tolist(), kmeans.inertia_, kmeans.transform([[4]]).tolist()
    ([0, 0, 1, 1], 4.0, [[3.0, 7.0]])
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: Any = "k-means++"
    n_init: int | str = "auto"
    max_iter: int = 300
    tol: float = 1e-4
    metric: str = "euclidean"
    random_state: RandomState = 0
    copy_x: bool = True
    algorithm: str = "lloyd"

    _function = cluster.kmeans
    _unused = ("copy_x", "algorithm")
    _takes_sparse = True

    def _takes_gaps(self) -> bool:
        return kernel_name(self.metric) != "cosine"

    def _partition(self, rows: Reals, arguments: dict[str, Any]) -> Partition:
        as_choice(self.algorithm, "algorithm", ("lloyd", "elkan"))
        init, k = self.init, self.n_clusters
        is_drawn = callable(init) or (
            isinstance(init, str) and as_choice(init, "init", ("k-means++", "random")) == 1
        )
        if self.n_init == "auto":
            arguments["n_init"] = _RANDOM_STARTS if is_drawn else 1
        if not is_drawn:
            return cluster.kmeans(rows, **arguments)
        generator, weights = as_generator(self.random_state), arguments["sample_weight"]
        starts = (
            init(rows, k, random_state=generator)
            if callable(init)
            else random_rows(rows, k, weights, generator)
            for _ in range(as_count(arguments["n_init"], "n_init"))
        )
        return self._best(rows, arguments, starts)

    def _keep(self, partition: Partition) -> None:
        super()._keep(partition)
        self.inertia_ = partition.objective
        if partition.n_clusters < self.n_clusters:
            repeated = np.arange(self.n_clusters) % partition.n_clusters
            self.cluster_centers_: Reals = self._model.centers[repeated]

    def _current_model(self) -> Any:
        if self.cluster_centers_ is self._model.centers:
            return self._model
        centers = as_matrix(self.cluster_centers_, "cluster_centers_")
        return CenterModel(centers, None, self._model.kind)

    def _costs(self, rows: Reals) -> Reals:
        if kernel_name(self.metric) not in ("euclidean", "sqeuclidean"):
            return least(self._distances(rows))
        labels = self._current_model().predict(rows, self.n_threads)
        offsets = np.asarray(self.cluster_centers_, np.float64).take(labels, axis=0)
        offsets -= rows
        offsets[np.isnan(offsets)] = 0  # a gap adds nothing
        return np.einsum("ij,ij->i", offsets, offsets)


@dataclass(eq=False, repr=False)
class KMedoids(Weighted, CenterClusterer):
    """k-medoids in any metric. The parameters are those of `veche.cluster.kmedoids`.

    With ``metric="precomputed"``, a new row is given as its distances to the rows fitted.

    Attributes
    ----------
    labels_, medoid_indices_, cluster_centers_, inertia_, n_iter_, converged_, n_clusters_
        From the `Partition`, whose objective is the inertia.

    Examples
    --------
    >>> KMedoids(2).fit([[0], [1], [3], [10], [11], [19]]).medoid_indices_
    array([1, 4])
    """

    n_clusters: int = 8
    _: KW_ONLY
    metric: MetricLike = "euclidean"
    metric_params: dict[str, Any] | None = None
    init: ArrayLike = "k-means++"
    n_init: int = 1
    max_iter: int = 100
    random_state: RandomState = 0

    _function = cluster.kmedoids
    _refers_to_rows = True  # for the scales of a metric such as Mahalanobis's

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)

    def _keep(self, partition: Partition) -> None:
        super()._keep(partition)
        self.inertia_ = partition.objective

    def _distances(self, rows: Reals) -> Reals:
        model: Any = self._model
        if self.metric == "precomputed":
            return check_array(rows[:, self.medoid_indices_], input_name="X")
        medoids = model.rows[np.argsort(model.labels)]
        if isinstance(model, NearestForeignRow):
            return cdist(rows, medoids, model.metric, **model.keywords)
        queries, medoids = common_dtype(model.metric.rows(rows), medoids)
        distances = np.empty((len(queries), len(medoids)), medoids.dtype)
        native.cdist(queries, medoids, model.metric, distances, self.n_threads, None)
        return distances

    def _costs(self, rows: Reals) -> Reals:
        return least(self._distances(rows))


@dataclass(eq=False, repr=False)
class KEtalons(CenterClusterer):
    """Running means in one pass. The parameters are those of `veche.cluster.k_etalons`.

    Examples
    --------
    >>> KEtalons(2).fit([[0], [10], [2], [12], [4]]).cluster_centers_.tolist()
    [[2.0], [11.0]]
    """

    n_clusters: int = 2
    _: KW_ONLY
    init: ArrayLike = "first"
    random_state: RandomState = 0

    _function = cluster.k_etalons
    _model_overlooks_gaps = True


class Graded(Weighted):
    """For a function whose model grades each row's membership of each cluster."""

    _refers_to_rows = False

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return how much each row belongs to each cluster. Rows sum to 1."""
        rows = self._new_rows(X)
        return self._current_model().memberships(rows, self.n_threads)


@dataclass(eq=False, repr=False)
class FuzzyCMeans(Graded, CenterClusterer):
    """Fuzzy c-means. The parameters are those of `veche.cluster.fuzzy_cmeans`.

    Examples
    --------
    >>> FuzzyCMeans(2).fit([[0], [2], [8], [10]]).predict_proba([[3]]).round(2)
    array([[0.9, 0.1]])
    """

    n_clusters: int = 2
    _: KW_ONLY
    m: float | None = None
    init: ArrayLike | None = None
    n_init: int | None = None
    max_iter: int = 3000
    tol: float = 1e-6
    random_state: RandomState = 0

    _function = cluster.fuzzy_cmeans

    def _takes_gaps(self) -> bool:
        return True

    def _costs(self, rows: Reals) -> Reals:
        masses = self._model.memberships(rows, self.n_threads) ** self.m_
        distances = self._distances(rows)
        return np.einsum("ij,ij,ij->i", masses, distances, distances)


@dataclass(eq=False, repr=False)
class UnascertainedMeans(Graded, Clusterer):
    """Means with learned ``feature_weights_``, as by `veche.cluster.unascertained_means`.

    Examples
    --------
    >>> X = [[0, 1], [0, 3], [1, 2], [9, 1], [8, 2], [9, 3]]
    >>> UnascertainedMeans(2).fit(X).feature_weights_.round(2)
    array([1., 0.])
    """

    n_clusters: int = 2
    _: KW_ONLY
    mass: str = "own"
    init: ArrayLike | None = None
    n_init: int = 1
    max_iter: int = 1000
    tol: float = 1e-6
    random_state: RandomState = 0

    _function = cluster.unascertained_means
    _model_overlooks_gaps = True
