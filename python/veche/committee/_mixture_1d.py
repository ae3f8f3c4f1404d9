"""Mixtures of one variable."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64, allocate, as_choice, as_count, as_number, as_reals, as_seed
from veche._native import mixture_1d as native
from veche._typing import Floats, Integers, Progress, RandomState
from veche._warnings import DegenerateWarning, warn
from veche.cluster._centers import warn_of_shortfalls
from veche.cluster._partition import Model, Partition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_DENSITIES = ("gaussian", "uniform")
_METHODS = ("auto", "em", "genetic", "polynomial")


class Components(Model):
    """A one-dimensional mixture, fitted on construction. It warns of nothing."""

    def __init__(
        self,
        values: Floats,
        n_components: int,
        *,
        density: str | Callable[..., Any] = "gaussian",
        bounds: ArrayLike | None = None,
        method: str,
        prior: float,
        max_iter: int,
        seed: int,
        n_threads: int | None,
        progress: Progress = None,
    ) -> None:
        if n_components > len(values):
            raise ValueError(f"n_components is {n_components}, but x has {len(values)} values")
        self.values = values
        self.bounds = _as_bounds(bounds, callable(density))
        self.density = density if callable(density) else as_choice(density, "density", _DENSITIES)
        self.labels = np.empty(len(values), np.int64)
        weights = np.empty(n_components)
        parameters = np.empty((n_components, 2 if self.bounds is None else len(self.bounds)))
        n_found, self.objective, self.n_iter, self.converged, self.identified = native.fit(
            values,
            self.density,
            self.bounds,
            as_choice(method, "method", _METHODS),
            max_iter,
            prior,
            seed,
            self.labels,
            weights,
            parameters,
            n_threads,
            progress,
        )
        self.weights, self.parameters = weights[:n_found], parameters[:n_found]

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        values = _as_values(X)
        labels = np.empty(len(values), np.int64)
        self._place(values, labels, None)
        return labels

    def training_memberships(self) -> Floats:
        memberships = allocate((len(self.values), len(self.weights)), FLOAT64, "use the labels")
        self._place(self.values, None, memberships)
        return memberships

    def _place(self, x: Floats, labels: Integers | None, memberships: Floats | None) -> None:
        native.predict(
            x, self.density, self.bounds, self.weights, self.parameters, labels, memberships
        )


class Mixture1D(Partition):
    """The result of `mixture_1d`. Its memberships are the posteriors, and a gap's are the weights.

    Attributes
    ----------
    weights : ndarray of shape (n_clusters,)
    parameters : ndarray of shape (n_clusters, p)
        A Gaussian's mean and standard deviation, a uniform's ends, or the arguments of a function.
    identified : bool or None
        Whether the polynomial method found just one mixture that fits; None for other methods.
    """

    weights: Floats
    parameters: Floats
    identified: bool | None


def mixture_1d(
    x: ArrayLike,
    n_components: int,
    density: str | Callable[..., Any] = "gaussian",
    *,
    bounds: ArrayLike | None = None,
    method: str = "auto",
    prior: float = 0.0,
    max_iter: int | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Mixture1D:
    """Fit a mixture to one variable.

    Parameters
    ----------
    x : array-like of shape (n,)
        The values. A gap (NaN) is left out, and gets the label -1.
    n_components : int
        The number of components.
    density : {"gaussian", "uniform"} or callable
        The family of the components. A function ``density(x, *parameters)`` must broadcast a row
        of values against a column of each parameter, as NumPy's functions do.
    bounds : array-like of shape (p, 2), optional
        For a function: the least and greatest value to try for each parameter.
    method : {"auto", "em", "genetic", "polynomial"}
        "em" fits Gaussians, "polynomial" uniforms, and "genetic" anything. "auto" takes the first
        of these that applies. A uniform mixture that cannot be identified gives a warning, and
        one of the mixtures that fit.
    prior : float
        Draws a genetic fit toward equal weights and widths, about as hard as ``prior / 2`` rows in
        each component would.
    max_iter : int, optional
        Steps of EM (by default at most 2000), or generations (40 per component).
    random_state : int, Generator or None
        The seed of the starts or of the evolution.
    n_threads : int, optional
        For EM. By default, every CPU that the process may use.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.

    Returns
    -------
    Mixture1D
        With the negative log-likelihood as its objective.

    Examples
    --------
    >>> x = np.concatenate([np.linspace(0, 2, 6000), np.linspace(1, 5, 4000)])
    >>> result = mixture_1d(x, 2, "uniform")
    >>> result.identified, result.weights.round(1), abs(result.parameters.round(1)).tolist()
    (True, array([0.6, 0.4]), [[0.0, 2.0], [1.0, 5.0]])
    """
    n_components = as_count(n_components, "n_components")
    model = Components(
        _as_values(x),
        n_components,
        density=density,
        bounds=bounds,
        method=method,
        prior=as_number(prior, "prior"),
        max_iter=0 if max_iter is None else as_count(max_iter, "max_iter"),
        seed=as_seed(random_state),
        n_threads=n_threads,
        progress=progress,
    )
    n_found = len(model.weights)
    warn_of_shortfalls("mixture_1d", n_components, n_found, model.n_iter, model.converged)
    result = Mixture1D(
        "mixture_1d",
        model.labels,
        n_found,
        centers=model.parameters[:, :1].copy() if density == "gaussian" else None,
        objective=model.objective,
        n_iter=model.n_iter,
        converged=model.converged,
        model=model,
    )
    result.weights, result.parameters = model.weights, model.parameters
    result.identified = model.identified if density == "uniform" and method != "genetic" else None
    if result.identified is False:
        warn(
            f"a mixture of {n_found} uniform components cannot be identified from x: the jumps of "
            "its density are too few, too faint or too alike, so other mixtures fit as well",
            DegenerateWarning,
        )
    return result


def _as_values(x: ArrayLike) -> Floats:
    values: Any = as_reals(x, "x", FLOAT64)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(f"x must hold one variable, but has the shape {values.shape}")
    return values.reshape(-1)  # type: ignore[no-any-return]


def _as_bounds(bounds: ArrayLike | None, wanted: bool) -> Floats | None:
    if (bounds is not None) != wanted:
        raise ValueError("pass bounds if density is a function, and only then")
    if bounds is None:
        return None
    pairs: Any = as_reals(bounds, "bounds", FLOAT64)
    if pairs.shape[1:] != (2,):
        raise ValueError(f"bounds must have a pair per parameter, but has the shape {pairs.shape}")
    return pairs  # type: ignore[no-any-return]
