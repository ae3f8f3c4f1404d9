"""The options and the set-up that the timing commands share."""

import argparse
import os
import pkgutil
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType


def common_options(command: str, description: str | None, budget: float) -> argparse.ArgumentParser:
    """Return a parser for a command to add to."""
    parser = argparse.ArgumentParser(prog=f"python -m {command}", description=description)
    parser.add_argument("filter", nargs="*", help="patterns that a job's name must all match")
    parser.add_argument("--list", action="store_true", help="only name the jobs")
    parser.add_argument("--fresh", action="store_true", help="draw new sizes and a new seed")
    parser.add_argument("--seed", type=int, help="default: 0, or a new one with --fresh")
    parser.add_argument("--threads", type=int, default=2, help="allowed to all (default: 2)")
    parser.add_argument("--peers", default="", help="a pattern that picks the peers")
    parser.add_argument("--budget", type=float, default=budget, help="seconds for each entrant")
    parser.add_argument("--record", type=Path, metavar="PAGE", help="update its table of ratios")
    parser.add_argument("--verbose", "-v", action="store_true", help="show every time")
    return parser


def allow_threads(count: int) -> None:
    """Give every library the same threads and its best kernels. Call before NumPy loads."""
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(count)
    for handicap in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(handicap, None)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


def announce(options: argparse.Namespace) -> None:
    """Settle the seed, and print what is needed to repeat the run."""
    if options.seed is None:
        options.seed = int.from_bytes(os.urandom(3)) if options.fresh else 0
    import_module("veche").show_config()
    print(f"seed:     {options.seed}{', with fresh sizes' * options.fresh}\n", flush=True)


def modules_of(package: str) -> Iterator[ModuleType]:
    """Import every module of a package."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        yield import_module(f"{package}.{module.name}")
