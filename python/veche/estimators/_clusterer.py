"""The bases of the clusterers: running a function of `veche.cluster`, and keeping its result."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags, assert_all_finite, gen_batches

from veche._inputs import as_count, as_matrix, as_sample_weight
from veche._typing import Integers, RandomState, Reals
from veche._warnings import silenced
from veche.cluster import Partition
from veche.cluster._partition import Model
from veche.cluster._soft import SoftModel
from veche.distance import cdist
from veche.distance._metric import kernel_name
from veche.estimators._base import Estimator, as_generator, reissue
from veche.validity import silhouette

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_RENAMED = {"centers": "cluster_centers", "linkage": "linkage_matrix", "medoids": "medoid_indices"}
_BATCH_CELLS = 2**20


class NearestColumn(Model):
    """Places a row that is given as its distances to the rows fitted, by the nearest candidate."""

    def __init__(self, candidates: Integers | slice, labels: Integers) -> None:
        self.candidates = candidates
        self.labels = labels[candidates]

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        distances = as_matrix(X)[:, self.candidates]
        assert_all_finite(distances, input_name="X")
        return self.labels[distances.argmin(axis=1)]


class PartitionEstimator(Estimator):
    """Calls `_function`. Each field of its `Partition` becomes an attribute, with an underscore."""

    _function: ClassVar[Callable[..., Partition]]
    _refers_to_rows = True  # the model places rows by those fitted, so these must be ours alone
    _model_overlooks_gaps = False  # although the fit refuses them, as predict then must

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        return self._fit(X)

    def predict(self, X: ArrayLike) -> Integers:
        """Return each row's cluster, by the fitted model or else by the nearest row fitted."""
        rows = self._new_rows(X)
        if self._model_overlooks_gaps:
            assert_all_finite(rows, input_name="X")
        return self._current_model().predict(rows, self.n_threads)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._metric() == "precomputed"
        return tags

    def _metric(self) -> Any:
        return getattr(self, "metric", "euclidean")

    def _takes_tables(self) -> bool:
        return kernel_name(self._metric()) == "gower"

    def _takes_gaps(self) -> bool:
        return kernel_name(self._metric()) in ("gower", "nan_euclidean")

    def _current_model(self) -> Any:
        return self._model

    def _fit(self, X: Any, **weights: Any) -> Self:
        rows = self._training_rows(X)
        if self._refers_to_rows and self._metric() != "precomputed" and not self._takes_tables():
            rows = rows.copy()
        with silenced() as held:
            partition = self._partition(rows, self._arguments() | weights)
        self._keep(partition)
        reissue(held)
        return self

    def _partition(self, rows: Any, arguments: dict[str, Any]) -> Partition:
        return type(self)._function(rows, **arguments)

    def _keep(self, partition: Partition) -> None:
        for field, value in vars(partition).items():
            name = _RENAMED.get(field, field) + "_"
            if value is None:
                self.__dict__.pop(name, None)
            elif field not in ("method", "_model"):
                setattr(self, name, value)
        self._model = partition._model
        if self._metric() == "precomputed":
            candidates = (
                np.sort(partition.medoids) if hasattr(partition, "medoids") else slice(None)
            )
            self._model = NearestColumn(candidates, partition.labels)
        if isinstance(self._model, SoftModel):  # it needs them only for the partition's memberships
            self._model.rows = np.empty((0, 0))

    def _best(self, rows: Reals, arguments: dict[str, Any], starts: Iterable[Any]) -> Partition:
        """Return the best of a fit from each start, with the warnings of that fit alone."""

        def attempt(start: Any) -> tuple[Any, Any]:
            with silenced() as held:
                return type(self)._function(rows, **arguments | {"init": start}), held

        # Rounding alone must not prefer a later start that has only numbered the clusters anew.
        partition, held = min(
            map(attempt, starts), key=lambda fit: float(f"{fit[0].objective:.9g}")
        )
        reissue(held)
        return partition


