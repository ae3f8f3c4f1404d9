"""One color per cluster.

The first eight are from Okabe and Ito's and Paul Tol's palettes for color-blind readers. Each later
one is the farthest in Oklab from those before it, under the worst of normal vision and simulated
protanopia, deuteranopia and tritanopia.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from veche._inputs import as_labels
from veche._typing import Integers

INK, GRAY = "#37414f", "#a6a6a6"

_CLUSTERS = """
    #0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #332288 #882255 #77ee99 #665500
    #9966ee #bbccff #bb3388 #6633bb #995555 #ccdd00 #663322 #88ccaa #444477 #7788cc
    #778844 #aa9944 #882299 #bbbb66 #8899ff #226677 #bb1111 #ffaacc #aa44bb #cc99cc
    #ee6677 #7755dd #aa6699 #eecc77 #ddbb00 #556699 #117766 #aa1144 #cc9966 #77ccdd
    #881100 #005544 #661166 #ff8888 #dd99ff #77bb88 #448811 #6699bb #776633 #4422aa
"""
PALETTE = (*_CLUSTERS.split(), GRAY)  # so that -1 picks gray


class Groups(NamedTuple):
    """Labels coded from 0 with -1 for none, and each code's name and place in the palette."""

    codes: Integers
    names: list[str]
    shades: Integers

    @classmethod
    def of(cls, labels: Any, n_rows: int | None = None) -> Groups:
        """Code labels of any type. None stands for a single group."""
        codes, values = as_labels(
            np.zeros(n_rows or 0) if labels is None else labels, length=n_rows
        )
        # A numbered cluster keeps its color in a subset of the rows that lacks some of the others.
        numbers = values if values.dtype.kind in "iu" else np.arange(len(values))
        shades = np.append(numbers.astype(np.int64) % (len(PALETTE) - 1), len(PALETTE) - 1)
        return cls(codes, [*map(str, values), "none"], shades)

    def color(self, code: int) -> str:
        """Return the color of one code."""
        return PALETTE[int(self.shades[code])]

    def take(self, rows: Integers) -> Groups:
        """Return the groups of some rows."""
        return self._replace(codes=self.codes[rows])

    def sample(self, size: int) -> Integers:
        """Return about `size` rows, always the same, with a few from even the smallest group."""
        n, counts = len(self.codes), np.bincount(self.codes + 1)
        if n <= size:
            return np.arange(n)
        quotas = np.maximum(counts * size // n, min(5, size // int(np.count_nonzero(counts))))
        shuffled = np.random.default_rng(0).permutation(n)
        rows = shuffled[np.argsort(self.codes[shuffled], kind="stable")]
        ranks = np.arange(n) - np.repeat(counts.cumsum() - counts, counts)
        kept = ranks < np.repeat(quotas, counts)
        return np.sort(rows[kept] if kept.any() else shuffled[:size])

    def runs(self) -> list[tuple[int, int, int]]:
        """Return the code, start and end of each run of equal labels."""
        starts = np.flatnonzero(np.diff(self.codes, prepend=-2)).tolist()
        ends = [*starts[1:], len(self.codes)]
        return [(int(self.codes[a]), a, b) for a, b in zip(starts, ends, strict=True)]


def colors(labels: Any) -> list[str]:
    """Return the color that the plots and the report give each label, for plots of your own.

    Parameters
    ----------
    labels : array-like of shape (n,), Partition or Analysis
        Labels of any type. -1 and gaps are gray, and colors repeat after 50 clusters.

    Returns
    -------
    list of str
        One hexadecimal color per label.

    Examples
    --------
    >>> colors([0, 2, -1])
    ['#0072b2', '#009e73', '#a6a6a6']
    """
    groups = Groups.of(labels)
    return [PALETTE[shade] for shade in groups.shades[groups.codes].tolist()]
