"""What the indices share: a direction, and a rule for unassigned rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, ParamSpec, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from veche._inputs import as_choice, as_labels
from veche._typing import Integers
from veche._warnings import warn

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from veche.cluster import Partition

Labels: TypeAlias = "ArrayLike | Partition"
Noise: TypeAlias = Literal["warn", "omit", "cluster", "singletons"]

_NOISE_RULES = ("warn", "omit", "cluster", "singletons")
_Arguments = ParamSpec("_Arguments")
_Result_co = TypeVar("_Result_co", covariant=True)


class Index(Protocol[_Arguments, _Result_co]):
    """A function that scores a clustering."""

    __name__: str
    higher_is_better: bool

    def __call__(self, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result_co: ...


def index(
    *, higher_is_better: bool
) -> Callable[[Callable[_Arguments, _Result_co]], Index[_Arguments, _Result_co]]:
    """Give a function the attribute ``higher_is_better``."""

    def mark(function: Callable[_Arguments, _Result_co]) -> Index[_Arguments, _Result_co]:
        marked = cast("Index[_Arguments, _Result_co]", function)
        marked.higher_is_better = higher_is_better
        return marked

    return mark


def coded(labels: Labels, noise: Noise, name: str = "labels", n: int | None = None) -> Integers:
    """Return the labels as numbers below n, with -1 for the rows that the noise rule omits."""
    as_choice(noise, "noise", _NOISE_RULES)
    given = getattr(labels, "labels", labels)
    if type(given) is np.ndarray and given.dtype.kind == "i" and given.shape == (n or given.size,):
        codes = np.ascontiguousarray(given, np.int64)
        if len(codes) and codes.view(np.uint64).max() < len(codes):  # as they usually are already
            return codes
    codes, names = as_labels(labels, name, n)
    unassigned = codes < 0
    count = np.count_nonzero(unassigned)
    if count and noise == "cluster":
        codes[unassigned] = len(names)
    elif count and noise == "singletons":
        codes[unassigned] = len(names) + np.arange(count)
    elif 0 < count < len(codes) and noise == "warn":
        warn(
            f"the index covers {1 - count / len(codes):.1%} of the rows, since {name} leaves "
            f"{count} of {len(codes)} unassigned; pass noise='omit', 'cluster' or 'singletons'"
        )
    return codes
