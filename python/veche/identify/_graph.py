"""Nodes and links, and the equations that they stand for.

A state obeys x[t+1] = f(z[t]) and an output y[t] = g(z[t]), where z is what its node reads. Both
are written here as "value[t] = polynomial of values[t - lag]", so nothing later tells them apart.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations_with_replacement
from math import comb
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from veche._inputs import as_choice, as_count
from veche._typing import Booleans, Integers

Degree: TypeAlias = int | Literal["bilinear"]
Clusters: TypeAlias = int | Literal["auto"]

KINDS = ("inputs", "states", "outputs")
MOST_TERMS = 1000
MOST_LAG = 1000
MOST_DEGREE = 100


class Node(NamedTuple):
    """A part of a plant, with the names of its columns. It reads its own inputs and states.

    Attributes
    ----------
    inputs : str or list of str
        What is set from outside.
    states : str or list of str
        What follows from the values that the node read one step before.
    outputs : str or list of str
        What follows from the values that it reads at the same step.
    degree, n_clusters : optional
        For this node, in place of the model's.
    indicators : list of str
        The inputs that are 0 or 1, such as a category's levels. No term has more than one of them.
    """

    inputs: str | Sequence[str] = ()
    states: str | Sequence[str] = ()
    outputs: str | Sequence[str] = ()
    degree: Degree | None = None
    n_clusters: Clusters | None = None
    indicators: str | Sequence[str] = ()


class Link(NamedTuple):
    """The node `target` reads the inputs, states or outputs of the node `source`.

    Attributes
    ----------
    source, target : str
        Names of nodes. A link from a node to itself sets the lags of its own values.
    kind : {"inputs", "states", "outputs"}
        Which of the source's columns are read.
    lags : int or list of int
        How many steps old the values are: 2 is that one delay, and ``[0, 1, 2]`` is three.
    """

    source: str
    target: str
    kind: str
    lags: int | Sequence[int] = 0


class Wiring(NamedTuple):
    """One equation before its fit. `targets` and `columns` are positions among the variables."""

    node: str
    targets: Integers
    columns: Integers
    lags: Integers
    exponents: Integers
    n_clusters: Clusters


class Graph:
    """Checked nodes and links, their variables, and the wiring of each equation."""

    def __init__(
        self, nodes: Mapping[str, Node], links: Iterable[Link], degree: Degree, n_clusters: Clusters
    ) -> None:
        if not isinstance(nodes, Mapping) or not all(isinstance(n, Node) for n in nodes.values()):
            raise TypeError("nodes must be a dictionary from names to Node(...)")
        self.nodes = {
            str(name): _complete(node, degree, n_clusters) for name, node in nodes.items()
        }
        self.links = [self._checked(link) for link in links]
        owned = [
            (name, kind)
            for node in self.nodes.values()
            for kind in KINDS
            for name in getattr(node, kind)
        ]
        self.names = [name for name, _ in owned]
        if len(set(self.names)) < len(self.names):
            twice = max(self.names, key=self.names.count)
            raise ValueError(f"the column {twice!r} is named twice; each has one node and one role")
        self.is_input, self.is_state = (
            np.array([kind == wanted for _, kind in owned], bool) for wanted in KINDS[:2]
        )
        self.wirings = [
            self._wire(name, targets, delay)
            for name, node in self.nodes.items()
            for targets, delay in [(node.states, 1), (node.outputs, 0)]
            if targets
        ]
        if not self.wirings:
            raise ValueError("no node has states or outputs, so there is nothing to fit")
        self.depth = max(int(wiring.lags.max()) for wiring in self.wirings)

    def stages(self) -> list[tuple[int, ...]]:
        """Group the equations in the order of solving. A group of several is a cycle."""
        writers = {t: i for i, wiring in enumerate(self.wirings) for t in wiring.targets.tolist()}
        needs = np.eye(len(self.wirings), dtype=bool)
        for i, wiring in enumerate(self.wirings):
            now = wiring.columns[wiring.lags == 0].tolist()
            needs[i, [writers[column] for column in now if column in writers]] = True
        for via in range(len(needs)):  # Warshall's closure
            needs[needs[:, via]] |= needs[via]
        order = needs.sum(axis=1).argsort(kind="stable")
        groups = (tuple(np.flatnonzero(needs[i] & needs[:, i]).tolist()) for i in order)
        return list(dict.fromkeys(groups))

    def _checked(self, link: Link) -> Link:
        if isinstance(link, str) or not isinstance(link, Sequence) or len(link) not in (3, 4):
            raise TypeError(f"links must be a list of Link(source, target, kind), but has {link!r}")
        link = Link(*link)
        source, target = str(link.source), str(link.target)
        for end in source, target:
            as_choice(end, "the node in a link", list(self.nodes))
        as_choice(link.kind, "the kind of a link", KINDS)
        if not getattr(self.nodes[source], link.kind):
            raise ValueError(f"a link reads the {link.kind} of {source!r}, which has none")
        if not (self.nodes[target].states or self.nodes[target].outputs):
            raise ValueError(f"a link leads to {target!r}, which has no states or outputs")
        given = link.lags if isinstance(link.lags, Iterable) else [link.lags]
        lags = [as_lag(lag) for lag in given]
        if source == target and link.kind == "outputs" and 0 in lags:
            raise ValueError(f"{source!r} reads its own outputs at lag 0; use lags of 1 or more")
        return Link(source, target, link.kind, lags)

    def _wire(self, name: str, targets: Sequence[str], delay: int) -> Wiring:
        node: Any = self.nodes[name]
        links: list[Any] = [link for link in self.links if link.target == name]
        declared = {link.kind for link in links if link.source == name}
        own: list[Any] = [Link(name, name, kind, [0]) for kind in KINDS[:2] if kind not in declared]
        read = dict.fromkeys(
            (self.names.index(column), lag + delay)
            for link in own + links
            for column in getattr(self.nodes[link.source], link.kind)
            for lag in link.lags
        )
        if not read:
            raise ValueError(f"the node {name!r} reads nothing; give it inputs or a link")
        columns, lags = np.array(list(read)).T
        written = np.array([self.names.index(target) for target in targets])
        indicators = [name for one in self.nodes.values() for name in one.indicators]
        is_indicator = np.isin(self.names, indicators)
        exponents = _exponents(node.degree, self.is_input[columns], is_indicator[columns])
        return Wiring(name, written, columns, lags, exponents, node.n_clusters)


def as_lag(lag: Any) -> int:
    """Return a number of steps."""
    if as_count(lag, "lags", least=0) > MOST_LAG:
        raise ValueError(f"lags is {lag}; the limit is {MOST_LAG}")
    return int(lag)


def _complete(node: Node, degree: Any, n_clusters: Any) -> Node:
    """Return the node with lists of names, and with the model's settings where it has none."""
    inputs, states, outputs, indicators = (
        [str(names)] if isinstance(names, str | int) else list(map(str, names))
        for names in (*node[:3], node.indicators)
    )
    for name in indicators:
        as_choice(name, "an indicator", inputs)
    degree = _word_or_count(degree if node.degree is None else node.degree, "degree", "bilinear", 0)
    n_clusters = n_clusters if node.n_clusters is None else node.n_clusters
    n_clusters = _word_or_count(n_clusters, "n_clusters", "auto", 1)
    return Node(inputs, states, outputs, degree, n_clusters, indicators)


