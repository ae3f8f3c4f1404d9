"""The model that gives every row its cluster, whether the committee saw the row or not.

Small groups of similar rows are averaged into prototypes, which carry their rows' votes. A row
takes the votes of the prototypes near it as its prior, and a mixture settles what they leave open.
So unanimous regions keep any shape, and disputed borders are drawn by the likelihood.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from veche._typing import Booleans, Floats, Integers, Reals
from veche._warnings import silenced
from veche.analysis._committee import Committee
from veche.analysis._features import Features, Views
from veche.cluster import kmeans
from veche.cluster._latent import Classes, latent_classes
from veche.distance import nearest
from veche.table import Coded

MOST_PROTOTYPES = 1000

_ROWS_PER_PROTOTYPE = 3
_NEAR_PROTOTYPES = 3
_BLOCK_CELLS = 1 << 20


class Placement(NamedTuple):
    """What a classifier says of each row."""

    labels: Integers
    confidence: Floats
    runner_up: Integers
    is_far: Booleans


class Classifier(NamedTuple):
    """Prototypes with their votes, and a mixture."""

    features: Features
    prototypes: Floats  # in the plain view
    votes: Floats  # prototypes x clusters
    classes: Classes | None  # on the unskewed columns
    reach: Floats  # per cluster: a row farther than this from every prototype is far

    @classmethod
    def fit(
        cls, committee: Committee, labels: Integers, votes: Floats, n_threads: int | None
    ) -> Classifier:
        """Fit to a consensus of the committee's sample, keeping all of its clusters."""
        views, k = committee.views, votes.shape[1]
        labels = np.where(labels < 0, votes.argmax(axis=1), labels)
        mixtures = [
            latent_classes(
                views.unskewed, k, [labels], tied=tied, priors=votes, n_threads=n_threads
            )
            for tied in (True, False)
        ]
        polished = max(mixtures, key=lambda mixture: mixture.log_likelihood - mixture.penalty)
        # A small or disputed cluster can lose all its rows. Then the consensus stands as it is.
        for groups, priors, classes in [
            (polished.labels, votes, polished.classes),
            (labels, (votes + 2 * np.eye(k)[labels]) / 3, None),
        ]:
            prototypes, shares = _prototypes(views.plain, groups, priors, n_threads)
            result = cls(committee.features, prototypes, shares, classes, np.ones(k))
            scores, _, distances = result._score(views, n_threads)
            placed = scores.argmax(axis=1)
            if len(np.unique(placed)) == k:
                break
        return result._replace(reach=_reach(views.plain, distances[:, :2].max(axis=1), placed, k))

    def place(self, coded: Coded, n_threads: int | None) -> Placement:
        """Place rows, a block at a time."""
        n = len(coded.numbers)
        result = Placement(
            np.empty(n, np.int64), np.empty(n), np.empty(n, np.int64), np.empty(n, bool)
        )
        step = _BLOCK_CELLS // (self.prototypes.shape[1] + self.votes.shape[1]) + 1
        for begin in range(0, n, step):
            block = slice(begin, begin + step)
            views = self.features.views(Coded(coded.numbers[block], coded.codes[block]))
            for whole, part in zip(result, self._place_block(views, n_threads), strict=True):
                whole[block] = part
        return result

    def keeping(self, clusters: Integers) -> Classifier:
        """Return the classifier with these clusters only, numbered in this order."""
        classes = self.classes and Classes(*(array[clusters] for array in self.classes))
        return self._replace(
            votes=self.votes[:, clusters], classes=classes, reach=self.reach[clusters]
        )

    def _place_block(self, views: Views, n_threads: int | None) -> Placement:
        scores, priors, distances = self._score(views, n_threads)
        rows, labels, k = np.arange(len(scores)), scores.argmax(axis=1), scores.shape[1]
        posteriors = 1 / np.exp(scores - scores[rows, labels, None]).sum(axis=1)
        confidence = np.minimum((priors[rows, labels] + posteriors) / 2, 1)
        scores[rows, labels] = -np.inf
        runner_up = scores.argmax(axis=1) if k > 1 else np.full(len(rows), -1)
        # Neither votes nor likelihood mean much where no row has been seen.
        remoteness = np.hypot(distances[:, 0], views.excess) / self.reach[labels]
        confidence = toward_chance(confidence, np.maximum(remoteness, 1) ** -2, k)
        return Placement(labels, confidence, runner_up, remoteness > 1)

    def _score(self, views: Views, n_threads: int | None) -> tuple[Floats, Floats, Reals]:
        """Return the log posteriors up to a constant, the priors, and the nearest distances."""
        count = min(_NEAR_PROTOTYPES, len(self.prototypes))
        distances, near = nearest(self.prototypes, count, views.plain, n_threads=n_threads)
        # A weight reaches exactly zero, so that another cluster's prototype has no say from afar.
        weights = np.maximum(2 * distances[:, :1] ** 2 - distances**2, 0)
        weights[:, 0] += 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        priors = np.einsum("ij,ijk->ik", weights, self.votes[near])
        scores = np.log(priors + 1e-300)
        if self.classes is not None:
            scores += self.classes.log_densities(views.unskewed)
        return scores, priors, distances


def toward_chance(confidence: Floats, trust: Floats, n_clusters: int) -> Floats:
    """Keep only the share `trust` of what a confidence has above chance."""
    return confidence - (1 - trust) * np.maximum(confidence - 1 / n_clusters, 0)


def _prototypes(
    rows: Floats, labels: Integers, votes: Floats, n_threads: int | None
) -> tuple[Floats, Floats]:
    """Average each cluster's rows in small groups. A lone row would be data, so it goes."""
    group_size = max(_ROWS_PER_PROTOTYPE, len(rows) / MOST_PROTOTYPES)
    prototypes, shares = [], []
    for cluster in np.unique(labels):
        own = labels == cluster
        with silenced():
            groups = kmeans(
                rows[own], max(1, int(own.sum() / group_size)), max_iter=5, n_threads=n_threads
            )
        sums = np.zeros((groups.n_clusters, votes.shape[1]))
        np.add.at(sums, groups.labels, votes[own])
        kept = groups.sizes >= min(2, groups.sizes.max())
        prototypes.append(np.asarray(groups.centers)[kept])
        shares.append(sums[kept] / groups.sizes[kept, None])
    return np.vstack(prototypes), np.vstack(shares)


def _reach(rows: Floats, distances: Floats, labels: Integers, k: int) -> Floats:
    """Return twice the distance within which most rows have a prototype besides their own.

    In a dense cluster that is tiny, so the reach is also at least the cluster's radius.
    """
    reach = np.full(k, max(2 * np.quantile(distances, 0.95, method="lower"), 1e-9))
    for c in np.unique(labels):
        own = rows[labels == c]
        reach[c] = max(reach[c], np.median(np.linalg.norm(own - own.mean(axis=0), axis=1)))
    return reach
