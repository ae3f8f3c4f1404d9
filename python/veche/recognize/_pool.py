"""Pooling the members' scores: a temperature for each, and a mixture of their probabilities.

Both are fitted to scores of rows that the members had not seen (stacking; Wolpert, 1992).
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from veche._typing import Booleans, Floats, Integers
from veche.recognize._classifier import log_softmax

_SHARPNESS = np.geomspace(0.05, 50, 31)  # tried, for scores of unit spread
_EM_STEPS = 100
_LEAST_WEIGHT = 0.02  # below this a member is not worth its time and space


class Seat(NamedTuple):
    """One member's part in the pool."""

    weight: float
    sharpness: float  # its scores times this are log odds


def pool(seats: Mapping[str, Seat], scores: Mapping[str, Floats]) -> Floats:
    """Return the probabilities."""
    shares = [w * np.exp(log_softmax(sharp * scores[name])) for name, (w, sharp) in seats.items()]
    probabilities: Floats = np.sum(shares, axis=0)
    return probabilities


class Trial:
    """The members' scores of held-out rows."""

    def __init__(self, scores: Mapping[str, Floats], labels: Integers) -> None:
        self.names, n = list(scores), len(labels)
        spreads = [float(values.std(axis=1).mean()) or 1 for values in scores.values()]
        self.sharpness = _SHARPNESS / np.array(spreads)[:, None]
        # Members x sharpness x rows: the log probability of the true class, and of any class.
        self.own, self.any = np.empty((2, *self.sharpness.shape, n))
        for m, values in enumerate(map(np.asfortranarray, scores.values())):
            for s, sharpness in enumerate(self.sharpness[m]):
                logs = log_softmax(sharpness * values)
                self.own[m, s], self.any[m, s] = logs[np.arange(n), labels], logs.mean(axis=1)

    def seats(self, rows: Booleans) -> dict[str, Seat]:
        """Return the pool that suits these rows best."""
        n, members = int(rows.sum()), np.arange(len(self.names))
        # As in Platt (1999), labels are slightly in doubt, or no error would mean certainty.
        best = ((n + 1) * (self.own @ rows) + self.any @ rows).argmax(axis=1)
        likelihoods = np.exp(self.own[members, best][:, rows]) + 1e-12
        weights = np.full(len(members), 1 / len(members))
        for _ in range(_EM_STEPS):  # each member starts with one row to its credit
            credit = weights * (likelihoods @ (1 / (weights @ likelihoods))) + 1
            weights = credit / credit.sum()
        kept = np.flatnonzero(weights >= _LEAST_WEIGHT)
        weights /= weights[kept].sum()
        return {
            self.names[m]: Seat(float(weights[m]), float(self.sharpness[m, best[m]])) for m in kept
        }
