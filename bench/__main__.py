"""Time each job beside its peers, check that the results agree, and print the ratios."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bench.measure import duration, memory
from bench.options import allow_threads, announce, common_options, modules_of
from bench.race import race
from bench.record import Row, record, spell

if TYPE_CHECKING:
    from bench.job import Job

ROW = "{:<46} {:>9} {:>9}  {:<20} {:>7} {:>6}  {:>8} {:>8}  {}"


def install_peers() -> None:
    """Install the `bench` group one by one, so that a peer that fails stops no other."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    for peer in project["dependency-groups"]["bench"]:
        if subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", peer]):
            print(f"{peer} would not install, and will be skipped")


def find_jobs(patterns: list[str]) -> Iterator[Job]:
    """Yield the jobs whose names match."""
    for module in modules_of("bench.jobs"):
        for job in module.jobs():
            if all(re.search(pattern, job.name) for pattern in patterns):
                yield job


def run(job: Job, options: argparse.Namespace) -> bool:
    """Print one job's row. Return False if Veche failed or a peer disagreed with it."""
    result = race(job, options)
    ours, notes = result.ours, result.skipped + result.faults
    if ours is None:
        print(f"{job.name}: {result.faults[0]}")
        return False
    if options.verbose:
        notes += [f"{who}: {duration(m.seconds)}, {memory(m)}" for who, m in result.peers.items()]

    cells = ["", "(no peer)", "", "", memory(ours), "", ""]
    if result.peers:
        name, best, ratio = result.fastest, result.peers[result.fastest], result.ratio
        cells = [duration(best.seconds), name, f"{ratio:.2f}x", f"{job.target:.3g}x"]
        cells += [memory(ours), memory(best), "met" if ratio >= job.target else "MISSED"]
        if options.record and not result.faults:
            record(
                options.record, Row(job.name, name, spell(ratio, job.target), f"{job.target:.2g}")
            )
    print(ROW.format(job.name, duration(ours.seconds), *cells), *notes, sep="\n    ", flush=True)
    return not result.faults


def main() -> int:
    """Run the jobs asked for. A missed ratio is shown, but only a wrong result is a failure."""
    parser = common_options("bench", __doc__, budget=0.5)
    parser.add_argument("--install", action="store_true", help="first install the peers")
    options = parser.parse_args()
    if options.install:
        install_peers()
    allow_threads(options.threads)
    jobs = list(find_jobs(options.filter))
    if not jobs:
        sys.exit("No job matches; --list names them all.")
    if options.list:
        print(*(job.name for job in jobs), sep="\n")
        return 0

    announce(options)
    heads = ("job", "veche", "peer", "fastest peer", "ratio", "target", "memory", "peer's", "")
    print(ROW.format(*heads), flush=True)
    failures = sum(not run(job, options) for job in jobs)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
