"""Time each job beside its peers, check that the results agree, and print the ratios."""

import argparse
import os
import pkgutil
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bench.job import Job
    from bench.measure import Measurement

ROW = "{:<46} {:>9} {:>9}  {:<20} {:>7} {:>6}  {:>8} {:>8}  {}"


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("filter", nargs="*", help="patterns that a job's name must all match")
    parser.add_argument("--install", action="store_true", help="first install the peers")
    parser.add_argument("--list", action="store_true", help="only name the jobs")
    parser.add_argument("--fresh", action="store_true", help="draw new sizes and a new seed")
    parser.add_argument("--seed", type=int, help="default: 0, or a new one with --fresh")
    parser.add_argument("--threads", type=int, default=2, help="allowed to all (default: 2)")
    parser.add_argument("--peers", default="", help="a pattern that picks the peers")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds of repeats per entrant")
    parser.add_argument("--verbose", "-v", action="store_true", help="show every peer")
    return parser.parse_args()


def install_peers() -> None:
    """Install the `bench` group one by one, so that a peer that fails stops no other."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    for peer in project["dependency-groups"]["bench"]:
        if subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", peer]):
            print(f"{peer} would not install, and will be skipped")


def allow_threads(count: int) -> None:
    """Give every library the same threads and its best kernels. Call before NumPy loads."""
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(count)
    for handicap in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(handicap, None)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


def find_jobs(patterns: list[str]) -> Iterator["Job"]:
    """Yield the jobs whose names match."""
    for module in pkgutil.iter_modules(import_module("bench.jobs").__path__):
        for job in import_module(f"bench.jobs.{module.name}").jobs():
            if all(re.search(pattern, job.name) for pattern in patterns):
                yield job


def duration(seconds: float) -> str:
    """Spell a time in a unit that suits it."""
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("us", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def memory(measured: "Measurement") -> str:
    """Spell a peak of memory."""
    return "?" if measured.peak_bytes is None else f"{measured.peak_bytes / 1e6:.0f} MB"


def run(job: "Job", options: argparse.Namespace) -> bool:
    """Print one job's row. Return False if Veche failed or a peer disagreed with it."""
    import numpy as np

    from bench.job import Draw
    from bench.measure import measure

    data = job.data(Draw(np.random.default_rng(options.seed), options.fresh))
    ours = measure(job, job.ours, data, options.budget)
    if isinstance(ours, str):
        print(f"{job.name}: veche {ours}")
        return False

    peers, notes, agreed = {}, [], True
    for peer in (peer for peer in job.peers if re.search(options.peers, peer.name)):
        theirs = measure(job, peer, data, options.budget)
        if isinstance(theirs, str):
            notes.append(f"skipped {peer.name}: {theirs}")
            continue
        peers[peer.name] = theirs
        if not job.agree(ours.digest, theirs.digest):
            agreed = False
            notes.append(f"{peer.name} DISAGREES: {theirs.digest!s:.80}; ours {ours.digest!s:.80}")
        if options.verbose:
            notes.append(f"{peer.name}: {duration(theirs.seconds)}, {memory(theirs)}")

    cells = ["", "(no peer)", "", "", memory(ours), "", ""]
    if peers:
        name, best = min(peers.items(), key=lambda item: item[1].seconds)
        ratio = best.seconds / ours.seconds
        cells = [duration(best.seconds), name, f"{ratio:.2f}x", f"{job.target:.3g}x"]
        cells += [memory(ours), memory(best), "met" if ratio >= job.target else "MISSED"]
    print(ROW.format(job.name, duration(ours.seconds), *cells), *notes, sep="\n    ", flush=True)
    return agreed


def main() -> int:
    """Run the jobs asked for. A missed ratio is shown, but only a wrong result is a failure."""
    options = parse_arguments()
    if options.install:
        install_peers()
    allow_threads(options.threads)
    jobs = list(find_jobs(options.filter))
    if not jobs:
        sys.exit("No job matches; --list names them all.")
    if options.list:
        print(*(job.name for job in jobs), sep="\n")
        return 0
    if options.seed is None:
        options.seed = int.from_bytes(os.urandom(3)) if options.fresh else 0

    import_module("veche").show_config()
    print(f"seed:     {options.seed}{', with fresh sizes' * options.fresh}\n")
    heads = ("job", "veche", "peer", "fastest peer", "ratio", "target", "memory", "peer's", "")
    print(ROW.format(*heads), flush=True)
    failures = sum(not run(job, options) for job in jobs)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
