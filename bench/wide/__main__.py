"""Time every public call on every kind of input, and print the fastest peer's time over ours.

A call with no peer shows its time. `time` and `memory` are how much ours grow with ten times the
rows. Run it again with --threads 1, and with VECHE_MAX_CPU=avx2.
"""

from __future__ import annotations

import argparse
import re
import sys
from typing import TYPE_CHECKING

from bench.measure import Measurement, duration, memory
from bench.options import allow_threads, announce, common_options, modules_of
from bench.race import race
from bench.record import Row, record, spell

if TYPE_CHECKING:
    from bench.wide.case import Case

NOTICEABLE_BYTES = 1e6


def show(name: str, cells: list[str]) -> None:
    """Print one line of the grid."""
    print(f"{name:<32}", *(f"{cell:>8}" for cell in cells), flush=True)


def growth(ours: dict[str, Measurement]) -> list[str]:
    """Spell the growth of time and of memory from the usual input to the tenfold one."""
    if not {"usual", "tenfold"} <= ours.keys():
        return []
    small, large = ours["usual"], ours["tenfold"]
    more = (large.peak_bytes or 0) / max(small.peak_bytes or 0, NOTICEABLE_BYTES)
    return [f"x{large.seconds / small.seconds:.0f}", f"x{max(more, 1):.0f}"]


def run(case: Case, kinds: list[str], options: argparse.Namespace) -> bool:
    """Print one case's line. Return False if Veche failed or a peer disagreed with it."""
    cells, ratios, ours, fastest = dict.fromkeys(kinds, "-"), {}, {}, {}
    notes, faults = [], []
    for kind in (kind for kind in kinds if kind not in case.skip):
        result = race(case.job(kind), options)
        notes += [f"{kind}: {line}" for line in result.skipped]
        faults += [f"{kind}: {line}" for line in result.faults]
        if result.ours is None:
            continue
        ours[kind], cells[kind] = result.ours, duration(result.ours.seconds)
        if result.peers:
            fastest[kind], ratios[kind] = result.fastest, result.ratio
            cells[kind] = spell(result.ratio, 1)
        if options.verbose:
            everyone = {"veche": result.ours} | result.peers
            times = (f"{who} {duration(m.seconds)}, {memory(m)}" for who, m in everyone.items())
            notes.append(f"{kind}: {'; '.join(times)}")

    show(case.name, [*cells.values(), *growth(ours)])
    print(*(f"    {line}\n" for line in notes + faults), sep="", end="")
    if options.record and ratios and not faults:
        worst = min(ratios, key=ratios.get)
        least = f"{cells[worst]} ({worst})"
        record(options.record, Row(f"wide: {case.name}", fastest[worst], least, "1"))
    return not faults


def main() -> int:
    """Run the cases asked for. Only a wrong result is a failure."""
    parser = common_options("bench.wide", __doc__, budget=0.02)
    parser.add_argument("--inputs", default="", help="a pattern that picks the kinds of input")
    options = parser.parse_args()
    allow_threads(options.threads)
    from bench.wide.case import INPUTS

    cases = [
        case
        for module in modules_of("bench.wide.cases")
        for case in module.cases()
        if all(re.search(pattern, case.name) for pattern in options.filter)
    ]
    if not cases:
        sys.exit("No case matches; --list names them all.")
    if options.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    announce(options)
    kinds = [kind for kind in INPUTS if re.search(options.inputs, kind)]
    show("", [*kinds, "time", "memory"])
    return 1 if sum(not run(case, kinds, options) for case in cases) else 0


if __name__ == "__main__":
    sys.exit(main())
