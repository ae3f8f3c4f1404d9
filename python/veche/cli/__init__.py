"""The command ``veche``. Exit status: 0 done, 1 bad input, 2 bad usage."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from veche.cli._arguments import as_flags, build_parser
from veche.cli._terminal import tell

__all__ = ["main"]

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command.

    Parameters
    ----------
    argv : list of str, optional
        The arguments; by default those of the process.

    Returns
    -------
    int
        The exit status.
    """
    options = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    try:
        from veche.cli import _commands  # here, so that --help does not wait for pandas

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell("warning", message)
            getattr(_commands, options.command)(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return _PIPE_CLOSED
    except OSError as error:
        tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, MemoryError, ImportError) as error:
        tell("error", as_flags(str(error)) or "out of memory")
        return 1
    except KeyboardInterrupt:
        tell("error", "interrupted")
        return _INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, usual)
    return 0
