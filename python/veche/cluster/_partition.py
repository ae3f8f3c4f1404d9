"""The result of every clustering."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from veche._columns import Names, column_names, in_order
from veche._inputs import FLOAT64, allocate
from veche._typing import Floats, Integers, Reals

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_SIZES_SHOWN = 10

F = TypeVar("F", bound=Callable[..., "Partition"])


class Model:
    """What a fit keeps in order to place rows. Each kind of fit has its subclass."""

    columns: Names = None  # of the data frame fitted

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        """Return the cluster of each new row."""
        raise ValueError(
            "this partition was not fitted on rows of features, so it cannot place new rows"
        )

    def training_memberships(self) -> Floats | None:
        """Return the soft memberships of the rows fitted, or None for a crisp method."""
        return None


class Partition:
    """Rows divided into clusters. A method may add fields of its own.

    Attributes
    ----------
    method : str
        The function that made it.
    labels : ndarray of shape (n,)
        Each row's cluster, or -1 if it has none. Clusters are numbered by first appearance, unless
        starting centers were given.
    n_clusters : int
        The number of clusters found, which can be fewer than were asked for.
    centers : ndarray of shape (n_clusters, d), or None
        The centers, for a method that has them.
    objective : float or None
        What the method minimizes, at this result; None for a method that minimizes nothing.
    n_iter : int
        The steps taken; 0 for a method that does not iterate.
    converged : bool
        False if the fit stopped at its limit of steps.
    """

    def __init__(
        self,
        method: str,
        labels: Integers,
        n_clusters: int,
        *,
        centers: Reals | None = None,
        objective: float | None = None,
        n_iter: int = 0,
        converged: bool = True,
        model: Model | None = None,
    ) -> None:
        self.method = method
        self.labels = labels
        self.n_clusters = n_clusters
        self.centers = centers
        self.objective = objective
        self.n_iter = n_iter
        self.converged = converged
        self._model = model or Model()

    @property
    def sizes(self) -> Integers:
        """The number of rows in each cluster."""
        return np.bincount(self.labels + 1, minlength=self.n_clusters + 1)[1:]

    @cached_property
    def memberships(self) -> Floats:
        """How much each row belongs to each cluster, as an n x k array made when first asked for.

        Rows sum to 1. A crisp method gives zeros and ones, and an unassigned row equal shares.
        """
        memberships = self._model.training_memberships()
        if memberships is None:
            memberships = allocate((len(self.labels), self.n_clusters), FLOAT64, "use the labels")
            np.equal(self.labels[:, None], np.arange(self.n_clusters), out=memberships)
            memberships[self.labels < 0] = 1 / max(self.n_clusters, 1)
        return memberships

    def predict(self, X: ArrayLike, *, n_threads: int | None = None) -> Integers:
        """Place new rows, by the fitted model or else by the nearest row fitted.

        Parameters
        ----------
        X : array-like of shape (m, d)
            Rows with the columns of the fit. Between data frames they are matched by name.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        ndarray of shape (m,)
            The cluster of each row.

        Raises
        ------
        ValueError
            After a consensus of labels, or a fit to precomputed distances.
        """
        return self._model.predict(in_order(X, self._model.columns), n_threads)

    def __repr__(self) -> str:
        sizes = ", ".join(map(str, self.sizes[:_SIZES_SHOWN]))
        more = ", ..." if self.n_clusters > _SIZES_SHOWN else ""
        fields = [self.method, f"n_clusters={self.n_clusters}", f"sizes=[{sizes}{more}]"]
        if unassigned := len(self.labels) - self.sizes.sum():
            fields.append(f"unassigned={unassigned}")
        if self.objective is not None:
            fields.append(f"objective={self.objective:.6g}")
        if self.n_iter:
            fields.append(f"n_iter={self.n_iter}")
        if not self.converged:
            fields.append("converged=False")
        return f"Partition({', '.join(fields)})"


def naming_columns(method: F) -> F:
    """Make a method's result remember the names of its columns, for placing new data frames."""

    @wraps(method)
    def fit(X: Any, *arguments: Any, **options: Any) -> Partition:
        partition = method(X, *arguments, **options)
        partition._model.columns = column_names(X)
        return partition

    return fit  # type: ignore[return-value]
