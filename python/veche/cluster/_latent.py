"""Latent classes: a mixture over numbers and categories together, as `veche.analyze` uses it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from veche._native import latent as native
from veche._typing import Floats, Integers

_MAX_ITER = 40
_TOL = 5e-4


class MixedRows(NamedTuple):
    """Standardized numbers, and codes of categories in which a negative code is a gap."""

    numbers: Floats
    floors: Floats  # added to each column's variance
    codes: np.ndarray[Any, np.dtype[np.int32]]
    n_levels: Integers


class Classes(NamedTuple):
    """The parameters of each class."""

    means: Floats
    covariances: Floats
    level_shares: Floats  # the levels of all the categorical columns in turn

    def log_densities(self, rows: MixedRows) -> Floats:
        """Return the n x k log densities, up to a constant."""
        whiteners = np.linalg.inv(np.linalg.cholesky(self.covariances))
        result = np.empty((len(rows.numbers), len(self.means)))
        for c, (mean, whitener) in enumerate(zip(self.means, whiteners, strict=True)):
            white = (rows.numbers - mean) @ whitener.T
            result[:, c] = (
                np.log(whitener.diagonal()).sum() - np.einsum("ij,ij->i", white, white) / 2
            )
        # A gap looks up the last row, of zeros.
        scores = np.vstack([np.log(self.level_shares.T), np.zeros(len(self.means))])
        for first, codes in zip(
            np.cumsum(rows.n_levels) - rows.n_levels, rows.codes.T, strict=True
        ):
            result += scores[np.where(codes < 0, -1, first + codes)]
        return result


class LatentFit(NamedTuple):
    """A fitted mixture."""

    labels: Integers
    classes: Classes
    log_likelihood: float
    entropy: float  # of the posteriors
    n_parameters: float

    @property
    def penalty(self) -> float:
        """What BIC takes off the log-likelihood."""
        return self.n_parameters * math.log(len(self.labels)) / 2

    @property
    def icl(self) -> float:
        """The integrated completed likelihood, as a log-likelihood: higher is better."""
        return self.log_likelihood - self.entropy - self.penalty


def latent_classes(
    rows: MixedRows,
    n_clusters: int,
    starts: Sequence[Integers],
    *,
    tied: bool = False,
    priors: Floats | None = None,
    n_threads: int | None = None,
) -> LatentFit:
    """Run EM from the likeliest of the starting partitions, with a prior per row if given."""
    (n, d), k, n_levels = rows.numbers.shape, n_clusters, int(rows.n_levels.sum())
    classes = Classes(np.empty((k, d)), np.empty((k, d, d)), np.empty((k, n_levels)))
    labels = np.empty(n, np.int64)
    distinct = np.array(list({start.tobytes(): start for start in starts}.values()))
    log_likelihood, entropy = native.fit(
        rows, distinct, priors, tied, _MAX_ITER, _TOL, labels, classes, n_threads
    )
    d *= bool(rows.numbers.any())  # a column of zeros only stands in for having none
    n_parameters = (
        k * (1 + d + n_levels - len(rows.n_levels)) + (1 if tied else k) * d * (d + 1) / 2
    )
    return LatentFit(labels, classes, log_likelihood, entropy, n_parameters - 1)
