"""The lines of a dendrogram, in time and memory linear in the leaves.

Each merge sits over one gap between neighboring leaves. A large tree is cut into equal stretches of
leaves, and only the last merge of each stretch is kept. Those merges form a tree again, with true
heights and widths, whether the original is balanced or a chain.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from veche._typing import Floats, Integers
from veche.plot._colors import INK, PALETTE, Groups

_PURE = 0.9  # the share of a branch's rows that one cluster needs to give it its color
_STRIP_CELLS = 1000


class Tree(NamedTuple):
    """A dendrogram in which the leaf at place i spans x from i to i + 1."""

    order: Integers  # the row at each place
    branches: dict[str, Floats]  # by color: m x 3 points, from a node up and across to its parent
    strip: list[tuple[str, float, float]]  # the color, start and end of each run of leaves


def order_leaves(Z: Floats) -> tuple[Integers, Integers]:
    """Return the rows from left to right, and the place of the gap that each merge closes."""
    n, children = len(Z) + 1, Z[:, :2].astype(np.int64).tolist()
    sizes = [1] * n  # the last column of Z may hold weights
    for left, right in children:
        sizes.append(sizes[left] + sizes[right])
    starts = [0] * len(sizes)
    for node, (left, right) in zip(range(2 * n - 2, n - 1, -1), children[::-1], strict=True):
        starts[left], starts[right] = starts[node], starts[node] + sizes[left]
    return np.argsort(starts[:n]), np.array([starts[right] for _, right in children], np.int64)


def lay_out_tree(Z: Floats, groups: Groups, max_leaves: int) -> Tree:
    """Lay out a valid linkage matrix with at most `max_leaves` >= 2 tips."""
    n = len(Z) + 1
    order, gaps = order_leaves(Z)
    last = np.full(max_leaves - 1, -1)
    np.maximum.at(last, (gaps - 1) * len(last) // max(n - 1, 1), np.arange(n - 1))
    merges = last[last >= 0]  # from left to right
    edges = np.concatenate([[0], gaps[merges], [n]])
    counts = np.zeros((len(edges), len(PALETTE)), np.int64)  # of each shade, before each edge
    tips = np.repeat(np.arange(1, len(edges)), np.diff(edges))
    np.add.at(counts, (tips, groups.shades[groups.codes[order]]), 1)
    counts = counts.cumsum(axis=0)

    # A node is (first edge, last edge, x, height), and is found under either of its edges.
    starting = {i: (i, i + 1, (edges[i] + edges[i + 1]) / 2, 0.0) for i in range(len(edges) - 1)}
    ending = {node[1]: node for node in starting.values()}
    branches: dict[str, list[list[tuple[float, float]]]] = {}
    for edge in (np.argsort(merges) + 1).tolist():
        left, right = ending.pop(edge), starting.pop(edge)
        middle, height = (left[2] + right[2]) / 2, float(Z[merges[edge - 1], 2])
        for first, final, x, y in left, right:
            shades = counts[final] - counts[first]
            color = PALETTE[shades.argmax()] if shades.max() >= _PURE * shades.sum() else INK
            branches.setdefault(color, []).append([(x, y), (x, height), (middle, height)])
        starting[left[0]] = ending[right[1]] = left[0], right[1], middle, height

    cells = min(n, _STRIP_CELLS)
    runs = groups.take(order[np.arange(cells) * n // cells]).runs()
    strip = [(groups.color(code), a * n / cells, b * n / cells) for code, a, b in runs]
    return Tree(order, {color: np.array(lines) for color, lines in branches.items()}, strip)
