"""The whole analysis as a clusterer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Self

from sklearn.base import ClusterMixin

import veche
from veche._typing import Integers, RandomState
from veche.estimators._base import Estimator
from veche.estimators._clusterer import separation

if TYPE_CHECKING:
    from veche.analysis import Assignment


@dataclass(eq=False, repr=False)
class CommitteeClustering(ClusterMixin, Estimator):
    """Clustering by committee. The parameters are those of `veche.analyze`.

    X may be a data frame of numbers, categories and dates, with gaps, in any units.

    Attributes
    ----------
    labels_, confidence_, runner_up_, flags_, n_clusters_
        From the analysis. One cluster means that none were found.
    analysis_ : Analysis
        With the profiles, rules and warnings, and ``report`` and ``save``. It holds the table.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 3)) + 8 * (np.arange(200) % 2)[:, None]
    >>> committee = CommitteeClustering().fit(X)
    >>> committee.n_clusters_, committee.predict([[8, 8, 8]]).tolist()
    (2, [1])
    """

    n_clusters: int | str = "auto"
    _: KW_ONLY
    members: Sequence[Any] | None = None
    ignore: Any = ()
    types: Mapping[str, str] | None = None
    random_state: RandomState = 0

    def fit(self, X: Any, y: object = None) -> Self:
        """Analyze the table X. `y` is ignored."""
        table = self._training_rows(X)
        if len(table) == 1:
            raise ValueError("X has only one sample, so there is nothing to cluster")
        self._run(veche.analyze, table)
        self.labels_, self.confidence_, self.runner_up_, self.flags_ = self._model.assignment
        self.n_clusters_ = self._model.n_clusters
        return self

    @property
    def analysis_(self) -> veche.Analysis:
        """The whole result."""
        return self._model

    def assign(self, X: Any) -> Assignment:
        """Return each row's label, confidence, runner-up and flags."""
        table = self._new_rows(X)
        return self._model.assign(table, n_threads=self.n_threads)

    def predict(self, X: Any) -> Integers:
        """Return each row's cluster, or -1 for a row with no value in any column used."""
        return self.assign(X).labels

    def score(self, X: Any, y: object = None) -> float:
        """Return the mean silhouette of the rows of X, in the columns in use, scaled by range."""
        table, model = self._new_rows(X), self._model
        rows = model._classifier.features.views(model._schema.encode(table)).plain
        labels = model.predict(table, n_threads=self.n_threads)
        return separation(rows, labels, n_threads=self.n_threads)

    def _takes_tables(self) -> bool:
        return True
