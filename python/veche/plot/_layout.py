"""What the silhouette and consensus figures show, apart from how it is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from veche._typing import Floats, Integers
from veche.committee._ballots import Ballot
from veche.hierarchy import linkage
from veche.plot._colors import Groups
from veche.plot._tree import order_leaves
from veche.validity import silhouette_samples

_BAND_STEPS = 100


class Band(NamedTuple):
    """One cluster's silhouette widths in falling order, as an outline with y from 0 to 1."""

    code: int
    outline: Floats
    middle: float


def silhouette_bands(rows: Floats, groups: Groups) -> tuple[list[Band], float]:
    """Return a band for each cluster, as tall as its share of the rows, and the mean width."""
    codes = groups.codes[groups.codes >= 0]
    widths = silhouette_samples(rows[groups.codes >= 0], codes)
    present = np.unique(codes).tolist()
    gap = 0.1 / (len(present) + 1)
    bands, top = [], gap
    for code in present:
        own = -np.sort(-widths[codes == code])
        height, steps = 0.9 * len(own) / len(codes), min(len(own), _BAND_STEPS)
        x = own[np.linspace(0, len(own) - 1, steps).round().astype(int)]
        y = np.linspace(top, top + height, steps + 1)
        bands.append(Band(code, np.c_[np.r_[0, x.repeat(2), 0], y.repeat(2)], top + height / 2))
        top += height + gap
    return bands, float(widths.mean())


def coassociation(
    ballots: Sequence[Ballot], weights: Floats | None, groups: Groups, max_rows: int
) -> tuple[Floats, Integers]:
    """Return the share of the vote that puts each two rows together, and the rows in its order.

    Clusters come in turn, and within each, rows that the members treat alike are adjacent.
    """
    rows = groups.sample(max_rows)
    together, voted = np.zeros((2, len(rows), len(rows)))
    for t, ballot in enumerate(ballots):
        votes, weight = ballot[rows], 1 if weights is None else weights[t] / weights.max()
        has_vote = votes.any(axis=1) if votes.ndim == 2 else votes >= 0
        both = weight * np.outer(has_vote, has_vote)
        together += both * (votes @ votes.T if votes.ndim == 2 else votes[:, None] == votes)
        voted += both
    shares = np.clip(together / np.where(voted > 0, voted, 1), 0, 1)
    order = np.arange(len(rows))
    if len(rows) > 1:
        order = order_leaves(linkage(1 - shares[np.triu_indices(len(rows), 1)], "average"))[0]
    order = order[np.argsort(groups.codes[rows[order]], kind="stable")]
    return shares[np.ix_(order, order)], rows[order]
