"""The command ``veche``. Exit status: 0 done, 1 bad input, 2 bad usage."""

import io
import sys
import warnings
from collections.abc import Sequence

from veche.cli._arguments import as_flags, build_parser
from veche.cli._process import owning_the_process, tell

__all__ = ["main"]

_PIPE_CLOSED = 141  # as a shell reports the signal


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command.

    Parameters
    ----------
    argv : list of str, optional
        The arguments. By default they are those of the process, which the command then takes for
        its own: a signal to stop ends the process.

    Returns
    -------
    int
        The exit status.
    """
    if argv is None:
        with owning_the_process():
            return main(sys.argv[1:])
    try:
        _run(argv)
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, MemoryError, ImportError) as error:
        tell("error", as_flags(str(error)) or "out of memory; pass a sample of the rows")
        return 1
    return 0


def _run(argv: Sequence[str]) -> None:
    options = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    from veche.cli import _commands  # here, so that --help does not wait for pandas

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell("warning", message)
        getattr(_commands, options.command)(options)
    sys.stdout.flush()
