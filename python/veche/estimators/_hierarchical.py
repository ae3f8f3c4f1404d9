"""The estimators that cut a hierarchy."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from veche import cluster
from veche._inputs import as_count, as_number
from veche._typing import Floats, Integers
from veche.cluster import Partition
from veche.cluster._hierarchical import TreePartition
from veche.cluster._nearest_row import NearestForeignRow
from veche.distance._metric import MetricLike
from veche.estimators._clusterer import Clusterer
from veche.hierarchy._tree import cut_by_count


class TreeClusterer(Clusterer):
    """A clusterer that also shows its ``linkage_matrix_`` in scikit-learn's form."""

    @property
    def children_(self) -> Integers:
        """The two clusters of each merge, where merge s makes cluster n + s."""
        return self.linkage_matrix_[:, :2].astype(np.int64)

    @property
    def distances_(self) -> Floats:
        """The height of each merge."""
        return self.linkage_matrix_[:, 2]

    @property
    def n_leaves_(self) -> int:
        """The number of rows fitted."""
        return len(self.labels_)


@dataclass(eq=False, repr=False)
class AgglomerativeClustering(TreeClusterer):
    """Agglomerative clustering, with the parameters of scikit-learn's, and `predict`.

    Parameters
    ----------
    n_clusters : int or None, default 2
        The number of clusters; None with `distance_threshold`.
    metric : str or callable, default "euclidean"
        A metric of `veche.distance.pdist`, "precomputed", or a function from X to its distances.
    metric_params : dict, optional
        The metric's own arguments.
    linkage : str, default "ward"
        A method of `veche.hierarchy.linkage`.
    beta : float, default -0.25
        The parameter of the ``flexible`` linkage.
    distance_threshold : float, optional
        Undo as many merges as are at or above this height.
    connectivity : array-like, sparse matrix or callable, optional
        Which rows may merge. Such a hierarchy is built by scikit-learn, at its speed.
    memory, compute_full_tree, compute_distances
        Have no effect, as the whole hierarchy is always built, with its heights.
    n_threads, verbose : int
        The threads to use; whether a long fit shows a progress bar.

    Attributes
    ----------
    linkage_matrix_ : ndarray of shape (n - 1, 4)
        The hierarchy as SciPy's ``dendrogram`` takes it.
    labels_, n_clusters_, n_connected_components_
        As in scikit-learn, but clusters are numbered by first appearance.

    Examples
    --------
    >>> tree = AgglomerativeClustering(None, linkage="single", distance_threshold=5)
    >>> tree.fit_predict([[0], [1], [10], [12]]).tolist(), tree.distances_.tolist()
    ([0, 0, 1, 1], [1.0, 2.0, 9.0])
    """

    n_clusters: int | None = 2
    _: KW_ONLY
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None
    linkage: str = "ward"
    beta: float = -0.25
    distance_threshold: float | None = None
    connectivity: Any = None
    memory: Any = None
    compute_full_tree: bool | str = "auto"
    compute_distances: bool = False

    def _partition(self, rows: Any, arguments: dict[str, Any]) -> Partition:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold has to be set, the other None"
            )
        count = 1 if self.n_clusters is None else as_count(self.n_clusters, "n_clusters")
        metric, keywords = self.metric, self.metric_params or {}
        if callable(metric):
            rows, metric, keywords = metric(rows, **keywords), "precomputed", {}
        self.n_connected_components_ = 1
        if self.connectivity is not None:
            tree = self._constrained(rows, count, metric)
        else:
            options = {name: arguments[name] for name in ("beta", "n_threads", "progress")}
            tree = cluster.agglomerative(
                rows, count, method=self.linkage, metric=metric, **options, **keywords
            )
        if self.distance_threshold is not None:
            threshold = as_number(self.distance_threshold, "distance_threshold")
            if not threshold >= 0:
                raise ValueError(f"distance_threshold is {threshold}; it must be at least 0")
            tree.n_clusters = int(np.count_nonzero(tree.linkage[:, 2] >= threshold)) + 1
            tree.labels[:] = cut_by_count(tree.linkage, tree.n_clusters)  # the model shares them
        return tree

    def _constrained(self, rows: Any, count: int, metric: str) -> TreePartition:
        """Have scikit-learn build the hierarchy, as Veche's methods take no constraints."""
        from sklearn import cluster as peer

        if self.metric_params or callable(self.metric):
            raise ValueError("connectivity needs a metric that is a name, without metric_params")
        fitted = peer.AgglomerativeClustering(
            count,
            metric=metric,
            linkage=self.linkage,
            connectivity=self.connectivity,
            compute_full_tree=True,
            compute_distances=True,
        ).fit(rows)
        self.n_connected_components_ = fitted.n_connected_components_
        sizes = [1] * len(rows)
        for left, right in fitted.children_.tolist():
            sizes.append(sizes[left] + sizes[right])
        Z = np.column_stack([np.sort(fitted.children_), fitted.distances_, sizes[len(rows) :]])
        labels = cut_by_count(Z, count)
        return TreePartition(
            "agglomerative", labels, Z, NearestForeignRow(rows, labels, metric, {})
        )


@dataclass(eq=False, repr=False)
class Genie(TreeClusterer):
    """Single linkage that resists outliers. The parameters are those of `veche.cluster.genie`.

    Examples
    --------
    >>> Genie(2).fit_predict([[0], [1], [2], [3], [10], [11], [12], [13], [30]])
    array([0, 0, 0, 0, 1, 1, 1, 1, 1])
    """

    n_clusters: int = 2
    _: KW_ONLY
    gini_threshold: float = 0.3
    metric: MetricLike = "euclidean"
    metric_params: dict[str, Any] | None = None

    _function = cluster.genie
