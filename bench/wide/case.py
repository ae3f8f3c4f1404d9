"""A call to time, and the kinds of input that every such call meets."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bench.job import Draw, Entrant, Job, close, unchanged


@dataclass
class Sample:
    """Rows `X` in `k` groups, with the group of each."""

    X: Any
    k: int
    labels: np.ndarray


def groups(draw: Draw, n: int, d: int = 7, k: int = 6, spread: float = 6) -> Sample:
    """Return k Gaussian groups, none of them empty."""
    n = draw.size(n) | 1
    labels = draw.rng.permutation(n) % k
    centers = draw.rng.uniform(-spread, spread, (k, d))
    return Sample(centers[labels] + draw.rng.standard_normal((n, d)), k, labels)


def _changed(change: Callable[[np.ndarray], Any], draw: Draw, n: int) -> Sample:
    sample = groups(draw, n)
    return replace(sample, X=change(sample.X))


INPUTS: dict[str, Callable[[Draw, int], Sample]] = {
    "tiny": lambda draw, _: groups(draw, 23, d=3, k=2),
    "usual": groups,
    "tenfold": lambda draw, n: groups(draw, 10 * n),
    "float32": partial(_changed, np.float32),
    "strided": partial(_changed, lambda X: np.repeat(X, 2, axis=1)[:, ::2]),
    "frame": partial(_changed, pd.DataFrame),
    "wide": lambda draw, n: groups(draw, max(n // 8, 61), d=211),
    "tall": lambda draw, n: groups(draw, 3 * n, d=2),
    "many": lambda draw, n: groups(draw, n, k=min(n // 8, 150)),
    "ties": partial(_changed, lambda X: np.round(X / 3) + 0.5),
    "cloud": partial(groups, spread=0),
}


@dataclass
class Case:
    """A call of Veche's and its `peers` by name, each a function of ``prepare(sample)``.

    `rows` is the usual size. ``digest(prepared, result)`` makes a result small, and `agree`
    compares ours with a peer's. `skip` names the inputs that do not apply.
    """

    name: str
    rows: int
    ours: Callable[[Any], Any]
    peers: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    prepare: Callable[[Sample], Any] = unchanged
    digest: Callable[[Any, Any], Any] = lambda _, result: np.sum(np.asarray(result), dtype=float)
    agree: Callable[[Any, Any], bool] = field(default=close(1e-4, 1e-6))
    skip: Collection[str] = ()

    def job(self, kind: str) -> Job:
        """Return the job for one kind of input."""

        def data(draw: Draw) -> Any:
            return self.prepare(INPUTS[kind](draw, self.rows))

        def entrant(name: str, call: Callable[[Any], Any]) -> Entrant:
            return Entrant(name, "veche", lambda _, prepared: call(prepared))

        peers = [entrant(*peer) for peer in self.peers.items()]
        return Job(kind, 1, data, entrant("veche", self.ours), peers, self.digest, self.agree)
