"""Spectral clustering (Ng, Jordan and Weiss, 2001), started as by Damle, Minden and Ying (2019)."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from veche._inputs import FLOAT64, allocate, as_number, as_seed
from veche._native import graph as native
from veche._progress import as_callback, stage
from veche._typing import Floats, Integers, Progress, RandomState
from veche._warnings import silenced
from veche.cluster._centers import warn_of_shortfalls
from veche.cluster._graph import GraphRequest
from veche.cluster._kmeans import kmeans
from veche.cluster._partition import Partition, naming_columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Affinities(NamedTuple):
    """The arrays of ``veche_affinities``."""

    node_of_row: Integers
    piece: Integers
    level: Integers
    weights: Floats
    root_degrees: Floats
    starts: Integers
    columns: Integers
    values: Floats


@naming_columns
def spectral(
    X: ArrayLike,
    n_clusters: int,
    *,
    n_neighbors: int | None = None,
    gamma: float = 3.0,
    metric: str = "euclidean",
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **kwargs: Any,
) -> Partition:
    """Cut the graph of nearest neighbors where it is weakest, by the eigenvectors of its Laplacian.

    Clusters may have any shape, and may differ in density.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    n_clusters : int
        The number of clusters.
    n_neighbors : int, optional
        How many distinct rows each row is linked to. By default 10, or half the mean size of a
        cluster if that is less.
    gamma : float, default 3
        A link's affinity is ``exp(-gamma * distance**2 / (s_i * s_j))``, where s is a row's
        distance to its middle neighbor.
    metric : str, default "euclidean"
        Any metric of `veche.distance.nearest`.
    sample_weight : array-like of shape (n,), optional
        A row of weight w counts as w copies of it.
    random_state : int, Generator or None, default 0
        Starts the eigensolver. It matters only where eigenvalues tie.
    n_threads, progress, **kwargs
        As in `veche.distance.pdist`.

    Returns
    -------
    Partition
        It places a new row as the nearest row fitted.

    Examples
    --------
    >>> spectral([[0], [1], [2], [10], [11], [12]], 2).labels
    array([0, 0, 0, 1, 1, 1])
    """
    request = GraphRequest(X, n_clusters, n_neighbors, metric, kwargs, sample_weight)
    gamma, seed, report = as_number(gamma, "gamma"), as_seed(random_state), as_callback(progress)
    spectrum = Spectrum(request, gamma, seed, n_threads, stage(report, 0, 0.5))
    labels = spectrum.labels(request.n_clusters, n_threads)
    n_found = int(labels.max()) + 1
    report(1.0)
    warn_of_shortfalls("spectral", n_clusters, n_found)
    return Partition("spectral", labels, n_found, model=request.model(labels))


class Spectrum:
    """A graph and its eigenvectors, which serve any count from `n_pieces` up to the request's."""

    def __init__(
        self,
        request: GraphRequest,
        gamma: float,
        seed: int,
        n_threads: int | None,
        progress: Progress = None,
    ) -> None:
        graph = _allocate_graph(len(request.rows), request.n_neighbors or native.SPECTRAL_NEIGHBORS)
        self._graph = graph
        self._n_nodes, self.n_pieces = native.affinities(request, gamma, graph, n_threads, progress)
        most = min(request.n_clusters, self._n_nodes - 1)
        if most > self.n_pieces:
            self._embedding = _embed(graph, self._n_nodes, self.n_pieces, most, seed)

    def labels(self, n_clusters: int, n_threads: int | None) -> Integers:
        """Return each row's cluster, numbered by first appearance."""
        graph = self._graph
        if n_clusters == self.n_pieces:
            clusters = graph.piece
        elif n_clusters >= self._n_nodes:
            clusters = np.arange(self._n_nodes)
        else:
            embedding = self._embedding[:, :n_clusters].copy()
            clusters = _discretize(embedding, graph.weights[: self._n_nodes], n_threads)
        _, first_rows, codes = np.unique(clusters[graph.node_of_row], True, True)
        labels: Integers = first_rows.argsort().argsort()[codes]
        return labels


def _allocate_graph(n: int, n_neighbors: int) -> Affinities:
    values = allocate((2 * n * min(n_neighbors, n),), FLOAT64, "use fewer neighbors")
    node_of_row, piece, level = np.empty((3, n), np.int64)
    starts, columns = np.empty(n + 1, np.int64), np.empty(len(values), np.int64)
    return Affinities(node_of_row, piece, level, np.empty(n), np.empty(n), starts, columns, values)


def _embed(graph: Affinities, n: int, n_pieces: int, k: int, seed: int) -> Floats:
    """Return the k leading eigenvectors, a row per node.

    Every piece has the eigenvalue 1, and an iterative solver would miss some of the copies, so each
    piece is solved alone. Each gets its first eigenvector, and they compete for the rest.
    """
    from scipy.sparse import csr_array

    from veche.cluster._eigen import leading_eigenpairs

    embedding = allocate((n, k), FLOAT64, "ask for fewer clusters")
    candidates = []
    for begin, end in pairwise(np.searchsorted(graph.piece[:n], range(n_pieces + 1))):
        starts = graph.starts[begin : end + 1]
        entries = slice(starts[0], starts[-1])
        parts = graph.values[entries], graph.columns[entries] - begin, starts - starts[0]
        matrix = csr_array(parts, shape=(end - begin, end - begin))
        count, nodes = min(k - n_pieces + 1, end - begin), slice(begin, end)
        first, levels = graph.root_degrees[nodes], graph.level[nodes]
        values, vectors = leading_eigenpairs(matrix, count, first, levels, seed)
        values[values.argmax()] = np.inf
        candidates += [(values[j], nodes, vectors[:, j]) for j in range(count)]
    candidates.sort(key=lambda candidate: -candidate[0])
    embedding.fill(0)
    for column, (_, nodes, vector) in enumerate(candidates[:k]):
        embedding[nodes, column] = vector
    return embedding


def _discretize(embedding: Floats, weights: Floats, n_threads: int | None) -> Integers:
    """Run k-means on the unit rows, from the orthogonal axes nearest to k pivoted rows."""
    from scipy.linalg import lapack

    k = embedding.shape[1]
    pivots = lapack.dgeqp3(embedding.T)[1][:k] - 1
    left, _, right = np.linalg.svd(embedding[pivots])
    lengths = np.sqrt(np.einsum("ij,ij->i", embedding, embedding))
    embedding /= np.where(lengths > 0, lengths, 1)[:, None]
    with silenced():  # the caller asked for no k-means, and is told if clusters are missing
        fit = kmeans(embedding, k, init=left @ right, sample_weight=weights, n_threads=n_threads)
    return fit.labels
