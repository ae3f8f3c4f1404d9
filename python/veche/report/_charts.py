"""The report's figures, as SVG paths on a unit square with labels placed over them.

The browser stretches the square and sets the labels as ordinary text, so a figure fits any width
and shows any script. Leaving matplotlib out saves its import, and its settings are global.
"""

from __future__ import annotations

import base64
import struct
import zlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from veche._typing import Floats, Integers
from veche.plot._colors import GRAY, INK, Groups
from veche.plot._layout import Band
from veche.plot._projection import Map, label_places
from veche.plot._tree import lay_out_tree

_GRID = 1000  # the side of the SVG's view box
_TIPS = 90
_MOST_NAMED = 50  # clusters on the map
_SMALLEST_NAMED = 0.04  # share of an axis that has room for a name
_LEVEL_GAPS = 0.15  # share of the widest level that lies between its clusters
_BAR = 0.3  # share of a level's height
_THINNEST = 0.001  # share of the rows that is worth a ribbon or a box


class Shape(NamedTuple):
    """An SVG path, and the CSS class that says how to paint it."""

    kind: str
    color: str
    path: str


class Label(NamedTuple):
    """Text at a place from 0 to 1, from the top left. The kind "chip" names a cluster."""

    kind: str
    x: float
    y: float
    text: str | int


class Chart(NamedTuple):
    """One figure."""

    shapes: list[Shape]
    labels: list[Label]
    image: str | None = None  # a PNG in base 64, under the shapes


def map_chart(view: Map, groups: Groups) -> Chart:
    """Draw the rows as dots."""
    low, spans = view.points.min(axis=0), np.ptp(view.points, axis=0)
    scales = spans if view.is_line else np.full(2, spans.max())
    points = 0.5 + [0.92, -0.92] * (view.points - low - spans / 2) / np.where(scales, scales, 1)
    shapes = _dots(points, groups)
    places = label_places(points, groups) if 1 < len(shapes) <= _MOST_NAMED else {}
    return Chart(shapes, [Label("chip", x, y, groups.names[c]) for c, (x, y) in places.items()])


def xy_chart(
    lines: Sequence[tuple[str, str, Floats]],
    dots: Floats | None = None,
    groups: Groups | None = None,
) -> Chart:
    """Draw (kind, color, points) lines and any dots, on two numbered axes."""
    everything = np.vstack([points for *_, points in lines] + ([] if dots is None else [dots]))
    low, high = everything.min(axis=0), everything.max(axis=0)
    margin = 0.03 * np.maximum(high - low, 1e-9 * np.abs(high))
    low, high = low - np.where(margin, margin, 1), high + np.where(margin, margin, 1)

    def placed(points: Floats) -> Floats:
        return np.abs([0, 1] - (points - low) / (high - low))  # type: ignore[no-any-return]

    shapes, labels = [], []
    for axis, kind in enumerate(["below", "beside"]):
        for tick in _ticks(low[axis], high[axis]):
            ends = placed(np.where(np.arange(2) == axis, tick, [low, high]))
            shapes.append(Shape("line", "#e8ebef", _path(ends)))
            number = f"{tick:z.12g}".replace("-", "\N{MINUS SIGN}")
            labels.append(Label(kind, ends[0, 0], ends[0, 1], number))
    if dots is not None and groups is not None:
        shapes += _dots(placed(dots), groups)
    shapes += [Shape(kind, color, _path(placed(points))) for kind, color, points in lines]
    return Chart(shapes, labels)


def tree_chart(Z: Floats, groups: Groups) -> Chart:
    """Draw a dendrogram over a strip of its leaves' colors."""
    tree, n, top = lay_out_tree(Z, groups, _TIPS), len(Z) + 1, Z[:, 2].max() or 1
    shapes = [
        Shape("line", color, "".join(map(_path, [0, 0.93] + lines * [1 / n, -0.92 / top])))
        for color, lines in tree.branches.items()
    ]
    shapes += [Shape("area", color, _box(a / n, b / n, 0.95, 1)) for color, a, b in tree.strip]
    return Chart(shapes, [])


def silhouette_chart(bands: Sequence[Band], mean: float, groups: Groups) -> Chart:
    """Draw silhouette widths, with a dashed line at their mean."""
    low = min(0, np.floor(4 * min(band.outline[:, 0].min() for band in bands)) / 4)

    def across(width: float) -> float:
        return float((width - low) / (1 - low))

    ticks = [tick for tick in (-1, -0.5, 0, 0.5, 1) if tick >= low]
    shapes = [Shape("line", "#dde1e6", _path([(across(t), 0), (across(t), 1)])) for t in ticks]
    labels = [Label("below", across(tick), 1, f"{tick:g}") for tick in ticks]
    for code, outline, middle in bands:
        shapes.append(Shape("area", groups.color(code), _path((outline - [low, 0]) / [1 - low, 1])))
        if np.ptp(outline[:, 1]) >= _SMALLEST_NAMED:
            labels.append(Label("chip beside", 0, middle, groups.names[code]))
    shapes.append(Shape("line dashed", INK, _path([(across(mean), 0), (across(mean), 1)])))
    return Chart(shapes, labels)