def _word_or_count(value: Any, name: str, word: str, least: int) -> Any:
    if not isinstance(value, str):
        return as_count(value, name, least)
    if value != word:
        raise ValueError(f"{name} is {value!r}; pass a whole number or {word!r}")
    return value


def count_terms(degree: int, q: int, n_indicators: int) -> int:
    """Count the terms in q numbers and some indicators."""
    return comb(q + degree, q) + (degree and n_indicators * comb(q + degree - 1, q))


def _exponents(degree: Degree, is_input: Booleans, is_indicator: Booleans) -> Integers:
    """Return the powers in each term, by degree and then lexicographically."""
    q, n_inputs = len(is_input), int(is_input.sum())
    numbers, indicators = (np.flatnonzero(mask).tolist() for mask in (~is_indicator, is_indicator))
    if degree == "bilinear":
        n_terms = 1 + q + n_inputs * (q - n_inputs)
    else:
        n_terms = count_terms(degree, len(numbers), len(indicators))
    if n_terms > MOST_TERMS:
        raise ValueError(
            f"degree {degree} in {q} variables gives {min(n_terms, 10**18):,} terms, over the "
            f"limit of {MOST_TERMS}; lower the degree, or use fewer columns or lags"
        )
    if degree != "bilinear" and degree > MOST_DEGREE:
        raise ValueError(f"degree is {degree}; the limit is {MOST_DEGREE}")
    terms = [
        sorted([*first, *others])
        for first in [[], *([indicator] for indicator in indicators)]
        for order in range((3 if degree == "bilinear" else degree + 1) - len(first))
        for others in combinations_with_replacement(numbers, order)
    ]
    products = [
        factors
        for factors in sorted(terms, key=lambda factors: (len(factors), factors))
        if degree != "bilinear" or len(factors) < 2 or is_input[factors[0]] != is_input[factors[1]]
    ]
    return np.array([np.bincount(np.array(factors, int), minlength=q) for factors in products])
