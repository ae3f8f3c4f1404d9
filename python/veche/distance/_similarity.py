"""Distances turned into similarities."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from veche._inputs import as_choice, as_number, as_reals
from veche._typing import Reals

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def similarity(D: ArrayLike, method: str = "inverse", *, bandwidth: float | None = None) -> Reals:
    """Turn distances into similarities, which are 1 at distance 0 and fall toward 0.

    Parameters
    ----------
    D : array-like
        Distances, in any shape. An infinite one has the similarity 0.
    method : {"inverse", "exponential", "linear"}, default "inverse"
        ``1 / (1 + D / h)``, ``exp(-D / h)`` or ``max(0, 1 - D / h)``.
    bandwidth : float, optional
        The distance ``h``. By default 1, or for ``linear`` the greatest finite distance.

    Returns
    -------
    ndarray
        The shape of `D`; float32 for float32 input, and otherwise float64.

    Examples
    --------
    >>> similarity([0, 1, 3])
    array([1.  , 0.5 , 0.25])
    """
    as_choice(method, "method", ("inverse", "exponential", "linear"))
    distances = as_reals(D, "D")
    if not distances.min(initial=0) >= 0:
        place = tuple(np.argwhere(~(distances >= 0))[0].tolist())
        raise ValueError(f"D has {distances[place]} at {place}; a distance must be 0 or more")
    if bandwidth is None:
        bandwidth = _greatest_finite(distances) if method == "linear" else 1.0
    elif not 0 < as_number(bandwidth, "bandwidth") < np.inf:
        raise ValueError(f"bandwidth is {bandwidth}; it must be above 0 and finite")

    result = np.empty_like(distances)
    ratios = distances
    signed = -float(bandwidth) if method == "exponential" else float(bandwidth)
    if signed == -1:
        ratios = np.negative(distances, out=result)
    elif signed != 1:
        # A Python float takes the array's type, which is faster but may not hold it.
        divisor = signed if 1e-30 < bandwidth < 1e30 else np.float64(signed)
        with np.errstate(over="ignore"):
            ratios = np.divide(distances, divisor, out=result)
    if method == "exponential":
        np.exp(ratios, out=result)
    elif method == "linear":
        np.subtract(1.0, ratios, out=result).clip(0.0, 1.0, out=result)
    else:
        np.divide(1.0, np.add(1.0, ratios, out=result), out=result)
    return result


def _greatest_finite(distances: Reals) -> float:
    greatest = distances.max(initial=0)
    if greatest == np.inf:
        greatest = distances.max(initial=0, where=distances < np.inf)
    return float(greatest) or 1.0
