"""A map of rows in the plane that keeps their distances as well as it can.

Principal axes give the start. Stress majorization (de Leeuw's SMACOF) then moves a few hundred
landmarks, and places every row against them. Time and memory are linear in the rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from veche._typing import Floats, Reals
from veche.distance import cdist
from veche.plot._colors import Groups

_LANDMARKS = 300
_LANDMARK_STEPS, _PLACING_STEPS = 60, 15
_CACHED_ROWS = 200


class Map(NamedTuple):
    """Rows in the plane."""

    points: Floats
    error: float  # the root mean square change in the distances, over that of the distances
    is_line: bool  # one column, with the points spread upward only so that they can be seen

    @property
    def fidelity(self) -> str:
        """How far the map can be trusted, in a sentence."""
        if self.is_line:
            return "One column; heights mean nothing"
        if self.error < 1e-6:
            return "Distances are kept exactly"
        return f"Distances are kept to within about {max(self.error, 0.01):.0%}"


def project(rows: Floats, groups: Groups) -> Map:
    """Map finite rows. One or two columns are shown as they are."""
    if rows.shape[1] == 1:
        return Map(np.c_[rows, np.random.default_rng(0).random(len(rows))], 0.0, True)
    if rows.shape[1] == 2:
        return Map(rows, 0.0, False)
    rows = rows - rows[0]
    scale = np.abs(rows).max()
    if scale == 0:
        return Map(rows[:, :2], 0.0, False)
    rows /= scale
    landmarks = groups.sample(_LANDMARKS)
    rows -= rows[landmarks].mean(axis=0)
    points = rows @ _principal_axes(rows[landmarks])
    distances = cdist(rows, rows[landmarks])
    anchors, between = points[landmarks], distances[landmarks]
    for _ in range(_LANDMARK_STEPS):
        anchors = _majorize(anchors, anchors, between)
    points[landmarks] = anchors
    for begin in range(0, len(points), _CACHED_ROWS):
        block = slice(begin, begin + _CACHED_ROWS)
        for _ in range(_PLACING_STEPS):
            points[block] = _majorize(points[block], anchors, distances[block])
    error = np.linalg.norm(cdist(points, points[landmarks]) - distances) / np.linalg.norm(distances)
    return Map(points * scale, float(error), False)


def label_places(points: Floats, groups: Groups) -> dict[int, Floats]:
    """Return where to name each group: at its row nearest its median, which suits a ring too."""
    places, scales = {}, np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    for code in np.unique(groups.codes[groups.codes >= 0]).tolist():
        own = points[groups.codes == code]
        places[code] = own[np.hypot(*((own - np.median(own, axis=0)) / scales).T).argmin()]
    return places


def _principal_axes(centered: Floats) -> Floats:
    axes = np.linalg.svd(centered, full_matrices=False)[2][:2].T
    signed: Floats = axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return signed


def _majorize(points: Floats, anchors: Floats, wanted: Reals) -> Floats:
    """Move each point to the mean of where the anchors would each have it."""
    ratios = cdist(points, anchors, n_threads=1)
    ratios += 1e-9
    np.divide(wanted, ratios, out=ratios)
    pulls = points * ratios.sum(axis=1, keepdims=True) - ratios @ anchors
    moved: Floats = anchors.mean(axis=0) + pulls / len(anchors)
    return moved
