"""Hierarchies and assignment."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import optimize
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import cdist, pdist

from bench.job import close
from bench.wide.case import Case, Sample
from veche import assignment, cluster, hierarchy

METHODS = ("single", "complete", "average", "ward", "centroid")


def by_fastcluster(function: str, method: str, y: Any) -> np.ndarray:
    """Return fastcluster's tree."""
    return getattr(import_module("fastcluster"), function)(y, method)


def linkage_case(method: str, form: str) -> Case:
    """Return a case that compares the sums of the heights, loosely since ties can change them."""
    peers = {"fastcluster": partial(by_fastcluster, "linkage", method)}
    if form == "rows" and method not in ("complete", "average"):
        peers["linkage_vector"] = partial(by_fastcluster, "linkage_vector", method)
    return Case(
        f"linkage {method}, {form}",
        400,
        partial(hierarchy.linkage, method=method),
        peers,
        lambda sample: sample.X if form == "rows" else pdist(sample.X),
        lambda _, Z: Z[:, 2].sum(),
        close(0.1),
        skip=[] if form == "rows" else ["float32", "strided", "frame"],
    )


def tree(sample: Sample) -> tuple[np.ndarray, int]:
    """Return Ward's tree and the number of groups."""
    return hierarchy.linkage(sample.X, "ward"), sample.k


def count(_: Any, labels: np.ndarray) -> int:
    """Return the number of clusters."""
    return len(np.unique(labels))


def newick_by_scipy(given: tuple[np.ndarray, int]) -> str:
    """Return the text that a walk over SciPy's nodes writes."""

    def text(node: Any) -> str:
        if node.is_leaf():
            return f"'{node.id}'"
        left, right = (f"{text(c)}:{node.dist - c.dist}" for c in (node.left, node.right))
        return f"({left},{right})"

    return text(scipy.to_tree(given[0])) + ";"


def costs(sample: Sample) -> np.ndarray:
    """Return the distances from one half of the rows to the other."""
    X = np.asarray(sample.X)
    return cdist(X[: len(X) // 2], X[len(X) // 2 :]).astype(X.dtype)


def cases() -> Iterator[Case]:
    """Yield the cases."""
    yield from (linkage_case(method, form) for method in METHODS for form in ("rows", "matrix"))
    yield Case("divisive", 400, lambda s: hierarchy.divisive(s.X))
    yield Case(
        "agglomerative",
        400,
        lambda s: cluster.agglomerative(s.X, s.k).labels,
        {
            "fastcluster": lambda s: scipy.fcluster(
                by_fastcluster("linkage_vector", "ward", s.X), s.k, "maxclust"
            )
        },
        digest=count,
        agree=close(0.5),
    )
    yield Case(
        "genie",
        1500,
        lambda s: cluster.genie(s.X, s.k).labels,
        {"genieclust": lambda s: import_module("genieclust").Genie(s.k).fit_predict(s.X)},
        digest=count,
    )
    same_tree = ["float32", "strided", "frame", "wide"]
    yield Case(
        "cut",
        3000,
        lambda given: hierarchy.cut(*given),
        {"scipy": lambda given: scipy.fcluster(*given, "maxclust")},
        tree,
        count,
        skip=same_tree,
    )
    yield Case(
        "to_newick",
        1000,
        lambda given: hierarchy.to_newick(given[0]),
        {"scipy": newick_by_scipy},
        tree,
        lambda _, text: len(text),
        skip=[*same_tree, "ties"],
    )
    yield Case(
        "linear_sum_assignment",
        300,
        assignment.linear_sum_assignment,
        {"scipy": optimize.linear_sum_assignment},
        costs,
        lambda cost, pairs: cost[pairs].sum(dtype=float),
        skip=["strided", "frame"],
    )
