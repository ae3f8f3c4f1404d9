"""What the fits that look for k centers share: their arguments, their warnings and their model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from veche._inputs import FLOAT64, as_count, as_matrix, as_number, as_sample_weight, as_seed
from veche._native import kmeans as native
from veche._typing import Integers, RandomState, Reals
from veche._warnings import ConvergenceWarning, DegenerateWarning, warn
from veche.cluster._partition import Model, Partition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

P = TypeVar("P", bound=Partition)


class Fit:
    """The fields of ``veche_fit_options``, and those of ``veche_fit_result`` for C to fill.

    `tol` is None for a method that has no tolerance, and steps until nothing changes.
    """

    blocks: object = None  # a capsule, if X is only a sample of the table
    sizes: Integers | None = None

    def __init__(
        self,
        X: Reals,
        n_clusters: int,
        *,
        init: ArrayLike | None,
        n_init: int,
        max_iter: int,
        tol: float | None = None,
        sample_weight: ArrayLike | None = None,
        random_state: RandomState,
    ) -> None:
        n, d = X.shape
        self.n_clusters = as_count(n_clusters, "n_clusters")
        self.init = _as_init(init, (self.n_clusters, d))
        self.n_init = as_count(n_init, "n_init")
        self.max_iter = as_count(max_iter, "max_iter")
        self.tol = 0 if tol is None else as_number(tol, "tol")
        self._must_settle = tol is None or self.tol > 0  # tol=0 asks for max_iter steps
        self.sample_weight = as_sample_weight(sample_weight, n)
        self.seed = as_seed(random_state)
        room = min(self.n_clusters, n)
        self.labels = np.empty(n, np.int64)
        self.centers = np.empty((room, d), X.dtype)
        self.starts = np.empty(room, np.int64)

    def record(self, n_found: int, objective: float, n_iter: int, converged: bool) -> None:
        """Take the rest of the result from the binding."""
        self.centers, self.starts = self.centers[:n_found], self.starts[:n_found]
        self.objective, self.n_iter, self.converged = objective, n_iter, converged

    def partition(self, kind: type[P], method: str, model: Model) -> P:
        """Return the result as a `kind`, after any warning that it calls for."""
        n_iter = self.n_iter if self._must_settle else 0
        warn_of_shortfalls(method, self.n_clusters, len(self.centers), n_iter, self.converged)
        return kind(
            method,
            self.labels,
            len(self.centers),
            centers=self.centers,
            objective=self.objective,
            n_iter=self.n_iter,
            converged=self.converged,
            model=model,
        )


def warn_of_shortfalls(
    method: str, n_wanted: int, n_found: int, n_iter: int = 0, converged: bool = True
) -> None:
    """Warn of a fit whose `n_iter` steps did not converge, or that found too few clusters."""
    if n_iter and not converged:
        warn(f"{method} had not converged at max_iter={n_iter}; raise it", ConvergenceWarning)
    if n_found < n_wanted:
        cause = "X has no more distinct rows" if converged else "the others had no rows"
        warn(f"{method} found only {n_found} of {n_wanted} clusters: {cause}", DegenerateWarning)


class CenterModel(Model):
    """Gives a row to its nearest center, and a tie to the center with the least of `starts`.

    `kind` is the ``veche_metric_kind``: Euclidean (the default), cosine or city-block.
    """

    def __init__(self, centers: Reals, starts: Integers | None = None, kind: int = 0) -> None:
        self.centers = centers
        self.starts = starts
        self.kind = kind

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        rows = as_matrix(X, "X", FLOAT64 if self.centers.dtype == FLOAT64 else None)
        labels = np.empty(len(rows), np.int64)
        native.nearest_center(rows, self.kind, self.centers, self.starts, labels, n_threads)
        return labels


def _as_init(init: Any, shape: tuple[int, int]) -> Reals | None:
    if init is None:
        return None
    if isinstance(init, str):
        if init == "k-means++":
            return None
        raise ValueError(f"init is {init!r}; pass 'k-means++' or an array of starting centers")
    centers = as_matrix(init, "init", FLOAT64)
    if centers.shape != shape:
        raise ValueError(f"init must have the shape {shape}, but has {centers.shape}")
    return centers
