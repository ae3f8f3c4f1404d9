"""Rows as points: scaled numbers, then a column of 0 and 1 for each level of each category."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from veche import scaling
from veche._inputs import FLOAT64, allocate, as_choice
from veche._typing import Floats, Integers, Reals
from veche.recognize._precedents import Layout, Precedents

_SCALES = ("auto", "standard", "range", "robust")
_KNEE = 3  # interquartile ranges from the median, beyond which a number counts by its logarithm


class Space(NamedTuple):
    """The map from rows to points. A gap or an unseen level stays a gap, in all its columns."""

    scaler: scaling.Scaler | None
    n_levels: list[int]

    @classmethod
    def fit(cls, precedents: Precedents, scale: str | None, n_threads: int | None) -> Space:
        """Fit the scales. "auto" leaves the numbers alone unless they stand beside other kinds."""
        layout, p = precedents.layout, precedents.layout.n_numeric
        if scale is not None and as_choice(scale, "scale", _SCALES) == 0:
            columns = layout.schema.columns if layout.schema else []
            scale = "standard" if {"categorical", "date"} & {c.kind for c in columns} else None
        if scale is None or p == 0:
            return cls(None, layout.n_levels)
        return cls(_fit_scaler(precedents.rows[:, :p], scale, n_threads), layout.n_levels)

    @classmethod
    def restore(cls, saved: dict[str, Any], n_levels: list[int]) -> Space:
        """Rebuild a saved space, for columns with these numbers of levels."""
        return cls(saved["scaler"] and scaling.Scaler(**saved["scaler"]), n_levels)

    def place(self, rows: Reals, n_threads: int | None) -> Reals:
        """Return the points, which may be the rows themselves."""
        p = rows.shape[1] - len(self.n_levels)
        numbers = rows[:, :p] if self.n_levels else rows
        if self.scaler:
            numbers = self.scaler.transform(numbers, n_threads=n_threads)
        if not self.n_levels:
            return numbers
        shape = len(rows), p + sum(self.n_levels)
        points = allocate(shape, FLOAT64, "ignore the columns that have many levels")
        points[:, :p] = numbers
        for codes, n in zip(rows[:, p:].T, self.n_levels, strict=True):
            indicators = np.vstack([np.eye(n), np.full((2, n), np.nan)])  # the codes -2 and -1
            points[:, p : p + n] = indicators[codes.astype(np.intp)]
            p += n
        return points


class View(NamedTuple):
    """Rows as standardized points, on which an outlier or a gap does little harm."""

    space: Space
    means: Floats
    scales: Floats
    gappy: Integers  # the columns that get another, to say where their gaps are

    @classmethod
    def fit(cls, precedents: Precedents, n_threads: int | None) -> View:
        """Fit the scales. Levels keep theirs, or a rare one would weigh the most."""
        layout, rows = precedents.layout, precedents.rows
        space = Space.fit(precedents, "robust", n_threads)
        scaler = _fit_scaler(_softened(space, rows, n_threads), "standard", n_threads)
        means, scales = scaler.offset, scaler.scale
        scales[layout.n_numeric :] = 1
        return cls(space, means, scales, np.flatnonzero(layout.gaps(rows).any(axis=0)))

    def place(self, layout: Layout, rows: Reals, n_threads: int | None) -> Floats:
        """Return the points."""
        points = (_softened(self.space, rows, n_threads) - self.means) / self.scales
        points[np.isnan(points)] = 0
        return np.ascontiguousarray(np.hstack([points, layout.gaps(rows)[:, self.gappy]]))


def _fit_scaler(numbers: Reals, method: str, n_threads: int | None) -> scaling.Scaler:
    """Take a column of nothing but gaps for a constant: a sample or a fold may make one."""
    is_empty = np.isnan(numbers).all(axis=0)
    filled = np.where(is_empty, 0, numbers) if is_empty.any() else numbers
    return scaling.fit(filled, method, n_threads=n_threads)


def _softened(space: Space, rows: Reals, n_threads: int | None) -> Floats:
    points = np.array(space.place(rows.astype(FLOAT64, copy=False), n_threads), FLOAT64)
    numbers = points[:, : rows.shape[1] - len(space.n_levels)]
    numbers[:] = _KNEE * np.arcsinh(numbers.clip(-1e300, 1e300) / _KNEE)
    return points
