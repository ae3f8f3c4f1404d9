"""Running one job: Veche and then each peer on the same input, with their results compared."""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bench.measure import Measurement, measure

if TYPE_CHECKING:
    from bench.job import Job


@dataclass
class Race:
    """The measurements, the peers that could not run, and the faults: ours, or a disagreement."""

    ours: Measurement | None = None
    peers: dict[str, Measurement] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def fastest(self) -> str:
        """The name of the fastest peer."""
        return min(self.peers, key=lambda name: self.peers[name].seconds)

    @property
    def ratio(self) -> float:
        """The fastest peer's time over ours."""
        return self.peers[self.fastest].seconds / self.ours.seconds


def race(job: Job, options: argparse.Namespace) -> Race:
    """Measure Veche and the peers that the options pick."""
    import numpy as np  # only now, after the threads have been set

    from bench.job import Draw

    data = job.data(Draw(np.random.default_rng(options.seed), options.fresh))
    ours = measure(job, job.ours, data, options.budget)
    if isinstance(ours, str):
        return Race(faults=[f"veche {ours}"])
    result = Race(ours)
    for peer in (peer for peer in job.peers if re.search(options.peers, peer.name)):
        theirs = measure(job, peer, data, options.budget)
        if isinstance(theirs, str):
            result.skipped.append(f"skipped {peer.name}: {theirs}")
            continue
        result.peers[peer.name] = theirs
        if not job.agree(ours.digest, theirs.digest):
            digests = f"{theirs.digest!s:.80}; ours {ours.digest!s:.80}"
            result.faults.append(f"{peer.name} DISAGREES: {digests}")
    return result