def heat_chart(shares: Floats, groups: Groups) -> Chart:
    """Draw a co-association matrix, edged with the colors of its rows."""
    n, shapes, labels = len(shares), [], []
    for code, start, end in groups.runs():
        a, b = start / n, end / n
        edges = _box(-0.03, -0.008, a, b) + _box(a, b, 1.008, 1.03)
        shapes.append(Shape("area", groups.color(code), edges))
        if b - a >= _SMALLEST_NAMED:
            labels.append(Label("chip beside", -0.02, (a + b) / 2, groups.names[code]))
    return Chart(shapes, labels, base64.b64encode(_png(shares)).decode())


def split_chart(levels: Mapping[int, Integers], groups: Groups) -> Chart:
    """Draw a bar of clusters for each count, and ribbons along which the rows pass between them."""
    n, colors = len(groups.codes), groups.codes + 1
    ranks, above = [], colors
    for labels in levels.values():  # a cluster goes under the mean place of its rows
        labels = np.unique(labels, return_inverse=True)[1]
        means = np.bincount(labels, above) / np.bincount(labels)
        above = means.argsort(kind="stable").argsort()[labels]
        ranks.append(above)

    def spans(own: Integers, color: Integers, other: Integers, sizes: Integers) -> Floats:
        order, widths = np.lexsort([other, color, own]), sizes / n * (1 - _LEVEL_GAPS)
        gaps = 0.5 + (own - own.max() / 2) / max(max(levels) - 1, 1)
        ends = widths[order].cumsum()[order.argsort()] + gaps * _LEVEL_GAPS
        return np.column_stack([ends - widths, ends])

    k, step = int(colors.max()), 1 / (len(ranks) - 1 + _BAR)
    paints = [groups.color(color - 1) if k > 1 else GRAY for color in range(k + 1)]
    shapes, names = [], []
    for i, (upper, lower) in enumerate(pairwise(ranks)):
        (a, c, b), sizes = _tally(upper, colors, lower)
        tops, bottoms = spans(a, c, b, sizes), spans(b, c, a, sizes)
        for j in np.flatnonzero(sizes >= _THINNEST * n):
            ribbon = _ribbon(tops[j], bottoms[j], (i + _BAR) * step, (i + 1) * step)
            shapes.append(Shape("area faint", paints[c[j]], ribbon))
    for i, (count, level) in enumerate(zip(levels, ranks, strict=True)):
        (a, c), sizes = _tally(level, colors)
        lefts, rights = spans(a, c, a, sizes).T
        for j in np.flatnonzero(sizes >= _THINNEST * n):
            box = _box(lefts[j], rights[j], i * step, (i + _BAR) * step)
            shapes.append(Shape("area", paints[c[j]], box))
        kind = "beside chosen" if count == k else "beside"
        names.append(Label(kind, 0, (i + _BAR / 2) * step, count))
    return Chart(shapes, names)


def _tally(*codes: Integers) -> tuple[tuple[Integers, ...], Integers]:
    """Return the combinations of codes that occur, and how often each does."""
    shape = [int(code.max()) + 1 for code in codes]
    cells, sizes = np.unique(np.ravel_multi_index(codes, shape), return_counts=True)
    return np.unravel_index(cells, shape), sizes


def _dots(points: Floats, groups: Groups) -> list[Shape]:
    kind = "dots" if len(points) < 600 else "dots fine"
    shapes = []
    for code in np.unique(groups.codes).tolist():
        dots = np.unique(_on_grid(points[groups.codes == code]), axis=0).tolist()
        shapes.append(Shape(kind, groups.color(code), "".join(f"M{x} {y}h0" for x, y in dots)))
    return shapes


def _ticks(low: float, high: float) -> Floats:
    """Return up to six round numbers in a range."""
    power = 10 ** np.floor(np.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 > high - low)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step  # type: ignore[no-any-return]


def _on_grid(points: Floats | Sequence[Sequence[float]]) -> Integers:
    return np.rint(np.multiply(points, _GRID)).astype(np.int64)


def _path(points: Floats | Sequence[Sequence[float]]) -> str:
    return "M" + " ".join(map(str, _on_grid(points).ravel().tolist()))


def _box(left: float, right: float, top: float, bottom: float) -> str:
    return _path([(left, top), (right, top), (right, bottom), (left, bottom)]) + "z"


def _ribbon(top: Floats, bottom: Floats, start: float, end: float) -> str:
    (a, b), (c, d), (y, z) = _on_grid(np.array([top, bottom, (start, end)])).tolist()
    m = (y + z) // 2
    return f"M{a} {y}C{a} {m} {c} {m} {c} {z}H{d}C{d} {m} {b} {m} {b} {y}z"


def _png(shares: Floats) -> bytes:
    """Encode shares from 0 to 1 as an image that runs from white to ink."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    ramp = np.linspace([255] * 3, list(bytes.fromhex(INK[1:])), 64).astype(np.uint8)
    lines = np.pad(np.rint(63 * shares).astype(np.uint8), [(0, 0), (1, 0)])  # filter 0 comes first
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", len(shares), len(shares), 8, 3, 0, 0, 0),
        b"PLTE" + ramp.tobytes(),
        b"IDAT" + zlib.compress(lines.tobytes()),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
