"""k-means, fuzzy c-means and mixtures on chunks. C runs the fit, and asks the chunks at each step.

Starts are chosen from a weighted sample. A uniform one would miss a small, far group, so it only
gives rough centers, and rows are then also drawn by their distance from those, as in
src/cluster/seeding.c.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from veche import cluster
from veche._inputs import as_choice, as_count, as_matrix, as_seed
from veche._native import kmeans as native
from veche._typing import Floats, Progress, RandomState, Reals
from veche._warnings import silenced
from veche.cluster._centers import CenterModel, Fit
from veche.cluster._fuzzy import FuzzyPartition, fit_fuzzy
from veche.cluster._mixture import COVARIANCE_TYPES, MixturePartition, fit_mixture
from veche.cluster._partition import Model, Partition, naming_columns
from veche.cluster._soft import SoftModel, count_starts
from veche.distance import nearest
from veche.distributed._chunks import Chunks, as_dask_matrix, each
from veche.distributed._partition import DistributedFuzzy, DistributedMixture, DistributedPartition
from veche.identify._regimes import sample_rows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_LEAST_SAMPLE, _SAMPLE_PER_CENTER = 4096, 64
_LEAST_FAR_ROWS = 4  # expected of each chunk
_EUCLIDEAN = 0
_KINDS: dict[type, type[DistributedPartition]] = {
    Partition: DistributedPartition,
    FuzzyPartition: DistributedFuzzy,
    MixturePartition: DistributedMixture,
}


@naming_columns
def kmeans(
    X: Any,
    n_clusters: int,
    *,
    init: ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    random_state: RandomState = 0,
    progress: Progress = None,
) -> DistributedPartition:
    """Run Euclidean `veche.cluster.kmeans` over chunks, with one pass for each step.

    Parameters
    ----------
    X : Dask array or data frame of shape (n, d)
        Finite numbers, in chunks of any size, known or not.
    n_clusters, init, n_init, max_iter, tol, random_state, progress
        As in `veche.cluster.kmeans`.

    Returns
    -------
    DistributedPartition
        With lazy labels.

    Examples
    --------
    >>> import dask.array as da
    >>> fit = kmeans(da.from_array([[0], [2], [10], [12]], chunks=(3, 1)), 2)
    >>> fit.labels.compute().tolist(), fit.centers.tolist()
    ([0, 0, 1, 1], [[1.0], [11.0]])
    """
    fit = _ChunkFit(X, n_clusters, init, n_init, max_iter, tol, random_state)
    with fit.asking():
        native.kmeans(fit.sample, _EUCLIDEAN, fit, None, progress)
    return fit.partition(Partition, "kmeans", CenterModel(fit.centers, fit.starts))  # type: ignore[no-any-return]


@naming_columns
def fuzzy_cmeans(
    X: Any,
    n_clusters: int,
    m: float | None = None,
    *,
    init: ArrayLike | None = None,
    n_init: int | None = None,
    max_iter: int = 3000,
    tol: float = 1e-6,
    random_state: RandomState = 0,
    progress: Progress = None,
) -> DistributedFuzzy:
    """Run `veche.cluster.fuzzy_cmeans` over chunks, with one pass for each step.

    Parameters
    ----------
    X : Dask array or data frame of shape (n, d)
        Finite numbers, in chunks of any size, known or not.
    n_clusters, m, init, n_init, max_iter, tol, random_state, progress
        As in `veche.cluster.fuzzy_cmeans`.

    Returns
    -------
    DistributedFuzzy
        With lazy labels and memberships.

    Examples
    --------
    >>> import dask.array as da
    >>> fit = fuzzy_cmeans(da.from_array([[0], [2], [8], [10]], chunks=(2, 1)), 2)
    >>> fit.memberships[1].compute().round(2)
    array([0.98, 0.02])
    """
    fit = _ChunkFit(X, n_clusters, init, n_init, max_iter, tol, random_state)
    with fit.asking():
        return fit_fuzzy(fit.sample, fit, m, None, progress)  # type: ignore[return-value]


@naming_columns
def gaussian_mixture(
    X: Any,
    n_clusters: int,
    covariance_type: str = "full",
    *,
    reg_covar: ArrayLike | None = None,
    init: ArrayLike | None = None,
    init_weights: ArrayLike | None = None,
    init_covariances: ArrayLike | None = None,
    n_init: int | None = None,
    max_iter: int = 1000,
    tol: float = 1e-5,
    random_state: RandomState = 0,
    progress: Progress = None,
) -> DistributedMixture:
    """Run `veche.cluster.gaussian_mixture` over chunks, with one pass for each step.

    Parameters
    ----------
    X : Dask array or data frame of shape (n, d)
        Finite numbers, in chunks of any size, known or not.
    n_clusters, covariance_type, reg_covar
        As in `veche.cluster.gaussian_mixture`.
    init : array-like of shape (n_clusters, d), optional
        Centers to start from.
    init_weights, init_covariances, n_init, max_iter, tol, random_state, progress
        As in `veche.cluster.gaussian_mixture`.

    Returns
    -------
    DistributedMixture
        With lazy labels and posteriors.

    Examples
    --------
    >>> import dask.array as da
    >>> X = da.from_array([[0], [1], [2], [10], [14], [18]], chunks=(4, 1))
    >>> gaussian_mixture(X, 2, "diag").covariances.round(1).ravel().tolist()
    [0.7, 10.7]
    """
    as_choice(covariance_type, "covariance_type", COVARIANCE_TYPES)
    max_iter = as_count(max_iter, "max_iter", least=0)
    fit = _ChunkFit(X, n_clusters, init, n_init, 1, tol, random_state)
    fit.max_iter = max_iter
    start, names = (None, init_weights, init_covariances), getattr(X, "columns", None)
    with fit.asking():
        return fit_mixture(  # type: ignore[return-value]
            fit.sample, fit, covariance_type, reg_covar, start, names, None, progress
        )


class _ChunkFit(Fit):
    """A fit whose rows are a `sample` of the chunks."""

    def __init__(
        self,
        X: Any,
        n_clusters: int,
        init: ArrayLike | None,
        n_init: int | None,
        max_iter: int,
        tol: float,
        random_state: RandomState,
    ) -> None:
        k, seed = as_count(n_clusters, "n_clusters"), as_seed(random_state)
        self._chunks = chunks = Chunks(as_dask_matrix(X, "X"), "X", getattr(X, "columns", None))
        n, size = len(chunks.lazy), max(_LEAST_SAMPLE, _SAMPLE_PER_CENTER * k)
        if k > n:
            raise ValueError(f"n_clusters is {k}, but X has only {n} rows")
        self.sample, weights = as_matrix(chunks.take(sample_rows(n, seed, size))[0]), None
        if n > size and (init is None or isinstance(init, str)):
            self.sample, weights = _draw_again(chunks, self.sample, k, seed)
        super().__init__(
            self.sample,
            k,
            init=init,
            n_init=count_starts(n_init, chunks.lazy, k),
            max_iter=max_iter,
            tol=tol,
            sample_weight=weights,
            random_state=seed,
        )
        self.sizes = np.empty(k, np.int64)

    @contextmanager
    def asking(self) -> Iterator[None]:
        with self._chunks.asker() as self.blocks:
            yield

    def partition(self, kind: type, method: str, model: Model) -> Any:
        assert self.sizes is not None
        if isinstance(model, SoftModel):
            model.rows = self.sample[:0].copy()  # the model goes to every task that predicts
        result = super().partition(_KINDS[kind], method, model)
        result._rows, result._sizes = self._chunks.lazy, self.sizes[: result.n_clusters]
        result.labels = result.predict(result._rows)
        return result


def _draw_again(chunks: Chunks, uniform: Reals, k: int, seed: int) -> tuple[Reals, Floats]:
    """Return `uniform` and about as many rows again, with weights that give each half an equal say.

    The first half stays, since a small group that got a rough center is no longer far from one.
    """
    with silenced():
        rough = cluster.kmeans(uniform, k, max_iter=1, random_state=seed).centers
    assert rough is not None
    rate = len(uniform) / len(chunks.lazy)
    draw = partial(_draw, rough, len(rough) < k, rate / 2, seed)
    drawn = [(uniform, np.full(len(uniform), rate)), *each(draw, chunks.parts, chunks.firsts)]
    rows, chances = map(np.concatenate, zip(*drawn, strict=True))
    return rows, 1 / chances


def _draw(
    centers: Reals, are_too_few: bool, rate: float, seed: int, chunk: Any, first: int
) -> tuple[Reals, Floats]:
    """Draw rows at `rate`, and as many by squared distance. Return them with their chances."""
    rows = as_matrix(chunk)
    distances = np.nan_to_num(nearest(centers, 1, rows, n_threads=1)[0][:, 0].astype(np.float64))
    chances = np.full(len(rows), rate)
    if distances.any():
        scores = distances > 0 if are_too_few else (distances / distances.max()) ** 2
        chances += max(rate * len(rows), _LEAST_FAR_ROWS) / scores.sum() * scores
    drawn = np.random.default_rng([seed, first]).random(len(rows)) < chances
    return rows[drawn], np.minimum(chances[drawn], 1)
