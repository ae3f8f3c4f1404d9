"""The estimators of the classical methods, and of the exact one."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from veche import cluster
from veche._typing import RandomState
from veche.estimators._clusterer import Clusterer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(eq=False, repr=False)
class Forel(Clusterer):
    """Clusters taken by a drifting ball. The parameters are those of `veche.cluster.forel`.

    Examples
    --------
    >>> Forel(radius=1.5).fit_predict([[0], [1], [2], [10], [11], [20]])
    array([0, 0, 0, 1, 1, 2])
    """

    n_clusters: int | None = None
    _: KW_ONLY
    radius: float | None = None
    n_init: int = 3
    random_state: RandomState = 0

    _function = cluster.forel


@dataclass(eq=False, repr=False)
class BallCover(Clusterer):
    """A cover by balls. The parameters are those of `veche.cluster.ball_cover`.

    Examples
    --------
    >>> BallCover(2).fit([[0], [1], [2], [6], [9], [12]]).radii_
    array([1., 3.])
    """

    n_clusters: int = 2
    _: KW_ONLY
    metric: str = "euclidean"
    metric_params: dict[str, Any] | None = None
    n_init: int = 10
    sample_size: int = 512
    random_state: RandomState = 0

    _function = cluster.ball_cover


@dataclass(eq=False, repr=False)
class DynamicClustering(Clusterer):
    """Diday's dynamic clusters. The parameters are those of `veche.cluster.dynamic`.

    Examples
    --------
    >>> DynamicClustering(2).fit([[0], [1], [2], [10], [11], [12]]).cluster_centers_.tolist()
    [[1.0], [11.0]]
    """

    n_clusters: int = 2
    _: KW_ONLY
    kernel: str = "medoid"
    n_typical: int = 3
    init: ArrayLike = "k-means++"
    n_init: int = 3
    max_iter: int = 1000
    random_state: RandomState = 0

    _function = cluster.dynamic
    _refers_to_rows = False

    def _takes_gaps(self) -> bool:
        return self.kernel == "mean"


@dataclass(eq=False, repr=False)
class SequentialClustering(Clusterer):
    """Clusters grown row by row. The parameters are those of `veche.cluster.sequential`.

    Examples
    --------
    >>> SequentialClustering(2).fit_predict([[0], [1], [2], [10], [11], [12]])
    array([0, 0, 0, 1, 1, 1])
    """

    n_clusters: int = 2
    _: KW_ONLY
    init: ArrayLike | None = None
    random_state: RandomState = 0

    _function = cluster.sequential


@dataclass(eq=False, repr=False)
class ExactClustering(Clusterer):
    """The provably best partition. The parameters are those of `veche.cluster.exact`.

    Examples
    --------
    >>> best = ExactClustering(2).fit([[1], [2], [4], [7], [11], [16]])
    >>> best.objective_, best.optimal_
    (33.5, True)
    """

    n_clusters: int = 2
    _: KW_ONLY
    objective: str = "squares"
    algorithm: str = "auto"
    budget: float = 5e9
    metric: str = "euclidean"
    metric_params: dict[str, Any] | None = None

    _function = cluster.exact
    _model_overlooks_gaps = True
