"""Fitting one method at several numbers of clusters, and scoring each fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from veche._inputs import as_choice, as_count, as_labels, as_reals
from veche._progress import as_callback
from veche._typing import Floats, Progress
from veche.cluster import Partition, fuzzy_cmeans
from veche.cluster._by_name import method_named
from veche.validity._fuzzy import fuzzy_silhouette, kwon, tang_sun_sun, xie_beni
from veche.validity._pairwise import dunn, silhouette
from veche.validity._scatter import CRITERIA, calinski_harabasz, davies_bouldin, scatter

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Score: TypeAlias = Callable[[Any, Partition], float]

_CRISP = ("silhouette", "calinski_harabasz", "davies_bouldin", "dunn")
_FUZZY = ("xie_beni", "kwon", "tang_sun_sun", "fuzzy_silhouette")
_LIKELIHOOD = ("bic", "icl")
_METRIC_KEYWORDS = ("metric", "p", "w", "V", "VI", "categorical")


class Sweep:
    """The scores of one method at several numbers of clusters. Printing it shows a table.

    Attributes
    ----------
    n_clusters : list of int
        The numbers tried, in rising order.
    scores : dict of str to ndarray
        Each index's value at each of them; NaN where it is undefined.
    higher_is_better : dict of str to bool
        Each index's direction.
    best : dict of str to int
        The number that each index prefers, the least among equals. An index with no usable score
        is absent.
    partitions : dict of int to Partition
        The fits that succeeded.
    notes : dict of (str, int) to str
        Why an index is undefined at a number of clusters, or why its score could not be chosen.
    """

    def __init__(
        self,
        n_clusters: list[int],
        scores: dict[str, Floats],
        higher_is_better: dict[str, bool],
        partitions: dict[int, Partition],
        notes: dict[tuple[str, int], str],
    ) -> None:
        self.n_clusters = n_clusters
        self.scores = scores
        self.higher_is_better = higher_is_better
        self.partitions = partitions
        self.notes = notes
        self.best = {}
        for name, values in scores.items():
            losses = -values if higher_is_better[name] else values
            ranked = sorted(
                (loss, k)
                for loss, k in zip(losses, n_clusters, strict=True)
                if (name, k) not in notes and loss < np.inf
            )
            if ranked:
                self.best[name] = ranked[0][1]

    def __repr__(self) -> str:
        columns = [["k", *map(str, self.n_clusters), "best"]]
        for name, values in self.scores.items():
            cells = [
                ("-" if np.isnan(value) else f"{value:.5g}")
                + ("*" if k == self.best.get(name) else " ")
                for k, value in zip(self.n_clusters, values, strict=True)
            ]
            columns.append([f"{name} ", *cells, f"{self.best.get(name, '-')} "])
        aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        lines = ["  ".join(row).rstrip() for row in zip(*aligned, strict=True)]
        places: dict[str, tuple[dict[str, None], set[int]]] = {}
        for (name, k), reason in self.notes.items():
            names, ks = places.setdefault(reason, ({}, set()))
            names[name] = None
            ks.add(k)
        for reason, (names, ks) in places.items():
            lines.append(f"{', '.join(names)} at k = {', '.join(map(str, sorted(ks)))}: {reason}")
        return "\n".join(lines)


def sweep(
    X: ArrayLike,
    method: str | Callable[..., Any] = "kmeans",
    n_clusters: Iterable[int] = range(2, 11),
    *,
    indices: Iterable[str | Score] | None = None,
    sample_size: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Sweep:
    """Fit a method at each number of clusters, and score every fit by several indices.

    An index that is undefined, or a fit that is refused, is noted with its reason and the rest go
    on. A fit that found fewer clusters than were asked for is scored, but never chosen.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    method : str or callable, default "kmeans"
        A name from `veche.cluster`, or ``f(X, n_clusters, **options)`` returning a `Partition` or
        labels.
    n_clusters : iterable of int, default range(2, 11)
        The numbers to try.
    indices : iterable of str or callable, optional
        Names from this module, ``scatter_`` and a criterion, ``bic`` or ``icl``; or functions
        ``f(X, partition)`` with the attribute ``higher_is_better``. By default the four fuzzy
        indices for a fit that has an ``m``, BIC and ICL for a mixture, and always the silhouette,
        Calinski-Harabasz, Davies-Bouldin and Dunn.
    sample_size : int, optional
        Estimate the silhouette from this many rows, and leave Dunn out of the default indices.
        Both are otherwise quadratic in n.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.
    **options
        Passed to the method. The indices share ``n_threads``. The silhouette and Dunn also share
        ``metric`` and its keywords, or else use ``nan_euclidean`` if X has gaps. No index weighs
        the rows.

    Returns
    -------
    Sweep
        The scores, the best number by each index, and the partitions.

    Examples
    --------
    >>> X = [[0], [1], [10], [11], [20], [21]]
    >>> sweep(X, "kmeans", range(2, 5)).best["silhouette"]
    3
    """
    fit = method if callable(method) else method_named(method)
    if not isinstance(n_clusters, Iterable):
        raise TypeError(f"n_clusters must be a range or a list, not {n_clusters!r}")
    ks = sorted({as_count(k, "n_clusters") for k in n_clusters})
    if not ks:
        raise ValueError("n_clusters is empty; pass a range such as range(2, 11)")
    known = _known_indices(X, options, sample_size)
    chosen = None if indices is None else _choose(indices, known)
    report = as_callback(progress)

    partitions, refusals = {}, {}
    for done, k in enumerate(ks, 1):
        try:
            partitions[k] = _as_partition(fit(X, k, **options))
        except ValueError as error:
            refusals[k] = error
        report(done / len(ks) / 2)
    if not partitions:
        raise refusals[ks[0]]
    if fit is fuzzy_cmeans and options.get("m") is None:  # its indices compare only at one m
        options["m"] = min(getattr(partition, "m", 2) for partition in partitions.values())
        for k, partition in partitions.items():
            if getattr(partition, "m", 2) > options["m"]:
                partitions[k] = fit(X, k, **options)
    if chosen is None:
        chosen = _choose(_default_names(next(iter(partitions.values())), sample_size), known)

    scores = {name: np.full(len(ks), np.nan) for name in chosen}
    notes = {}
    for place, k in enumerate(ks):
        for name, (score, _) in chosen.items():
            try:
                if k in refusals:
                    raise refusals[k]
                scores[name][place] = score(X, partitions[k])
                _check_eligible(partitions[k], k, name)
            except ValueError as error:
                notes[name, k] = str(error)
        report(0.5 + (place + 1) / len(ks) / 2)
    directions = {name: column.higher_is_better for name, column in chosen.items()}
    return Sweep(ks, scores, directions, partitions, notes)


class _Column(NamedTuple):
    score: Score
    higher_is_better: bool


def _known_indices(X: Any, options: dict[str, Any], sample_size: int | None) -> dict[str, _Column]:
    threads = {"n_threads": options.get("n_threads")}
    metric = {key: options[key] for key in _METRIC_KEYWORDS if key in options}
    with suppress(TypeError, ValueError):  # a method of the caller's may take more than numbers
        if not metric and np.isnan(as_reals(X, "X")).any():
            metric = {"metric": "nan_euclidean"}
    if sample_size is not None:
        as_count(sample_size, "sample_size")

    def of_pairs(function: Any, **keywords: Any) -> _Column:
        return _Column(partial(function, **metric, **threads, **keywords), True)

    def of_rows(function: Any, **keywords: Any) -> _Column:
        precomputed = metric.get("metric") == "precomputed"
        score = _needs_rows if precomputed else partial(function, **threads, **keywords)
        return _Column(score, function.higher_is_better)

    plain = (calinski_harabasz, davies_bouldin, scatter)
    fuzzy = (xie_beni, kwon, tang_sun_sun, fuzzy_silhouette)
    return {
        "silhouette": of_pairs(silhouette, sample_size=sample_size),
        "dunn": of_pairs(dunn),
        **{function.__name__: of_rows(function) for function in (*plain, *fuzzy)},
        **{f"scatter_{name}": of_rows(scatter, criterion=name) for name in CRITERIA},
        **{name: _Column(partial(_likelihood_criterion, name), False) for name in _LIKELIHOOD},
    }


def _needs_rows(X: Any, partition: Partition) -> float:
    raise ValueError("the index needs rows of features, and X holds distances")


def _likelihood_criterion(name: str, X: Any, partition: Partition) -> float:
    if not hasattr(partition, name):
        raise ValueError(f"the index needs a likelihood, and {partition.method} gives none")
    return float(getattr(partition, name))


def _default_names(partition: Partition, sample_size: int | None) -> list[str]:
    own = _FUZZY if hasattr(partition, "m") else _LIKELIHOOD if hasattr(partition, "bic") else ()
    return [name for name in (*own, *_CRISP) if name != "dunn" or sample_size is None]


def _choose(indices: Iterable[Any], known: dict[str, _Column]) -> dict[str, _Column]:
    chosen = {}
    for item in [indices] if isinstance(indices, str) else indices:
        if not callable(item):
            as_choice(item, "an index", list(known))
            chosen[item] = known[item]
        elif hasattr(item, "higher_is_better"):
            chosen[getattr(item, "__name__", repr(item))] = _Column(item, item.higher_is_better)
        else:
            raise TypeError(f"the index {item!r} needs the attribute higher_is_better")
    return chosen


def _as_partition(result: Any) -> Partition:
    if isinstance(result, Partition):
        return result
    codes, names = as_labels(result, "the method's result")
    return Partition("the method", codes, len(names))


def _check_eligible(partition: Partition, k: int, name: str) -> None:
    if partition.n_clusters != k:
        raise ValueError(f"the fit has {partition.n_clusters} clusters, so it was not chosen")
    if name in _LIKELIHOOD and np.any(getattr(partition, "collapsed", False)):
        raise ValueError("a collapsed component inflates the likelihood, so it was not chosen")
