"""Keeping BLAS on one thread in an analysis or a control problem.

Their matrices are small, and NumPy's and SciPy's idle pools would spin against our threads.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from threading import Lock

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    import_module("scipy.linalg")  # so that its BLAS is loaded, and found
    return ThreadpoolController()


class _Limit:
    """The limit is the process's, so the first caller sets it and the last lifts it."""

    lock, holders, lifting = Lock(), 0, ExitStack()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Limit BLAS to one thread within a block or a decorated function."""
    with _Limit.lock:
        if _Limit.holders == 0:
            _Limit.lifting.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _Limit.holders += 1
    try:
        yield
    finally:
        with _Limit.lock:
            _Limit.holders -= 1
            if _Limit.holders == 0:
                _Limit.lifting.close()
