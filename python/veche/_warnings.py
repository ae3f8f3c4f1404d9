"""Warnings about a result that is valid, but may not be what the caller expects."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_HELD: ContextVar[list["VecheWarning"] | None] = ContextVar("held", default=None)


class VecheWarning(UserWarning):
    """The base of Veche's warnings."""


class ConvergenceWarning(VecheWarning):
    """A fit reached ``max_iter`` before it settled."""


class DegenerateWarning(VecheWarning):
    """A result has fewer clusters than were asked for, or some of them have collapsed."""


def warn(message: str, category: type[VecheWarning] = VecheWarning) -> None:
    """Warn at the first line outside the package, however deep the call."""
    if (held := _HELD.get()) is not None:
        held.append(category(message))
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "veche":
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def silenced() -> Iterator[list[VecheWarning]]:
    """Hold this thread's warnings in a list, for inner fits that the caller may not hear of."""
    held: list[VecheWarning] = []
    token = _HELD.set(held)
    try:
        yield held
    finally:
        _HELD.reset(token)
