"""Members fitted to subsamples (Monti, Tamayo, Mesirov and Golub, 2003)."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from veche._inputs import allocate, as_count, as_matrix, as_number, as_seed
from veche._progress import as_callback
from veche._typing import Integers, Progress, RandomState, Reals
from veche._warnings import VecheWarning, silenced, warn
from veche.committee._methods import Method, reason

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Source(NamedTuple):
    """How a member was made, and for one that failed, why."""

    method: str
    n_clusters: int
    resample: int
    error: str | None = None


class Members(list[Any]):
    """A list of label vectors, in which a row that was left out has the label -1.

    Attributes
    ----------
    sources : list of Source
        For each member, its ``method``, ``n_clusters`` and ``resample``.
    failures : list of Source
        The same for the fits that raised, with their ``error``.
    """

    sources: list[Source]
    failures: list[Source]

    def at(self, n_clusters: int) -> list[Integers]:
        """Return the members that were asked for this number of clusters."""
        pairs = zip(self, self.sources, strict=True)
        chosen = [labels for labels, source in pairs if source.n_clusters == n_clusters]
        if not chosen:
            raise ValueError(f"no member was fitted with n_clusters={n_clusters}")
        return chosen

    def __repr__(self) -> str:
        counts = sorted({source.n_clusters for source in self.sources})
        return f"Members({len(self)} fitted, {len(self.failures)} failed, n_clusters={counts})"


def resampled_members(
    X: ArrayLike,
    n_clusters: int | Iterable[int],
    method: Any = "kmeans",
    *,
    n_resamples: int = 25,
    row_share: float = 0.8,
    feature_share: float = 1.0,
    executor: Any = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Members:
    """Fit methods to random subsamples of the rows and features, for `consensus` to combine.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    n_clusters : int or iterable of int
        Each subsample is fitted once for each count.
    method : str, callable, scikit-learn clusterer, or a list of these, default "kmeans"
        A name from `veche.cluster`; a function ``f(X, n_clusters)`` that returns labels or a
        `Partition`, such as a ``functools.partial``; or a clusterer, of which a copy is fitted.
    n_resamples : int, default 25
        The number of subsamples.
    row_share, feature_share : float, default 0.8 and 1
        The shares drawn for each, without replacement.
    executor : concurrent.futures.Executor or Dask client, optional
        Fits the subsamples, and is sent X once. The result does not depend on it.
    random_state : int, Generator or None, default 0
        Draws the subsamples and seeds the fits.
    n_threads : int, optional
        By default, every CPU that the process may use; with an executor, one for each fit.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.

    Returns
    -------
    Members
        A list of label vectors. ``at(k)`` picks those of one count.

    Warns
    -----
    VecheWarning
        If fits raised. They are left out, and listed in ``failures``.

    Examples
    --------
    >>> from veche.committee import consensus
    >>> members = resampled_members([[0], [1], [2], [10], [11], [12]], [2, 3])
    >>> consensus(members.at(2)).labels
    array([0, 0, 0, 1, 1, 1])
    """
    from veche._executor import check_executor, spread  # here, as it slows the import by a sixth

    check_executor(executor)
    rows = as_matrix(X)
    if rows.size == 0:
        raise ValueError(f"X is empty: it has the shape {rows.shape}")
    methods = [Method(one) for one in (method if isinstance(method, list | tuple) else [method])]
    listed = n_clusters if isinstance(n_clusters, Iterable) else [n_clusters]
    fits = list(product(methods, [as_count(count, "n_clusters") for count in listed]))
    if not fits:
        raise ValueError("method and n_clusters must each hold at least one choice")
    (n, d), n_resamples = rows.shape, as_count(n_resamples, "n_resamples")
    sizes = _part(n, row_share, "row_share"), _part(d, feature_share, "feature_share")
    table = allocate((n_resamples, len(fits), n), np.dtype(np.int32), "use fewer resamples")
    n_threads = 1 if n_threads is None and executor is not None else n_threads
    work = partial(_fit_subsample, rows, fits, sizes, as_seed(random_state), n_threads)

    members, report = Members(), as_callback(progress)
    members.sources, members.failures = [], []
    with spread(work, executor) as fit_subsamples:
        for resample, (vectors, errors, remarks) in enumerate(fit_subsamples(range(n_resamples))):
            table[resample] = vectors
            for (one, count), labels, error in zip(fits, table[resample], errors, strict=True):
                source = Source(one.name, count, resample, error)
                if error:
                    members.failures.append(source)
                else:
                    members.append(labels)
                    members.sources.append(source)
            for remark in remarks:
                warn(str(remark), type(remark))
            report((resample + 1) / n_resamples)

    if members.failures:
        first = members.failures[0]
        detail = f"the first was {first.method} at n_clusters={first.n_clusters}: {first.error}"
        if not members:
            raise ValueError(f"every fit failed; {detail}")
        warn(f"{len(members.failures)} fits failed and were left out; {detail}")
    return members


def _fit_subsample(
    rows: Reals,
    fits: list[tuple[Method, int]],
    sizes: tuple[int, int],
    seed: int,
    n_threads: int | None,
    resample: int,
) -> tuple[Any, list[str | None], list[VecheWarning]]:
    """Return each fit's labels and error, and the warnings. Its draws depend on no other's."""
    rng = np.random.default_rng([seed, resample])
    kept, features = (
        np.sort(rng.permutation(a)[:b]) for a, b in zip(rows.shape, sizes, strict=True)
    )
    sample, fit_seed = rows[np.ix_(kept, features)], int(rng.integers(2**32))
    vectors = np.full((len(fits), len(rows)), -1, np.int32)
    errors: list[str | None] = [None] * len(fits)
    with silenced() as remarks:
        for i, (method, count) in enumerate(fits):
            try:
                vectors[i, kept] = method.labels(sample, count, fit_seed, n_threads)
            except Exception as error:
                errors[i] = reason(error)
    return vectors, errors, remarks


def _part(whole: int, share: float, name: str) -> int:
    if not 0 < as_number(share, name) <= 1:
        raise ValueError(f"{name} is {share}; it must be above 0 and at most 1")
    return max(1, round(whole * share))
