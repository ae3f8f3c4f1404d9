"""Splitting etalons: levels of spheres that cover the classes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from veche._inputs import as_count, as_number
from veche._native import recognize as native
from veche._typing import Floats, Integers, Progress, Reals
from veche.recognize._classifier import Classifier, require
from veche.recognize._precedents import Labels, Layout, Types, as_objects, by_blocks, gather
from veche.recognize._space import Space

NO_LIMIT = 2**62


class Spheres(NamedTuple):
    """The fields of ``veche_splitting``."""

    nodes: Integers
    centers: Floats
    radii: Floats
    classes: Integers
    branches: Integers
    n_levels: int
    n_errors: int


class SplittingEtalons(Classifier):
    """A classifier by levels of covering spheres, from `splitting_etalons`.

    Attributes
    ----------
    classes : ndarray
        The labels.
    n_levels, n_spheres : int
        The size of the tree.
    n_errors : int
        The training rows that it gets wrong.
    reject : bool
        Whether `predict` refuses a row that no sphere holds. It may be changed.
    """

    _method = "splitting"

    def __init__(
        self,
        layout: Layout,
        classes: Labels,
        space: Space,
        means: Floats,
        spheres: Spheres,
        reject: bool,
    ) -> None:
        super().__init__(layout, classes)
        self._space, self._means, self._spheres, self.reject = space, means, spheres, reject
        self.n_levels, self.n_errors = spheres.n_levels, spheres.n_errors
        self.n_spheres = len(spheres.radii)

    @property
    def keeps_rows(self) -> bool:
        """True: a sphere that holds one row is centered on it."""
        return True

    def _recognize(self, rows: Reals, n_threads: int | None) -> Integers:
        def recognize(block: Reals) -> Integers:
            points, k = _filled(self._space.place(block, n_threads), self._means), len(self.classes)
            return native.predict_splitting(points, self._spheres, k, self.reject, n_threads)

        codes: Integers = by_blocks(recognize, rows, self._means.size)
        return codes

    def _named(self, codes: Integers) -> Labels:
        if self.reject:
            return np.append(as_objects(self.classes), [None]).take(codes)
        return super()._named(codes)

    def _parts(self) -> dict[str, Any]:
        fitted = {"space": self._space, "means": self._means, "spheres": self._spheres}
        return fitted | {"reject": self.reject}

    @classmethod
    def _restore(cls, layout: Layout, classes: Labels, parts: dict[str, Any]) -> Self:
        space, spheres = Space.restore(parts["space"], layout.n_levels), Spheres(**parts["spheres"])
        require(parts["means"].shape == spheres.centers.shape[1:])
        return cls(layout, classes, space, parts["means"], spheres, bool(parts["reject"]))


def splitting_etalons(
    X: Any,
    y: Any,
    *,
    max_levels: int | None = None,
    accuracy: float = 1.0,
    reject: bool = False,
    scale: str | None = "auto",
    ignore: Iterable[str] = (),
    types: Types = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> SplittingEtalons:
    """Cover each class with a sphere, then the overlaps with smaller ones, until none is mixed.

    By default every training row is recognized, except where equal rows differ in class. That does
    not make it better than `etalons` on new rows.

    Parameters
    ----------
    X, y
        As in `etalons`. A gap stands for its column's mean.
    max_levels : int, optional
        The last level decides by the nearest center, so 1 gives plain etalons.
    accuracy : float, default 1.0
        Stop at the first level that recognizes this share of the training rows.
    reject : bool, default False
        Whether a row that reaches a level where no sphere holds it is refused, and not given to the
        nearest center. `predict` then returns an array of objects, with None for such a row.
    scale, ignore, types, n_threads
        As in `etalons`.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.

    Returns
    -------
    SplittingEtalons
        With ``predict``, ``n_levels``, ``n_errors`` and ``save``.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [5], [6], [10], [11]], list("AAAABBBB")
    >>> splitting_etalons(X, y, reject=True).predict([[3], [5.5], [7], [20]]).tolist()
    ['A', 'B', 'A', None]
    """
    most = NO_LIMIT if max_levels is None else as_count(max_levels, "max_levels")
    enough = as_number(accuracy, "accuracy")
    precedents = gather(X, y, ignore, types)
    layout, rows, labels, classes, _ = precedents
    space = Space.fit(precedents, scale, n_threads)
    points = space.place(rows, n_threads)
    (means,), _ = native.fit_etalons(points, np.zeros_like(labels), 1, n_threads)
    grown = native.fit_splitting(
        _filled(points, means), labels, len(classes), most, enough, n_threads, progress
    )
    return SplittingEtalons(layout, classes, space, means, Spheres(*grown), bool(reject))


def _filled(points: Reals, means: Floats) -> Reals:
    gaps = np.isnan(points)
    return np.where(gaps, means, points) if gaps.any() else points
