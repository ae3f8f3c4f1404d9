"""Renaming one labeling's clusters after another's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from veche._inputs import as_labels
from veche._native import committee as native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from veche.cluster import Partition


def align(labels: ArrayLike | Partition, reference: ArrayLike | Partition) -> np.ndarray[Any, Any]:
    """Rename clusters so that as many rows as possible agree with a reference.

    Parameters
    ----------
    labels, reference : array-like of shape (n,) or Partition
        Labels of any type. Rows that either leaves unassigned (-1, None, NaN) are not counted.

    Returns
    -------
    ndarray of shape (n,)
        The partition of `labels`, under the reference's names: int64 if those are whole numbers,
        and otherwise objects. Clusters left over get new numbers, and unassigned rows -1.

    Examples
    --------
    >>> align(["b", "b", "a", "a", "c"], [0, 0, 1, 1, 1])
    array([0, 0, 1, 1, 2])
    """
    if _is_plain(labels) and _is_plain(reference) and len(labels) == len(reference):
        aligned: np.ndarray[Any, Any] = labels.astype(np.int64)
        try:
            native.align(aligned, np.ascontiguousarray(reference, np.int64), aligned)
        except ValueError:
            pass  # only numbers from -1 to n - 1 can do without codes
        else:
            return aligned
    codes, own_names = as_labels(labels)
    reference_codes, reference_names = as_labels(reference, "reference", len(codes))
    aligned = np.empty_like(codes)
    native.align(codes, reference_codes, aligned)

    are_times = reference_names.dtype.kind in "mM"  # tolist could turn them into integers
    names = list(reference_names) if are_times else reference_names.tolist()
    whole = [int(name) for name in names if _is_whole(name)]
    first_new = max([-1, *whole]) + 1
    added = [*range(first_new, first_new + len(own_names) - len(names)), -1]
    if len(whole) == len(names):
        return np.array(whole + added, np.int64).take(aligned)
    return np.fromiter(names + added, object)[aligned]


def _is_plain(labels: object) -> TypeGuard[np.ndarray[Any, Any]]:
    return type(labels) is np.ndarray and labels.ndim == 1 and labels.dtype.kind == "i"


def _is_whole(name: Any) -> bool:
    is_number: bool = isinstance(name, int | float | np.integer) and not isinstance(
        name, np.timedelta64
    )
    return bool(is_number and name % 1 == 0 and -(2**63) <= name < 2**62)
