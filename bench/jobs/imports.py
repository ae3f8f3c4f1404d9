"""The cost of importing the package, in a fresh interpreter."""

import sys
from collections.abc import Iterator
from operator import eq

from bench.job import Entrant, Job

METHOD_MODULES = "assignment, cluster, committee, distance, hierarchy, scaling, validity"


def importing(name: str, statement: str) -> Entrant:
    """Return an entrant that starts Python and runs the statement."""
    return Entrant(name, "subprocess", lambda m, _: m.call([sys.executable, "-c", statement]))


def jobs() -> Iterator[Job]:
    """Yield the job: at most 1.3 times NumPy's time, which it includes."""
    ours = importing("veche", f"from veche import {METHOD_MODULES}")
    peers = [importing("import numpy", "import numpy")]
    yield Job("import the method modules", 1 / 1.3, lambda _: None, ours, peers, lambda _, x: x, eq)
