"""The members of the committee. Each is nothing but arrays, and gives a score for each class.

Four are fitted by scikit-learn, which is not needed again to use them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from veche._native import core
from veche._native import recognize as native
from veche._typing import Floats, Integers, Reals
from veche.distance import cdist
from veche.recognize._precedents import Layout, Precedents
from veche.recognize._rules import Vote
from veche.recognize._space import View
from veche.recognize._splitting import NO_LIMIT, Spheres

Nodes: TypeAlias = np.ndarray[Any, np.dtype[np.int32]]  # the last column has the bits of a float32

_TREES, _ROWS_PER_TREE = 100, 20_000
_HIDDEN_UNITS = 64
_LANDMARKS = 500


class Batch(NamedTuple):
    """Rows to score, both as they were read and as standardized points without gaps."""

    layout: Layout
    rows: Reals
    points: Floats
    n_classes: int
    n_threads: int | None


class Lesson(NamedTuple):
    """Rows to learn from, in random order and with every class among them."""

    precedents: Precedents
    view: View
    points: Floats
    seed: int
    n_threads: int | None

    @property
    def labels(self) -> Integers:
        """The class of each row."""
        return self.precedents.labels

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return len(self.precedents.classes)

    def take(self, which: Any) -> Lesson:
        """Return some of the rows."""
        return self._replace(precedents=self.precedents.take(which), points=self.points[which])


class Voter(Protocol):
    """A fitted member."""

    def scores(self, batch: Batch) -> Floats:
        """Return rows x classes. A multiple of the scores will serve as log odds."""


class Network(NamedTuple):
    """Linear layers, with a rectifier between each two."""

    weights: list[Floats]
    biases: list[Floats]

    def scores(self, batch: Batch) -> Floats:
        """Return the last layer's outputs. For two classes it may have just the second's."""
        values = batch.points @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0) @ weights + biases
        return values * [0, 1] if values.shape[1] == 1 else values


class Splitting(NamedTuple):
    """Splitting etalons."""

    spheres: Spheres

    def scores(self, batch: Batch) -> Floats:
        """Return 1 for the class chosen."""
        k = batch.n_classes
        return np.eye(k)[
            native.predict_splitting(batch.points, self.spheres, k, False, batch.n_threads)
        ]


class Logic(NamedTuple):
    """The vote of the rules."""

    vote: Vote

    def scores(self, batch: Batch) -> Floats:
        """Return the log odds."""
        return self.vote.scores(batch.layout.coded(batch.rows))


class Forest(NamedTuple):
    """Decision trees, as ``veche_forest`` has them."""

    roots: Integers
    nodes: Nodes

    def scores(self, batch: Batch) -> Floats:
        """Return the logarithm of the votes."""
        points = batch.points.astype(np.float32)
        votes = native.forest_votes(points, *self, batch.n_classes, batch.n_threads)
        scores: Floats = np.log(votes + 0.5)
        return scores


class Kernel(NamedTuple):
    """A sum of Gaussians about some of the training rows."""

    landmarks: Floats
    gamma: float
    weights: Floats
    biases: Floats

    def scores(self, batch: Batch) -> Floats:
        """Return the fitted indicator of each class."""
        squares = cdist(batch.points, self.landmarks, "sqeuclidean", n_threads=batch.n_threads)
        squares *= -self.gamma
        scores: Floats = np.exp(squares, out=squares) @ self.weights + self.biases
        return scores


def _etalons(lesson: Lesson) -> Network:
    """Write the nearest mean as a linear function, which is safe for standardized points."""
    means, _ = native.fit_etalons(lesson.points, lesson.labels, lesson.n_classes, lesson.n_threads)
    return Network([means.T], [-np.square(means).sum(axis=1) / 2])


def _splitting(lesson: Lesson) -> Splitting:
    grown = native.fit_splitting(
        lesson.points, lesson.labels, lesson.n_classes, NO_LIMIT, 1, lesson.n_threads, None
    )
    return Splitting(Spheres(*grown))


def _rules(lesson: Lesson) -> Logic:
    return Logic(Vote.fit(lesson.precedents))


def _linear(lesson: Lesson) -> Network:
    from sklearn.linear_model import LogisticRegression

    machine = LogisticRegression().fit(lesson.points, lesson.labels)
    return Network([machine.coef_.T], [machine.intercept_])


def _network(lesson: Lesson) -> Network:
    from sklearn.neural_network import MLPClassifier

    # The stochastic solvers are slow on small tables, and would swallow Ctrl-C.
    settings = {"solver": "lbfgs", "alpha": 1.0, "max_iter": 100, "random_state": lesson.seed}
    network = MLPClassifier([_HIDDEN_UNITS], **settings).fit(lesson.points, lesson.labels)
    return Network(network.coefs_, network.intercepts_)


def _forest(lesson: Lesson) -> Forest:
    """Grow the trees that ``RandomForestClassifier`` would.

    That class spends most of a small fit on its parameters, and holds every class's share in every
    node of every tree at once.
    """
    from concurrent.futures import ThreadPoolExecutor

    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    points, n = np.asfortranarray(lesson.points, np.float32), len(lesson.labels)

    def grow(seed: int) -> Nodes:
        rng = np.random.RandomState(seed)
        copies = np.bincount(rng.randint(n, size=min(n, _ROWS_PER_TREE)), minlength=n)
        rng.seed(seed)
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=rng)
        with config_context(skip_parameter_validation=True):
            return _tree_nodes(tree.fit(points, lesson.labels, copies, check_input=False).tree_)

    seeds = np.random.RandomState(lesson.seed).randint(2**31 - 1, size=_TREES)
    with ThreadPoolExecutor(max(lesson.n_threads or 0, 0) or core.default_threads()) as team:
        trees = list((team.map if n > 2000 else map)(grow, seeds))
    roots = np.cumsum([0, *map(len, trees[:-1])], dtype=np.int64)
    for root, nodes in zip(roots, trees, strict=True):
        nodes[nodes[:, 0] >= 0, 1:3] += root
    return Forest(roots, np.vstack(trees))


def _tree_nodes(tree: Any) -> Nodes:
    # Rounding a threshold down keeps its comparison with every float32.
    thresholds = tree.threshold.astype(np.float32)
    np.nextafter(thresholds, -np.inf, out=thresholds, where=thresholds > tree.threshold)
    fields = tree.feature, tree.children_left, tree.children_right, thresholds.view(np.int32)
    nodes: Nodes = np.stack(fields, axis=1, dtype=np.int32)
    leaves = tree.children_left < 0
    nodes[leaves] = -1, 0, 0, 0
    nodes[leaves, 1] = tree.value[leaves, 0].argmax(axis=1)
    return nodes


def _kernel(lesson: Lesson) -> Kernel:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import RidgeCV

    points, gamma = lesson.points, 1 / float(lesson.points.var(axis=0).sum() or 1)
    size = min(len(points), _LANDMARKS)
    basis = Nystroem(gamma=gamma, n_components=size, random_state=lesson.seed).fit(points)
    indicators = np.eye(lesson.n_classes)[lesson.labels]
    ridge = RidgeCV(np.logspace(-3, 1, 5)).fit(basis.transform(points), indicators)
    weights = basis.normalization_.T @ ridge.coef_.T
    return Kernel(basis.components_, gamma, weights, ridge.intercept_)


class Recipe(NamedTuple):
    """How to make one member."""

    fit: Callable[[Lesson], Voter]
    restore: Callable[..., Voter]
    most_rows: int
    keeps_rows: bool = False


RECIPES = {
    "etalons": Recipe(_etalons, Network, NO_LIMIT),
    "splitting": Recipe(_splitting, lambda spheres: Splitting(Spheres(**spheres)), 10_000, True),
    "rules": Recipe(_rules, lambda vote: Logic(Vote.restore(vote)), NO_LIMIT),
    "linear": Recipe(_linear, Network, NO_LIMIT),
    "forest": Recipe(_forest, Forest, NO_LIMIT),
    "network": Recipe(_network, Network, 30_000),
    "kernel": Recipe(_kernel, Kernel, 10_000, True),
}
