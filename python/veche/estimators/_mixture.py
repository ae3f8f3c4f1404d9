"""The Gaussian mixture, under the names of scikit-learn's."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from veche import cluster
from veche._inputs import FLOAT64, as_choice, as_count, as_reals, as_sample_weight
from veche._typing import Floats, Integers, RandomState, Reals
from veche._warnings import silenced
from veche.cluster import Partition
from veche.cluster._soft import count_starts
from veche.estimators._base import as_generator
from veche.estimators._centers import Graded
from veche.estimators._clusterer import random_rows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_STARTS = ("kmeans", "k-means++", "random", "random_from_data")
_PARAMETER_OF = {
    "n_clusters": "n_components",
    "init": "means_init",
    "init_weights": "weights_init",
    "init_covariances": "precisions_init",
}
_ROUNDING = 1e-5  # the asymmetry that inverting a float32 matrix can leave


@dataclass(eq=False, repr=False)
class GaussianMixture(DensityMixin, Graded):
    """A Gaussian mixture, with the parameters of scikit-learn's and the defaults of Veche's.

    Parameters
    ----------
    n_components : int, default 1
        The number of components.
    covariance_type, tol, reg_covar, max_iter, n_init, random_state, n_threads
        As in `veche.cluster.gaussian_mixture`.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}
        The components start as the clusters of k-means, of its first step, of random labels, or of
        the rows nearest to some random rows.
    weights_init, means_init, precisions_init : array-like, optional
        Starting values, shaped as the attributes. With `means_init`, any that are not given are
        those of the rows nearest to each mean.
    warm_start : bool
        Start each fit after the first from the fitted parameters, if it has as many components.
    verbose, verbose_interval : int
        If `verbose` is above 0, a long fit shows a progress bar, which needs no interval.

    Attributes
    ----------
    weights_, means_, covariances_ : ndarray
        The parameters. Predictions follow any change to them.
    lower_bound_ : float
        Their mean log-likelihood on the rows fitted.
    labels_, n_iter_, converged_, collapsed_, redundant_, bic_, icl_
        From the `MixturePartition`.

    Examples
    --------
    >>> mixture = GaussianMixture(2).fit([[0], [1], [2], [10], [14], [18]])
    >>> mixture.means_.round(1).tolist(), mixture.predict([[5]]).tolist()
    ([[1.0], [14.0]], [1])
    """

    n_components: int = 1
    _: KW_ONLY
    covariance_type: str = "full"
    tol: float = 1e-5
    reg_covar: ArrayLike | None = None
    max_iter: int = 1000
    n_init: int | None = None
    init_params: str = "kmeans"
    weights_init: ArrayLike | None = None
    means_init: ArrayLike | None = None
    precisions_init: ArrayLike | None = None
    random_state: RandomState = 0
    warm_start: bool = False
    verbose_interval: int = 10

    _function = cluster.gaussian_mixture
    _unused = ("warm_start", "verbose_interval", "init_params")

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the mixture to the rows of X, each counting as often as its weight."""
        try:
            super().fit(X, y, sample_weight)
        except ValueError as error:
            argument, _, fault = str(error).partition(" ")
            if argument not in _PARAMETER_OF:
                raise
            raise ValueError(f"{_PARAMETER_OF[argument]} {fault}") from None
        weights = as_sample_weight(sample_weight, len(self.labels_))
        self.lower_bound_ = -self.objective_ / (
            len(self.labels_) if weights is None else weights.sum()
        )
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """Return the logarithm of the density at each row."""
        rows = self._new_rows(X)
        return self._current_model().log_density(rows, self.n_threads)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the mean log-likelihood of the rows."""
        return float(self.score_samples(X).mean())

    def bic(self, X: ArrayLike) -> float:
        """Return the Bayesian information criterion on X. Lower is better."""
        log_densities = self.score_samples(X)
        return float(self._n_parameters() * np.log(len(log_densities)) - 2 * log_densities.sum())

    def aic(self, X: ArrayLike) -> float:
        """Return Akaike's information criterion on X. Lower is better."""
        return float(-2 * self.score_samples(X).sum() + 2 * self._n_parameters())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Integers]:
        """Return rows drawn from the mixture, and their components, which are in order."""
        check_is_fitted(self)
        generator, (k, d) = as_generator(self.random_state), np.shape(self.means_)
        counts = generator.multinomial(as_count(n_samples, "n_samples"), self.weights_)
        rows = generator.standard_normal((n_samples, d))
        covariances = np.asarray(self.covariances_)
        if self._is_correlated():
            covariances = np.broadcast_to(covariances, (k, d, d))
        parts = np.split(rows, counts.cumsum()[:-1])
        for part, mean, spread in zip(parts, self.means_, covariances, strict=True):
            is_matrix = spread.ndim == 2
            part[:] = mean + (
                part @ np.linalg.cholesky(spread).T if is_matrix else part * spread**0.5
            )
        return rows, np.repeat(np.arange(k), counts)

    @cached_property
    def precisions_cholesky_(self) -> Floats:
        """The upper triangular U for which U U' is each precision; made when first asked for."""
        if not self._is_correlated():
            return 1 / np.sqrt(self.covariances_)
        return np.triu(np.linalg.inv(np.linalg.cholesky(self.covariances_)).mT)

    @cached_property
    def precisions_(self) -> Floats:
        """The inverses of the covariances; made when first asked for."""
        factors = self.precisions_cholesky_
        return factors @ factors.mT if self._is_correlated() else factors**2

    def __sklearn_is_fitted__(self) -> bool:
        return vars(self).keys() >= {"weights_", "means_", "covariances_"}

    def _is_correlated(self) -> bool:
        return self.covariance_type in ("full", "tied")

    def _takes_gaps(self) -> bool:
        return not self._is_correlated()

    def _n_parameters(self) -> int:
        k, d = np.shape(self.means_)
        n_spreads = np.size(self.covariances_)
        if self._is_correlated():
            n_spreads = n_spreads // d * (d + 1) // 2
        return int(k - 1 + k * d + n_spreads)

    def _partition(self, rows: Reals, arguments: dict[str, Any]) -> Partition:
        as_choice(self.init_params, "init_params", _STARTS)
        k = as_count(self.n_components, "n_components")
        arguments |= {name: arguments.pop(ours) for name, ours in _PARAMETER_OF.items()}
        arguments["init_covariances"] = self._inverted(self.precisions_init)
        if self.warm_start and self.__sklearn_is_fitted__() and len(self.means_) == k:
            arguments |= self._as_start()
        if arguments["init"] is not None or self.init_params == "kmeans":
            return cluster.gaussian_mixture(rows, **arguments)
        generator, weights = as_generator(self.random_state), arguments["sample_weight"]
        n_init = as_count(count_starts(self.n_init, rows, k), "n_init")
        starts = (self._draw_start(rows, weights, generator) for _ in range(n_init))
        return self._best(rows, arguments, starts)

    def _draw_start(self, rows: Reals, weights: ArrayLike | None, generator: Any) -> Any:
        k = self.n_components
        if self.init_params == "random":
            return Partition("random", generator.permutation(len(rows)) % k, k)
        if self.init_params == "random_from_data":
            return random_rows(rows, k, weights, generator)
        options = {"sample_weight": weights, "random_state": generator, "n_threads": self.n_threads}
        with silenced():
            centers: Any = cluster.kmeans(rows, k, max_iter=1, **options).centers
        return centers[np.arange(k) % len(centers)]

    def _inverted(self, precisions_init: ArrayLike | None) -> Reals | None:
        if precisions_init is None:
            return None
        precisions = as_reals(precisions_init, "precisions_init", FLOAT64)
        is_matrix = self._is_correlated() and precisions.ndim > 1
        if is_matrix and precisions.shape[-1] != precisions.shape[-2]:
            raise ValueError(f"precisions_init must be square, but has {precisions.shape}")
        eigenvalues = np.linalg.eigvalsh(precisions) if is_matrix else precisions
        skew = abs(precisions - precisions.mT).max() if is_matrix else 0
        if not ((eigenvalues > 0).all() and skew <= _ROUNDING * eigenvalues.max()):
            raise ValueError("precisions_init must be symmetric and positive definite")
        return np.linalg.inv(precisions) if is_matrix else 1 / precisions

    def _as_start(self) -> dict[str, Any]:
        """Return the arguments that start a fit from the attributes."""
        return {
            "init": self.means_,
            "init_weights": self.weights_,
            "init_covariances": self.covariances_,
        }

    def _fingerprint(self) -> list[bytes]:
        return [np.asarray(values).tobytes() for values in self._as_start().values()]

    def _keep(self, partition: Partition) -> None:
        super()._keep(partition)
        for name in ("precisions_", "precisions_cholesky_", "covariance_type_"):
            self.__dict__.pop(name, None)
        self.means_ = self.__dict__.pop("cluster_centers_")
        self._fitted_parameters = self._fingerprint()

    def _current_model(self) -> Any:
        """Return the fitted model or, if the attributes were set by hand, the model of those."""
        if self._fingerprint() == getattr(self, "_fitted_parameters", None):
            return self._model
        means, kind = self.means_, self.covariance_type
        with silenced():
            start = cluster.gaussian_mixture(
                means, len(means), kind, reg_covar=0, max_iter=0, **self._as_start()
            )
        return start._model
