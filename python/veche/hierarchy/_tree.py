"""Reading a linkage matrix."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64, as_count, as_number, as_reals
from veche._native import hierarchy as native
from veche._typing import Floats, Integers
from veche._warnings import warn

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def cut(
    Z: ArrayLike, n_clusters: int | Iterable[int] | None = None, *, height: float | None = None
) -> Integers:
    """Cut a hierarchy into flat clusters.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    n_clusters : int or list of int, optional
        Undo the last ``n_clusters - 1`` merges, which always gives that many clusters.
    height : float, optional
        Instead, take the largest clusters within which no merge is above this height.

    Returns
    -------
    ndarray of shape (n,), or (n, len(n_clusters))
        Labels from 0, numbered by first appearance; for a list, a column per count.

    Warns
    -----
    VecheWarning
        If no height gives `n_clusters`, because of a tie or an inversion at the cut.

    Examples
    --------
    >>> Z = [[0, 1, 1, 2], [2, 4, 3, 3], [3, 5, 7, 4]]
    >>> cut(Z, 2)
    array([0, 0, 0, 1])
    >>> cut(Z, height=1)
    array([0, 0, 1, 2])
    """
    if (n_clusters is None) == (height is None):
        raise TypeError("give either n_clusters or height")
    tree = _as_tree(Z)
    if height is not None:
        labels = np.empty(len(tree) + 1, np.int64)
        native.cut_at_height(tree, as_number(height, "height"), labels)
        return labels
    if isinstance(n_clusters, Iterable) and getattr(n_clusters, "ndim", 1) > 0:
        columns = [cut(tree, as_count(count, "n_clusters")) for count in n_clusters]
        return np.array(columns, np.int64).reshape(-1, len(tree) + 1).T
    n_clusters = as_count(n_clusters, "n_clusters")
    labels = cut_by_count(tree, n_clusters)
    if 1 < n_clusters < len(labels):
        kept, undone = tree[: 1 - n_clusters, 2].max(), tree[1 - n_clusters :, 2].min()
        if kept >= undone:
            cause = "a tie at" if kept == undone else f"an inversion, from {kept:g} down to"
            warn(
                f"no height gives {n_clusters} clusters, because of {cause} the height {undone:g}; "
                "the order of the merges decides the cut"
            )
    return labels


def cut_by_count(Z: Floats, n_clusters: int) -> Integers:
    """Return `cut`'s labels, with no warning."""
    labels = np.empty(len(Z) + 1, np.int64)
    native.cut(Z, n_clusters, labels)
    return labels


def to_newick(Z: ArrayLike, names: Iterable[object] | None = None) -> str:
    """Write a hierarchy in the Newick format, which tree viewers read.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    names : iterable of length n, optional
        The objects' names; by default their numbers. Each is quoted, so it may hold any character
        but a line break.

    Returns
    -------
    str
        The tree. A branch is as long as the difference between the heights at its ends.

    Examples
    --------
    >>> to_newick([[0, 1, 1, 2], [2, 3, 3, 3]], ["a", "b", "c d"])
    "('c d':3.0,('a':1.0,'b':1.0):2.0);"
    """
    tree = _as_tree(Z)
    native.check(tree)
    n = len(tree) + 1
    leaves = [_quoted(name) for name in (range(n) if names is None else names)]
    if len(leaves) != n:
        raise ValueError(f"names must have one name per object ({n}), but has {len(leaves)}")
    children = tree[:, :2].astype(np.int64).tolist()
    heights = [0.0] * n + tree[:, 2].tolist()

    pieces = []
    pending: list[int | str] = [";", 2 * n - 2]  # clusters and text, the next one last
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            pieces.append(item)
        elif item < n:
            pieces.append(leaves[item])
        else:
            left, right = children[item - n]
            to_left, to_right = heights[item] - heights[left], heights[item] - heights[right]
            pending += [f":{to_right})", right, f":{to_left},", left, "("]
    return "".join(pieces)


def _quoted(name: object) -> str:
    text = str(name)
    if "\n" in text or "\r" in text:
        raise ValueError(f"names has {text!r}; Newick cannot hold a line break, so replace it")
    return "'" + text.replace("'", "''") + "'"


def _as_tree(Z: ArrayLike) -> Floats:
    tree: Any = as_reals(Z, "Z", FLOAT64)
    if tree.ndim != 2 or tree.shape[1] != 4:
        raise ValueError(f"Z must have 4 columns and a row per merge, not the shape {tree.shape}")
    return tree  # type: ignore[no-any-return]
