"""Local polynomial models as a regressor."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Self

from sklearn.base import MultiOutputMixin, RegressorMixin

from veche import identify
from veche._inputs import as_reals
from veche._typing import RandomState
from veche.estimators._base import Estimator
from veche.identify._graph import Clusters, Degree
from veche.identify._lstsq import Numbers

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(eq=False, repr=False)
class LocalRegression(MultiOutputMixin, RegressorMixin, Estimator):
    """A polynomial per cluster of the inputs. The parameters are those of `veche.identify.fit`.

    Attributes
    ----------
    model_ : LocalModel
        It prints as equations, and has ``terms``, ``extrapolates``, ``control`` and ``save``.
    coef_ : ndarray of shape (n_clusters, n_terms) or (n_clusters, n_terms, n_targets)
        The coefficients of ``model_.terms``, of which the first is the constant.
    n_clusters_ : int
        The number of clusters.

    Examples
    --------
    >>> X = [[-3], [-2], [-1], [1], [2], [3]]
    >>> LocalRegression(2, degree=1).fit(X, [3, 2, 1, 1, 2, 3]).predict([[-5], [4]]).round(9)
    array([5., 4.])
    """

    n_clusters: Clusters = 1
    _: KW_ONLY
    degree: Degree = 2
    ridge: float = 0.0
    shuffle: bool = True
    random_state: RandomState = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the polynomials to one target or several. A row with a gap is left out."""
        rows = self._training_rows(X)
        self._require(y)
        is_named = hasattr(self, "feature_names_in_")  # the equations then use the names
        self._run(identify.fit, X if is_named else rows, as_reals(y, "y"))
        self.n_clusters_ = self._model.n_clusters
        return self

    @property
    def model_(self) -> identify.LocalModel:
        """The whole result."""
        return self._model

    @property
    def coef_(self) -> Numbers:
        """The coefficients in the columns' own units."""
        return self._model.coef

    def predict(self, X: ArrayLike) -> Numbers:
        """Predict each row by the polynomial of its nearest center; NaN for a row with a gap."""
        rows = self._new_rows(X)
        return self._model.predict(rows, n_threads=self.n_threads)

    def _takes_gaps(self) -> bool:
        return True
