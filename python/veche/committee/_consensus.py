"""One partition from many."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64, allocate, as_choice, as_count, as_seed, as_vector
from veche._native import committee as native
from veche._typing import Floats, Integers, Progress, RandomState
from veche._warnings import ConvergenceWarning, DegenerateWarning, warn
from veche.cluster._partition import Model, Partition
from veche.committee._ballots import Ballot, as_ballots

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_METHODS = ("auto", "synthesis", "kmeans", "coassociation", "bipartite")
_FUNCTIONALS = ("squared", "absolute")
_STEPS = ("exact", "bound")


class Consensus(Partition):
    """A committee's partition, and how sure the committee is of it.

    Under every method, a member splits its vote on a row among the final clusters as the rows of
    its own cluster are split. ``memberships`` holds each row's shares of the weighted vote. It is
    computed on first use, from members that the result refers to without copying them.

    Attributes
    ----------
    method : str
        The consensus method that was used.
    support : ndarray of shape (n,)
        The share of each row's vote that its own cluster won; 0 if every member abstained.
    runner_up : ndarray of shape (n,)
        The other cluster with the largest share, or -1 if no other has any.
    stability : ndarray of shape (n_clusters,)
        For each cluster, the members' mean Jaccard index of their closest cluster, from 0 to 1.
    agreement : ndarray of shape (n_members,)
        Each member's adjusted Rand index with the result, over the rows that it labeled; NaN if
        there are none.
    linkage : ndarray of shape (m - 1, 4), or None
        After ``coassociation``, the hierarchy of the m rows that have a label, in SciPy's form.
    """

    support: Floats
    runner_up: Integers
    stability: Floats
    agreement: Floats
    linkage: Floats | None = None


class _Votes(Model):
    def __init__(
        self, ballots: list[Ballot], weights: Floats | None, labels: Integers, n_threads: int | None
    ) -> None:
        self.ballots = ballots
        self.weights = weights
        self.labels = labels
        self.n_threads = n_threads

    def training_memberships(self) -> Floats:
        n_clusters = int(self.labels.max()) + 1
        shares = allocate((len(self.labels), n_clusters), FLOAT64, "use support and runner_up")
        if n_clusters > 0:
            committee = native.Committee(self.ballots, self.weights)
            committee.vote_shares(self.labels, n_clusters, shares, self.n_threads)
        return shares


def consensus(
    members: Any,
    n_clusters: int | None = None,
    *,
    method: str = "auto",
    weights: ArrayLike | None = None,
    functional: str = "squared",
    step: str = "exact",
    weigh_clusters: bool = False,
    n_init: int | None = None,
    max_iter: int = 300,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Consensus:
    """Combine clusterings of the same rows into one.

    Neither the order of the members nor the names of their clusters affect the result.

    Parameters
    ----------
    members : sequence, or array or data frame of shape (n, n_members)
        Each member is a vector of labels of any type, an n x k matrix of memberships, or a
        `Partition` (a soft one votes with its memberships). A table holds one vector of labels per
        column. A member abstains on a row by -1, None, NaN, a masked cell or a row of zeros.
    n_clusters : int, optional
        By default, the number that members with over half of the weight have, and failing that the
        one that lasts longest in the co-association hierarchy.
    method : {"auto", "synthesis", "kmeans", "coassociation", "bipartite"}, default "auto"
        ``synthesis`` matches the members' clusters and then votes. ``kmeans`` clusters the members'
        outputs. ``coassociation`` is average linkage on how often two rows are together.
        ``bipartite`` is a spectral cut of the graph of rows and clusters. ``auto`` is synthesis if
        every member has `n_clusters` clusters, bipartite if most have twice as many, and otherwise
        whichever of synthesis and coassociation the members agree with more.
    weights : array-like of shape (n_members,), optional
        The members' weights, by default equal. Only their ratios matter.
    functional : {"squared", "absolute"}, default "squared"
        For synthesis: minimize the sum of ``b (1 - b)``, or of ``min(b, 1 - b)``, over the cells of
        the matched members' mean.
    step : {"exact", "bound"}, default "exact"
        For synthesis: rematch a member by the functional itself, or by a linear bound on it.
    weigh_clusters : bool, default False
        For k-means: trust a member's cluster less, the more the other members split it.
    n_init : int, optional
        The starts tried: by default 5 for synthesis, and 10 for k-means and bipartite.
    max_iter : int, default 300
        The most steps from one start.
    random_state : int, Generator or None, default 0
        Draws the starts, and the rows on which they are tried when there are many.
    n_threads : int, optional
        By default, every CPU that the process may use.
    progress : bool or callable, optional
        True shows a bar; a callable receives the share of the work done.

    Returns
    -------
    Consensus
        A `Partition` with ``support``, ``runner_up``, ``stability`` and ``agreement``. A row on
        which every member abstains has the label -1.

    Warns
    -----
    DegenerateWarning
        If fewer clusters than `n_clusters` win a row.

    Examples
    --------
    >>> result = consensus([[0, 0, 1, 1], ["b", "b", "a", "a"], [0, 0, 0, 1]])
    >>> result.labels
    array([0, 0, 1, 1])
    >>> result.support.round(2)
    array([0.89, 0.89, 0.78, 1.  ])
    """
    options = {
        "method": as_choice(method, "method", _METHODS),
        "n_clusters": 0 if n_clusters is None else as_count(n_clusters, "n_clusters"),
        "n_init": 0 if n_init is None else as_count(n_init, "n_init"),
        "max_iter": as_count(max_iter, "max_iter"),
        "seed": as_seed(random_state),
        "functional": as_choice(functional, "functional", _FUNCTIONALS),
        "step": as_choice(step, "step", _STEPS),
        "weigh_clusters": bool(weigh_clusters),
    }
    if (options["functional"] or options["step"]) and method != "synthesis":
        raise ValueError('functional and step apply only to method="synthesis"')
    if weigh_clusters and method != "kmeans":
        raise ValueError('weigh_clusters applies only to method="kmeans"')
    ballots = as_ballots(members)
    n = len(ballots[0])
    if weights is not None:
        weights = as_vector(weights, "weights", len(ballots), "member").copy()

    labels, runner_up = np.empty(n, np.int64), np.empty(n, np.int64)
    support, stability, agreement = np.empty(n), np.empty(n), np.empty(len(ballots))
    linkage = np.empty((n - 1, 4)) if method in ("auto", "coassociation") else None
    used, found, objective, n_iter, converged = native.Committee(ballots, weights).consensus(
        options, labels, support, runner_up, stability, agreement, linkage, n_threads, progress
    )
    result = Consensus(
        _METHODS[used],
        labels,
        found,
        objective=None if np.isnan(objective) else objective,
        n_iter=n_iter,
        converged=converged,
        model=_Votes(ballots, weights, labels, n_threads),
    )
    result.support, result.runner_up = support, runner_up
    result.stability, result.agreement = stability[:found].copy(), agreement
    if linkage is not None and result.method == "coassociation":
        result.linkage = linkage[: max(np.count_nonzero(labels >= 0) - 1, 0)]

    if found == 0:
        warn("every member abstains on every row", DegenerateWarning)
    elif found < options["n_clusters"]:
        warn(f"the members support only {found} of the {n_clusters} clusters", DegenerateWarning)
    if not converged:
        warn(f"the consensus had not settled after max_iter={max_iter} steps", ConvergenceWarning)
    return result
