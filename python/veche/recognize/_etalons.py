"""The nearest class etalon."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from veche._inputs import FLOAT64, as_choice, as_reals
from veche._native import distance as native_distance
from veche._native import recognize as native
from veche._typing import Floats, Integers, Reals
from veche.distance import cdist
from veche.distance._foreign import SET_METRICS
from veche.distance._metric import Metric, MetricLike, kernel_name, prepare
from veche.recognize._classifier import Classifier, require
from veche.recognize._precedents import Labels, Layout, Types, by_blocks, gather
from veche.recognize._space import Space

_METHODS = ("nearest", "mean_squared")


class Gauge(NamedTuple):
    """A metric, with the scales that it has taken from the training rows."""

    metric: MetricLike
    keywords: dict[str, Any]
    bounds: Reals | None  # Gower's: the least and the greatest of each column

    def kernel(self, centers: Reals) -> Metric:
        """Return the metric as the bindings take it."""
        metric = prepare(centers, self.metric, self.keywords)[1]
        return metric if self.bounds is None else metric.scaled_by(as_reals(self.bounds, "bounds"))

    def between(self, points: Floats, centers: Floats, n_threads: int | None) -> Reals:
        """Return the distance from each point to each center."""
        if self.bounds is None:
            return cdist(points, centers, self.metric, n_threads=n_threads, **self.keywords)
        out = np.empty((len(points), len(centers)))
        native_distance.cdist(points, centers, self.kernel(centers), out, n_threads, None)
        return out


class Etalons(Classifier):
    """A classifier by the nearest etalon, from `etalons`.

    Attributes
    ----------
    classes : ndarray
        The labels.
    sizes : ndarray of int
        The rows of each class.
    spreads : ndarray of float
        The root of the mean squared Euclidean distance from a class's scaled rows to their mean.
    """

    _method = "etalons"

    def __init__(
        self,
        layout: Layout,
        classes: Labels,
        space: Space,
        gauge: Gauge,
        centers: Floats,
        sizes: Integers,
        spreads: Floats,
        mean_squared: bool,
    ) -> None:
        super().__init__(layout, classes)
        self._space, self._gauge, self._centers = space, gauge, centers
        self.sizes, self.spreads, self._mean_squared = sizes, spreads, mean_squared

    @property
    def etalons(self) -> Floats:
        """A row for each class: its numbers in their own units, then the share of each level."""
        numbers, shares = np.hsplit(self._centers, [self._layout.n_numeric])
        scaler = self._space.scaler
        return np.hstack([scaler.inverse(numbers) if scaler else numbers, shares])

    @property
    def keeps_rows(self) -> bool:
        """Whether some class has one row, which is then its etalon."""
        return bool(self.sizes.min() == 1)

    def distances(self, X: Any, *, n_threads: int | None = None) -> Floats:
        """Return what `predict` takes the least of. A gap counts as no difference.

        Parameters
        ----------
        X, n_threads
            As in `predict`.

        Returns
        -------
        ndarray of shape (n, len(classes))
            The distance to each etalon, or the mean squared distance to each class.
        """
        distances: Floats = self._measure(self._layout.read(X), n_threads)
        return distances**2 if self._mean_squared else distances

    def _recognize(self, rows: Reals, n_threads: int | None) -> Integers:
        codes = self._nearest(rows, n_threads)
        codes[codes < 0] = self.sizes.argmax()  # for a row with no value
        return codes

    def _nearest(self, rows: Reals, n_threads: int | None) -> Integers:
        if self._space == (None, []) and kernel_name(self._gauge.metric):
            centers = as_reals(self._centers, "etalons", rows.dtype)
            spreads = self.spreads if self._mean_squared else None
            with suppress(ValueError):  # most metrics refuse gaps, which C finds the faster
                metric = self._gauge.kernel(centers)
                return native.nearest_etalon(rows, centers, spreads, metric, n_threads)
        nearest = self._measure(rows, n_threads).argmin(axis=1)
        return np.where(self._layout.gaps(rows).all(axis=1), -1, nearest)

    def _measure(self, rows: Reals, n_threads: int | None) -> Floats:
        def measure(block: Reals) -> Any:
            points = self._space.place(block, n_threads).astype(FLOAT64, copy=False)
            gaps = np.isnan(points)
            filled = np.where(gaps, self._centers[0], points)
            distances = self._gauge.between(filled, self._centers, n_threads)
            gappy = np.flatnonzero(gaps.any(axis=1))
            for c, center in enumerate(self._centers[:, None] if len(gappy) else []):
                filled = np.where(gaps[gappy], center, points[gappy])
                distances[gappy, c] = self._gauge.between(filled, center, n_threads)[:, 0]
            if not self._mean_squared:
                return distances
            return np.hypot(distances, np.sqrt(1 - gaps.mean(axis=1))[:, None] * self.spreads)

        distances: Floats = by_blocks(measure, rows, sum(self._centers.shape))
        return distances

    def _parts(self) -> dict[str, Any]:
        if callable(self._gauge.metric):
            raise ValueError("a metric that is a function cannot be saved; pass one by name")
        names = "_space", "_gauge", "_centers", "sizes", "spreads", "_mean_squared"
        return {name.lstrip("_"): getattr(self, name) for name in names}

    @classmethod
    def _restore(cls, layout: Layout, classes: Labels, parts: dict[str, Any]) -> Self:
        parts["space"] = Space.restore(parts["space"], layout.n_levels)
        parts["gauge"] = Gauge(**parts["gauge"])
        model = cls(layout, classes, **parts)
        require(model._centers.shape[:1] == model.sizes.shape == classes.shape)
        require(model.spreads.shape == classes.shape and model._centers.dtype == FLOAT64)
        return model


def etalons(
    X: Any,
    y: Any,
    *,
    metric: MetricLike = "euclidean",
    method: str = "nearest",
    scale: str | None = "auto",
    ignore: Iterable[str] = (),
    types: Types = None,
    n_threads: int | None = None,
    **kwargs: Any,
) -> Etalons:
    """Represent each class by its mean, and recognize a row by the nearest one.

    Parameters
    ----------
    X : array, data frame or path
        The rows. They may have gaps. A table may have categories and dates too; its identifiers
        and free text are left out.
    y : array-like of shape (n,), or str
        Labels of any type, or the name of their column in `X`. A row without one is left out, with
        a warning.
    metric : str or callable, default "euclidean"
        Any metric of `veche.distance.cdist`. Its scales come from the training rows. For
        ``hamming`` and the metrics on sets, an etalon has each column's commonest value.
    method : {"nearest", "mean_squared"}, default "nearest"
        The second takes the class to whose rows the mean squared Euclidean distance is least. Of
        two classes that are equally far, it prefers the tighter.
    scale : {"auto", "standard", "range", "robust", None}, default "auto"
        For the numeric columns. "auto" is "standard" if there are categories or dates, else None.
    ignore : list of str, optional
        Columns to leave out.
    types : dict, optional
        Kinds that overrule the guesses, by column name, as in `veche.analyze`.
    n_threads : int, optional
        By default, every CPU that the process may use. The result does not depend on it.
    **kwargs
        For the metric, as in `veche.distance.cdist`.

    Returns
    -------
    Etalons
        With ``predict``, ``distances``, ``etalons`` and ``save``.

    Examples
    --------
    >>> model = etalons([[0], [2], [7], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[4], [5]]).tolist()
    ['low', 'high']
    """
    mean_squared = as_choice(method, "method", _METHODS) == 1
    if mean_squared and kernel_name(metric) != "euclidean":
        raise ValueError(f"method='mean_squared' needs the Euclidean metric, not {metric!r}")
    precedents = gather(X, y, ignore, types)
    layout, rows, labels, classes, _ = precedents
    space = Space.fit(precedents, scale, n_threads)
    points = space.place(rows, n_threads)
    centers, spreads = native.fit_etalons(points, labels, len(classes), n_threads)
    name = kernel_name(metric) or metric
    if name in ("hamming", "jaccard", *SET_METRICS):  # a mean would match no row
        values = points if name == "hamming" else np.minimum(np.ceil(abs(points)), 1)
        centers = np.array([_modes(values[labels == c]) for c in range(len(classes))], FLOAT64)
    gauge = _fit_gauge(name, kwargs, points, space.n_levels)
    if name != "euclidean" or kwargs:
        gauge.between(centers[:1], centers, 1)  # so that a bad metric fails now
    return Etalons(
        layout, classes, space, gauge, centers, np.bincount(labels), spreads, mean_squared
    )


def _fit_gauge(
    metric: MetricLike, given: dict[str, Any], points: Reals, levels: list[int]
) -> Gauge:
    """Fix the scales that a metric would otherwise estimate from the etalons."""
    keywords = {
        name: np.asarray(value) if hasattr(value, "__array__") else value
        for name, value in given.items()
        if value is not None
    }
    if metric == "gower":
        if "categorical" in keywords:
            raise TypeError("name the categorical columns in types=, since an etalon is a mean")
        n_numeric = points.shape[1] - sum(levels)
        # A mismatch shows in two of a category's columns, and the category should count once.
        keywords.setdefault("w", np.repeat([1, 0.5], [n_numeric, sum(levels)]))
        bounds = [np.fmin.reduce(points), np.fmax.reduce(points)]
        return Gauge(metric, keywords, np.nan_to_num(np.array(bounds, FLOAT64)))
    if metric in ("seuclidean", "mahalanobis") and not keywords:
        mean, _ = native.fit_etalons(points, np.zeros(len(points), np.int64), 1, None)
        centered = np.nan_to_num(points - mean)
        variances = np.square(centered).sum(axis=0) / max(len(points) - 1, 1)
        keywords["V"] = np.where(variances > 0, variances, 1)
        if metric == "mahalanobis":
            deviations = np.sqrt(keywords.pop("V"))
            centered /= deviations
            correlations = centered.T @ centered / max(len(points) - 1, 1)
            inverse = np.linalg.pinv(correlations, 1e-10, hermitian=True)
            keywords["VI"] = inverse / np.outer(deviations, deviations)
    return Gauge(metric, keywords, None)


def _modes(rows: Reals) -> list[float]:
    """Return each column's commonest value, or 0 if it has none."""
    tallies = (np.unique(column[~np.isnan(column)], return_counts=True) for column in rows.T)
    return [values[counts.argmax()] if len(values) else 0 for values, counts in tallies]
