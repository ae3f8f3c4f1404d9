"""The classifiers of `veche.recognize`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from veche import recognize
from veche._inputs import as_matrix, as_sample_weight
from veche._typing import Floats, RandomState
from veche.distance._metric import MetricLike
from veche.estimators._base import Estimator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, Estimator):
    """Calls `_function`, on numbers or on a table of any columns."""

    ignore: Sequence[str] = ()
    types: Mapping[str, str] | None = None

    _function: ClassVar[Callable[..., recognize.Classifier]]

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn the classes y of the rows of X."""
        table = self._training_rows(X)
        self._require(y)
        labels = np.asanyarray(y)
        if labels.ndim != 1:
            labels = column_or_1d(labels, warn=True)
        if labels.dtype.kind in "fc":  # only these can be measurements, and the check sorts them
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        self._run(type(self)._function, table, labels)
        self.classes_ = self._model.classes
        return self

    @property
    def model_(self) -> Any:
        """The function's result, with its reasons and ``save``."""
        return self._model

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class."""
        table = self._new_rows(X)
        return self._model.predict(table, n_threads=self.n_threads)

    def _takes_tables(self) -> bool:
        return True


class ProbabilisticClassifier(Classifier):
    """For a function whose result has probabilities."""

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each of ``classes_``."""
        table = self._new_rows(X)
        return self._model.predict_proba(table, n_threads=self.n_threads)


@dataclass(eq=False, repr=False)
class EtalonClassifier(Classifier):
    """The nearest class mean. The parameters are those of `veche.recognize.etalons`.

    Like ``NearestCentroid``, it uses every column of a frame that holds only numbers.

    Examples
    --------
    >>> classifier = EtalonClassifier().fit([[0], [2], [7], [9]], ["low", "low", "high", "high"])
    >>> classifier.predict([[4], [5]]).tolist(), classifier.centroids_.tolist()
    (['low', 'high'], [[8.0], [1.0]])
    """

    metric: MetricLike = "euclidean"
    _: KW_ONLY
    metric_params: dict[str, Any] | None = None
    method: str = "nearest"
    scale: str | None = "auto"

    _function = recognize.etalons
    _unused = ("progress",)

    @property
    def centroids_(self) -> Floats:
        """The etalon of each class."""
        return self._model.etalons

    def decision_function(self, X: Any) -> Floats:
        """Return minus the distance to each class; for two, how much nearer the second one is."""
        table = self._new_rows(X)
        distances = self._model.distances(table, n_threads=self.n_threads)
        return distances[:, 0] - distances[:, 1] if len(self.classes_) == 2 else -distances

    def _training_rows(self, X: Any) -> Any:
        table = super()._training_rows(X)
        dtypes = getattr(table, "dtypes", [None])
        is_numeric = all(getattr(dtype, "kind", "O") in "biuf" for dtype in dtypes)
        return as_matrix(table) if is_numeric and not (len(self.ignore) or self.types) else table


@dataclass(eq=False, repr=False, kw_only=True)
class SplittingEtalonClassifier(Classifier):
    """Levels of spheres. The parameters are those of `veche.recognize.splitting_etalons`.

    Examples
    --------
    >>> X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
    >>> SplittingEtalonClassifier().fit(X, y).score(X, y)
    1.0
    """

    max_levels: int | None = None
    accuracy: float = 1.0
    reject: bool = False
    scale: str | None = "auto"

    _function = recognize.splitting_etalons

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. A row that is refused counts as wrong."""
        predicted, labels = self.predict(X), column_or_1d(y)
        check_consistent_length(predicted, labels)
        weights = as_sample_weight(sample_weight, len(labels))
        return float(np.average(predicted == labels, weights=weights))


@dataclass(eq=False, repr=False, kw_only=True)
class RuleClassifier(ProbabilisticClassifier):
    """A weighted vote of short rules. The parameters are those of `veche.recognize.rules`.

    Examples
    --------
    >>> X, y = [[3.1], [3.4], [3.6], [4.7], [5.2], [5.5]], ["hen"] * 3 + ["goose"] * 3
    >>> print(*RuleClassifier().fit(X, y).model_.explain([5]))
    goose if x1 > 4
    """

    n_rules: int = 10
    random_state: RandomState = 0

    _function = recognize.rules
    _unused = ("n_threads",)


@dataclass(eq=False, repr=False, kw_only=True)
class EnsembleClassifier(ProbabilisticClassifier):
    """A committee of classifiers. The parameters are those of `veche.recognize.ensemble`.

    Examples
    --------
    >>> X, y = [[x] for x in (*range(10), *range(50, 60))], [0] * 10 + [1] * 10
    >>> EnsembleClassifier(members=["etalons", "linear"]).fit(X, y).model_.accuracy
    1.0
    """

    members: Sequence[str] | None = None
    random_state: RandomState = 0

    _function = recognize.ensemble
