"""From a metric's name and keywords to the parameters that the C library takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from veche._inputs import FLOAT64, as_matrix, as_number, as_reals, as_vector
from veche._typing import Booleans, Floats, Reals
from veche.distance._mixed import MixedCoder, is_plain

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

MetricLike: TypeAlias = str | Callable[..., float]

# In the order of veche_metric_kind: the name, the keywords that it takes, and its aliases.
_KERNELS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "euclidean": (("w",), ("euclid", "eu", "e", "l2")),
    "sqeuclidean": (("w",), ("sqeuclid", "sqe")),
    "cityblock": (("w",), ("cblock", "cb", "c", "manhattan", "l1")),
    "chebyshev": (("w",), ("chebychev", "cheby", "cheb", "ch")),
    "minkowski": (("w", "p"), ("mi", "m", "pnorm")),
    "cosine": (("w",), ("cos",)),
    "correlation": (("w",), ("co",)),
    "seuclidean": (("V",), ("se", "s")),
    "mahalanobis": (("VI",), ("mahal", "mah")),
    "canberra": (("w",), ()),
    "braycurtis": (("w",), ()),
    "hamming": (("w",), ("matching", "hamm", "ha", "h")),
    "jaccard": (("w",), ("jacc", "ja", "j")),
    "nan_euclidean": (("w",), ()),
    "gower": (("w", "categorical"), ()),
}
_NAMES = {alias: name for name, (_, aliases) in _KERNELS.items() for alias in (name, *aliases)}
_KINDS = {name: kind for kind, name in enumerate(_KERNELS)}
KERNEL_NAMES = tuple(_KERNELS)


class Parameters(NamedTuple):
    """The fields of ``veche_metric``."""

    kind: int
    p: float = 2.0
    weights: Floats | None = None
    variances: Floats | None = None
    inverse_covariance: Reals | None = None
    categorical: Booleans | None = None
    reference: Reals | None = None


class Metric:
    """A metric with a kernel of ours, as the bindings take it."""

    __slots__ = ("coder", "name", "parameters")

    def __init__(self, name: str, parameters: Parameters, coder: MixedCoder | None = None) -> None:
        self.name = name
        self.parameters = parameters
        self.coder = coder

    def rows(self, X: Any, name: str = "X", dtype: DTypeLike | None = None) -> Reals:
        """Return further rows, such as queries, coded as the targets were."""
        return as_matrix(X if self.coder is None else self.coder.encode(X, name), name, dtype)

    def scaled_by(self, reference: Reals) -> Metric:
        """Return a metric that estimates its scales from these rows, whatever the targets are."""
        if self.name not in ("seuclidean", "mahalanobis", "gower"):
            return self
        return Metric(self.name, self.parameters._replace(reference=reference), self.coder)


# The metrics that need no preparing when they come without keywords.
PLAIN: dict[MetricLike, Metric] = {
    alias: Metric(name, Parameters(_KINDS[name]))
    for alias, name in _NAMES.items()
    if name != "gower"
}


def kernel_name(metric: MetricLike) -> str | None:
    """Return the usual name of a metric that has a kernel, and None for any other."""
    return _NAMES.get(metric.lower()) if isinstance(metric, str) else None


def prepare(
    targets: Any,
    metric: MetricLike,
    keywords: Mapping[str, Any] | None = None,
    name: str = "X",
    dtype: DTypeLike | None = None,
) -> tuple[Reals, Metric]:
    """Return the targets as numbers, and the metric for them, which must have a kernel."""
    if not keywords and type(metric) is str and metric in PLAIN:
        return as_matrix(targets, name, dtype), PLAIN[metric]

    known = kernel_name(metric)
    if known is None:
        raise ValueError(f"metric is {metric!r}; choose one of {', '.join(_KERNELS)}")
    given = {key: value for key, value in (keywords or {}).items() if value is not None}
    accepted = _KERNELS[known][0]
    for key in given:
        if key not in accepted:
            raise TypeError(f"{known} takes no argument {key!r}, only {' and '.join(accepted)}")

    coder = None
    if known == "gower":
        dtype = FLOAT64 if dtype is None else dtype
        if "categorical" in given or not (type(targets) is np.ndarray and is_plain(targets.dtype)):
            coder = MixedCoder(targets, name, given.get("categorical"))
    rows = as_matrix(targets if coder is None else coder.encode(targets, name), name, dtype)
    d = rows.shape[1]
    parameters = Parameters(
        kind=_KINDS[known],
        p=as_number(given.get("p", 2.0), "p"),
        weights=as_vector(given["w"], "w", d, "column") if "w" in given else None,
        variances=as_vector(given["V"], "V", d, "column") if "V" in given else None,
        inverse_covariance=_as_square(given["VI"], d) if "VI" in given else None,
        categorical=None if coder is None else coder.categorical,
    )
    return rows, Metric(known, parameters, coder)


def _as_square(VI: Any, d: int) -> Reals:
    square = np.atleast_2d(as_reals(VI, "VI", FLOAT64))
    if square.shape != (d, d):
        raise ValueError(f"VI must have the shape {(d, d)}, but has {square.shape}")
    return square
