"""What a benchmark job is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Draw:
    """The source of a job's input: its stated sizes, or with `fresh`, others near them."""

    rng: np.random.Generator
    fresh: bool

    def size(self, stated: int) -> int:
        """Return the stated size, or a random one within 30% of it."""
        return max(2, round(stated * self.rng.uniform(0.7, 1.3))) if self.fresh else stated

    def blobs(self, n: int, d: int, k: int = 10, spread: float = 10) -> np.ndarray:
        """Return k unit Gaussian groups, with centers uniform in [-spread, spread]^d."""
        centers = self.rng.uniform(-spread, spread, (k, d))
        return centers[self.rng.integers(k, size=n)] + self.rng.standard_normal((n, d))


def unchanged(value: Any) -> Any:
    """Return the value."""
    return value


@dataclass
class Entrant:
    """One way to do a job.

    Only ``run(module, prepare(data))`` is timed. `module` is imported in the entrant's own process,
    and `answer` turns what `run` returned into the form that the job compares.
    """

    name: str
    module: str
    run: Callable[[Any, Any], Any]
    prepare: Callable[[Any], Any] = unchanged
    answer: Callable[[Any], Any] = unchanged


def close(rtol: float, atol: float = 0) -> Callable[[Any, Any], bool]:
    """Return a test that two digests are equal within a tolerance."""
    return lambda ours, theirs: bool(np.allclose(ours, theirs, rtol=rtol, atol=atol))


def no_worse(rtol: float) -> Callable[[Any, Any], bool]:
    """Return a test that our objective, where lower is better, is at most the peer's."""
    return lambda ours, theirs: bool(ours <= theirs + rtol * abs(theirs))


@dataclass
class Job:
    """A task that Veche should do `target` times faster than the fastest of `peers`.

    ``digest(data, answer)`` reduces an answer to something small, and ``agree(ours, theirs)``
    compares two digests.
    """

    name: str
    target: float
    data: Callable[[Draw], Any]
    ours: Entrant
    peers: Sequence[Entrant]
    digest: Callable[[Any, Any], Any]
    agree: Callable[[Any, Any], bool]