class Weighted(PartitionEstimator):
    """For a function that takes ``sample_weight``."""

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X, each counting as often as its weight. `y` is ignored."""
        return self._fit(X, sample_weight=sample_weight)

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Integers:
        """Cluster the rows of X as `fit` does, and return their labels."""
        return self.fit(X, y, sample_weight).labels_


class Clusterer(ClusterMixin, PartitionEstimator):
    """A clusterer that is scored by its silhouette."""

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the mean silhouette of the rows of X as predicted; 0 if all share one cluster."""
        rows = self._new_rows(X)
        labels = self._model.predict(rows, self.n_threads)
        metric, keywords = self._metric(), getattr(self, "metric_params", None) or {}
        if metric == "precomputed" and len(rows) != self.n_features_in_:
            raise ValueError(
                "a silhouette needs the distances among the rows scored, so with "
                "metric='precomputed' only the rows fitted have one; pass another scoring"
            )
        if metric == "euclidean" and self._takes_gaps() and np.isnan(rows).any():
            metric = "nan_euclidean"
        return separation(rows, labels, metric=metric, n_threads=self.n_threads, **keywords)


class CenterClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    """A clusterer that measures rows from its centers, and is scored by its objective."""

    _refers_to_rows = False

    def transform(self, X: ArrayLike) -> Reals:
        """Return the distance from each row to each center."""
        return self._distances(self._new_rows(X))

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the objective that the fitted centers leave on the rows of X."""
        rows = self._new_rows(X)
        weights = as_sample_weight(sample_weight, len(rows))
        batches = gen_batches(len(rows), _BATCH_CELLS // self._n_features_out + 1)
        costs = np.concatenate([self._costs(rows[batch]) for batch in batches], dtype=np.float64)
        return -float(costs.sum() if weights is None else costs @ weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _distances(self, rows: Reals) -> Reals:
        metric = "euclidean" if kernel_name(self._metric()) == "sqeuclidean" else self._metric()
        centers = self.cluster_centers_
        try:
            return cdist(rows, centers, metric, n_threads=self.n_threads)
        except ValueError:
            gaps = np.isnan(rows)
            if not (self._takes_gaps() and gaps.any()):
                raise
        # A gap adds nothing to a distance, as if the row had the center's value there.
        return np.hstack([cdist(np.where(gaps, c, rows), [c], metric) for c in centers])

    def _costs(self, rows: Reals) -> Reals:
        """Return what each row adds to the objective."""
        return np.square(least(self._distances(rows)), dtype=np.float64)


def separation(rows: Any, labels: Integers, **options: Any) -> float:
    """Return the silhouette of the rows that have a cluster, or 0 unless they have several."""
    is_divided = np.count_nonzero(np.bincount(labels[labels >= 0])) > 1
    return silhouette(rows, labels, noise="omit", **options) if is_divided else 0.0


def least(distances: Reals) -> Reals:
    """Return the least of each row; for short rows, several times faster than ``min(axis=1)``."""
    return distances[np.arange(len(distances)), distances.argmin(axis=1)]


def random_rows(
    rows: Reals, n_clusters: int, sample_weight: ArrayLike | None, random_state: RandomState
) -> Reals:
    """Draw starting centers as scikit-learn does, and fill their gaps with the columns' means."""
    weights = as_sample_weight(sample_weight, len(rows))
    shares = np.ones(len(rows)) if weights is None else weights
    if as_count(n_clusters, "n_clusters") > (available := np.count_nonzero(shares > 0)):
        raise ValueError(
            f"{n_clusters} clusters are too many: only {available} rows have a weight above zero"
        )
    drawn = as_generator(random_state).choice(len(rows), n_clusters, False, shares / shares.sum())
    centers = rows[drawn]
    if (gaps := np.isnan(centers)).any():
        centers = np.where(gaps, np.nanmean(rows, axis=0), centers)
    return centers
