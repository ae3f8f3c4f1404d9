"""The members that vote on a sample of rows, their weights, and their consensus."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from veche._blas import serial_blas
from veche._executor import spread
from veche._typing import Booleans, Floats, Integers
from veche._warnings import silenced
from veche.analysis._features import Features
from veche.cluster import genie, kmeans
from veche.cluster._graph import GraphRequest
from veche.cluster._latent import LatentFit, latent_classes
from veche.cluster._spectral import Spectrum
from veche.committee import Consensus, consensus
from veche.committee._methods import Method, reason
from veche.distance import nearest
from veche.hierarchy._tree import cut_by_count
from veche.table import Coded

_GRAPH_SPACES = ("plain", "whitened")
_NEIGHBORS = 10
_GINI_THRESHOLD = 0.1
_LIKELIHOOD_GAIN, _LEAST_MERIT = 5, -2  # in log weight: per unit of likelihood, and at worst
_KMEANS_STARTS = 3
_FEWEST_EIGENVECTORS = 8


class Sample(NamedTuple):
    """The rows that a committee sees, and its settings."""

    coded: Coded
    n_levels: Integers
    methods: Sequence[Method] | None  # in place of the default members
    seed: int


class Ballot(NamedTuple):
    """The members for one number of clusters."""

    members: dict[str, Integers]
    failures: dict[str, str]
    weights: Floats
    icl: float  # of the better mixture on the unskewed columns
    worst_cut: float  # the members' mean log cut ratio of their least separate cluster


class Committee:
    """Fits members on some of a sample's columns. Threads may share it."""

    def __init__(self, sample: Sample, used: Booleans, discrete: Booleans) -> None:
        self.sample, self.used = sample, used
        self.features = Features.fit(sample.coded, sample.n_levels, used, discrete)
        self.views = self.features.views(sample.coded)
        self._spaces = self.features.spaces(self.views)
        # A neighbor graph shows shapes in the plane, and less and less as columns are added. It
        # falls apart by chance on a line, and by construction along a discrete column.
        n_continuous = len(self.features.powers)
        plain = self._spaces["plain"]
        self.graph_rows = self.views.plain[:, :n_continuous] if n_continuous else plain
        self.trust_in_graph = (2 / int(used.sum())) ** 2 if n_continuous > 1 else 0.0
        self._ballots: dict[int, Ballot] = {}
        self._weighed: dict[int, Ballot] = {}
        self._votes: dict[int, Consensus] = {}
        self._spectra: dict[tuple[str, int], Spectrum] = {}
        self._locks = {name: Lock() for name in _GRAPH_SPACES}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_locks": defaultdict(nullcontext)}  # locks do not pickle

    @cached_property
    def n_distinct(self) -> int:
        """The number of distinct rows."""
        return len({row.tobytes() for row in self.views.plain})

    def ballot(self, k: int, n_threads: int | None, executor: Any = None) -> Ballot:
        """Return the members for k >= 2 clusters, fitting them if this is the first request."""
        if k not in self._ballots:
            with silenced():
                self._ballots[k] = self._fit_ballot(k, n_threads, executor)
        return self._ballots[k]

    def keep(self, k: int, ballot: Ballot) -> None:
        """Take a ballot that a copy of this committee fitted."""
        self._ballots[k] = ballot

    def weighed_ballot(self, k: int, n_threads: int | None) -> Ballot:
        """Return the ballot with the weights for voting, which also favor the likelier members.

        Otherwise the many members that prefer equal sizes would split a dominant cluster.
        """
        ballot = self.ballot(k, n_threads)
        if self.sample.methods is not None or self.trust_in_graph == 1:
            return ballot
        if k not in self._weighed:
            fits = np.array([self._likelihood(labels) for labels in ballot.members.values()])
            merits = np.maximum(_LIKELIHOOD_GAIN * (fits - fits.max()), _LEAST_MERIT)
            weights = ballot.weights * np.exp((1 - self.trust_in_graph) * merits)
            self._weighed[k] = ballot._replace(weights=weights / weights.sum())
        return self._weighed[k]

    def vote(self, k: int, n_threads: int | None) -> Consensus:
        """Return the members' consensus."""
        ballot = self.weighed_ballot(k, n_threads)
        if not ballot.members:
            name, error = next(iter(ballot.failures.items()))
            raise ValueError(f"every member failed; {name} with {error}")
        with silenced():
            self._votes[k] = self._votes.get(k) or consensus(
                list(ballot.members.values()),
                k,
                method="kmeans",
                weights=ballot.weights,
                weigh_clusters=True,
                random_state=self.sample.seed,
                n_threads=n_threads,
            )
        return self._votes[k]

    def _likelihood(self, labels: Integers) -> float:
        """Return the log-likelihood per row of one class for each cluster, labels included."""
        sizes = np.bincount(labels)
        priors = np.diag(sizes / len(labels))[labels]
        fit = latent_classes(self.views.unskewed, len(sizes), [labels], priors=priors, n_threads=1)
        return (fit.log_likelihood - fit.penalty) / len(labels)

    def _fit_ballot(self, k: int, n_threads: int | None, executor: Any) -> Ballot:
        names = list(self._given) or self._geometric_names(k)
        with spread(partial(self._fit_member, k, n_threads), executor) as fit:
            fitted = dict(zip(names, fit(names), strict=True))
        in_order = [(name, fitted[name]) for name in self._given or sorted(names)]
        members = {name: labels for name, labels in in_order if not isinstance(labels, str)}
        failures = {name: error for name, error in in_order if isinstance(error, str)}
        starts = [labels for labels in members.values() if 0 <= labels.max() < k]
        starts = starts or [kmeans(self.views.plain, k, n_threads=n_threads).labels]
        mixtures = self._mixtures(k, starts, n_threads)
        if self.sample.methods is None:
            members |= {name: fit.labels for name, fit in mixtures.items()}

        cuts = [self._cut_ratios(labels, k) for labels in members.values()]
        weights = np.array([sharp.mean() + 1e-4 for sharp, _ in cuts]) ** -self.trust_in_graph
        weights /= weights.sum()
        worst_cut = (
            weights @ np.log([broad.max() + 1e-3 for _, broad in cuts]) * (self.trust_in_graph > 0)
        )
        icl = max(fit.icl for name, fit in mixtures.items() if name.endswith("unskewed"))
        return Ballot(members, failures, weights, icl, float(worst_cut))

    def _geometric_names(self, k: int) -> list[str]:
        spaces = sorted(_GRAPH_SPACES, reverse=k % 2 == 1)  # so threads start on different spectra
        kinds = ("k-means", "Genie", "spectral")
        return ["k-means, unskewed", *(f"{kind}, {space}" for kind in kinds for space in spaces)]

    @cached_property
    def _given(self) -> dict[str, tuple[Method, int]]:
        """The caller's members by name, each with its seed."""
        methods = self.sample.methods or []
        names = [method.name for method in methods]
        return {
            name if names.count(name) == 1 else f"{name} {i}": (method, self.sample.seed + i)
            for i, (name, method) in enumerate(zip(names, methods, strict=True), 1)
        }

    @serial_blas()
    @silenced()
    def _fit_member(self, k: int, n_threads: int | None, name: str) -> Integers | str:
        """Return a member's labels, or why one of the caller's failed. It may run anywhere."""
        if self._given:
            method, seed = self._given[name]
            try:
                return method.labels(self.views.plain.copy(), k, seed, n_threads)
            except Exception as error:
                return reason(error)
        kind, space = name.split(", ")
        if kind == "Genie":
            return cut_by_count(self._trees[space], k)
        if kind == "spectral":
            return self._spectral(space, k, n_threads)
        rows, seed = self._spaces[space], self.sample.seed
        return kmeans(rows, k, n_init=_KMEANS_STARTS, random_state=seed, n_threads=n_threads).labels

    def _mixtures(
        self, k: int, starts: list[Integers], n_threads: int | None
    ) -> dict[str, LatentFit]:
        spaces = {"standard": self.views.standard, "unskewed": self.views.unskewed}
        return {
            f"{shape} mixture, {name}": latent_classes(
                rows, k, starts, tied=shape == "tied", n_threads=n_threads
            )
            for name, rows in spaces.items()
            for shape in ("tied", "full")
        }

    @cached_property
    def _trees(self) -> dict[str, Floats]:
        return {
            name: genie(self._spaces[name], 1, gini_threshold=_GINI_THRESHOLD, n_threads=1).linkage
            for name in _GRAPH_SPACES
        }

    def _spectral(self, name: str, k: int, n_threads: int | None) -> Integers:
        """Share eigenvectors among many k, in sets that depend on k alone, as the result must."""
        rows, most = self._spaces[name], _FEWEST_EIGENVECTORS
        while most < k:
            most *= 2

        def spectrum(count: int) -> Spectrum:
            n_neighbors = min(_NEIGHBORS, len(rows) // 4 + 1)
            request = GraphRequest(rows, min(count, len(rows)), n_neighbors, "euclidean", {}, None)
            return Spectrum(request, 1 + 2 * self.trust_in_graph, self.sample.seed, n_threads)

        with self._locks[name]:
            shared = self._spectra[name, most] = self._spectra.get((name, most)) or spectrum(most)
        return (shared if k >= shared.n_pieces else spectrum(k)).labels(k, n_threads)

    @cached_property
    def _graph(self) -> tuple[Integers, Floats]:
        """Return each row's neighbors, and the links' sharp and broad locally scaled weights."""
        rows = self.graph_rows
        distances, neighbors = nearest(rows, min(_NEIGHBORS, len(rows) - 1), n_threads=1)
        scales = distances[:, distances.shape[1] // 2]
        scales = np.maximum(scales, 1e-3 * np.median(distances[:, -1]) + 1e-9)
        ratios = distances**2 / (scales[:, None] * scales[neighbors])
        return neighbors, np.exp(-np.multiply.outer([3, 1], ratios)) + 1e-8

    def _cut_ratios(self, labels: Integers, k: int) -> Floats:
        """Return each cluster's share of weight that leaves it, under both sets of weights."""
        neighbors, weight_sets = self._graph
        size = int(labels.max()) + 2  # noise goes first, and is dropped
        if np.count_nonzero(np.bincount(labels + 1)[1:]) < k:
            return np.ones((2, 1))
        cells = ((labels[:, None] + 1) * size + labels[neighbors] + 1).ravel()
        ratios = []
        for weights in weight_sets:
            flows = np.bincount(cells, weights.ravel(), size * size).reshape(size, size)
            degrees = (flows.sum(axis=0) + flows.sum(axis=1))[1:]
            ratios.append(np.maximum(1 - 2 * flows.diagonal()[1:] / degrees, 0))
        return np.array(ratios)
