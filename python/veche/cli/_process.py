"""The command as a process: its signals, its standard streams and its exit."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from veche._files import settle_drafts
from veche._text import printable

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # no system has all four


def tell(kind: str, message: object) -> None:
    """Print one line, such as a note, a warning or an error. The work goes on if none can read."""
    with suppress(OSError):
        print(f"veche: {kind}: {printable(str(message))}", file=sys.stderr)


@contextmanager
def owning_the_process() -> Iterator[None]:
    """Prepare a process that will exit right after the block."""
    for number in signal.Signals:
        if number.name in _STOPS and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:  # closed by the shell
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: PTH123, SIM115
    # Searching the imported libraries for garbage, on the way and at exit, is a quarter of a run.
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.freeze()
        for stream in sys.stdout, sys.stderr:
            try:
                stream.flush()
            except OSError:  # Python would try again at exit, and complain
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _stop(number: int, _: object) -> None:
    """Die of the signal, which also ends a shell's loop.

    An exception would not do: an import or a parser can swallow it, or turn it into another.
    """
    settle_drafts()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
