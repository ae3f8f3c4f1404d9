"""Local models: the neighborhood model of a single node, over arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from veche._typing import Booleans, Floats, Progress, RandomState
from veche.identify._equation import Equation
from veche.identify._graph import Clusters, Degree, Link, Node, as_lag
from veche.identify._lstsq import Numbers
from veche.identify._model import NeighborhoodModel
from veche.identify._records import as_columns, column_names, read, refuse_infinities
from veche.identify._regimes import Choice

M = TypeVar("M", bound="LocalModel")


class LocalModel(NeighborhoodModel):
    """The result of `fit`: a `NeighborhoodModel` of one node, which predicts arrays.

    If y was a vector, the last axis of `predict`, `coef` and `rmse` is left out.
    """

    _is_vector = True

    def predict(self, X: Any, *, n_threads: int | None = None) -> Numbers:
        """Predict each row by the polynomial of its nearest center.

        Parameters
        ----------
        X : array-like or data frame of shape (n, d)
            Columns are matched by name, or by position in an array. With lags, y follows them.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        ndarray of shape (n,) or (n, m)
            NaN for a row with a gap.
        """
        if self._graph.depth:
            return self._shaped(self._predict(X, n_threads))
        inputs = self._needed(with_past=False)
        Z = read(self._matched(X), inputs, inputs, self._system.dtype)
        return self._shaped(self.equation.predict(Z, n_threads))

    def extrapolates(self, X: Any) -> Booleans:
        """Tell which rows of X lie beyond the range that their cluster was fitted on."""
        return np.asarray(self.assess(X).flags == "extrapolated")

    @property
    def equation(self) -> Equation:
        """The only equation, with each cluster's ``centers``, ``sizes`` and ``rank``."""
        return self.equations[0]

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return self.equation.n_clusters

    @property
    def terms(self) -> list[str]:
        """The products of columns, by degree and then lexicographically."""
        return self.equation.terms

    @property
    def coef(self) -> Numbers:
        """The coefficients in the columns' own units: a row per cluster, a column per term."""
        return self._shaped(self.equation.coef)

    @property
    def rmse(self) -> Floats:
        """The root mean square error on each cluster's training rows."""
        return self._shaped(self.equation.rmse)

    @property
    def choice(self) -> Choice | None:
        """The comparison behind ``n_clusters="auto"``."""
        return self.equation.choice

    def _read(self, data: Any, with_past: bool) -> Numbers:
        return super()._read(self._matched(data), with_past)

    def _matched(self, data: Any) -> Any:
        inputs = self._needed(with_past=False)
        names = column_names(data) or inputs
        if inputs and inputs == _numbered("x", len(inputs)) and inputs[0] not in names:
            return _matrix(data, "X")  # the fit had no names to match
        return data

    def _shaped(self, values: Numbers) -> Numbers:
        return values[..., 0] if self._is_vector else values


def fit(
    X: Any,
    y: Any,
    *,
    degree: Degree = 2,
    n_clusters: Clusters = 1,
    lags: int = 0,
    ridge: float = 0.0,
    indicators: Sequence[str] = (),
    shuffle: bool = True,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> LocalModel:
    """Cluster the inputs by fuzzy c-means, and fit a polynomial in each cluster.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d)
        The inputs, real or complex. A row with a gap is left out, with a warning.
    y : array-like of shape (n,) or (n, m), or str
        The outputs, or the name of the column of X that holds them. An output with the name and the
        values of a column of X is not taken as an input too; with other values, it is renamed by
        the suffix ``_out``.
    degree : int or "bilinear"
        The greatest total power in a term. The limit is 1000 terms.
    n_clusters : int or "auto"
        "auto" takes the number from 1 to 10 that predicts held-out rows best; see ``choice``.
    lags : int
        For rows in time order: the inputs and outputs of this many earlier rows are read too.
    ridge : float
        A penalty on the squared coefficients of the centered and scaled terms.
    indicators : list of str
        The columns of X that are 0 or 1. No term has more than one of them.
    shuffle, random_state, n_threads, progress
        As in `NeighborhoodModel.fit`.

    Returns
    -------
    LocalModel
        It prints as equations, and has ``predict``, ``coef``, ``control`` and ``save``.

    Examples
    --------
    >>> model = fit({"speed": [0, 1, 2, 3]}, {"drag": [1, 3, 9, 19]})
    >>> model.equation.formulas()
    [['drag = 1 + 2*speed^2']]
    >>> model.predict([[2.5]]).round(9)
    array([13.5])
    """
    if isinstance(y, str):
        if y not in (column_names(X) or ()):
            raise ValueError(f"y is {y!r}, but the columns of X are {column_names(X)}")
        X, y = {key: X[key] for key in X if key != y}, {y: X[y]}
    Y = _matrix(y, "y")
    X, outputs = _set_apart(X, _own_names(y), Y)
    Z = _matrix(X, "X") if column_names(X) != [] else np.empty((len(Y), 0))
    if len(Z) != len(Y):
        raise ValueError(f"X has {len(Z)} rows and y has {len(Y)}")
    model = declare(
        LocalModel,
        X,
        y,
        Z.shape[1],
        Y.shape[1],
        degree,
        n_clusters,
        lags,
        ridge,
        outputs,
        indicators,
    )
    refuse_infinities(Z, model._graph.names[: Z.shape[1]])
    refuse_infinities(Y, model._graph.names[Z.shape[1] :])
    if lags or Z.dtype != Y.dtype:
        return model.fit(
            np.hstack([Z, Y]),
            shuffle=shuffle,
            random_state=random_state,
            n_threads=n_threads,
            progress=progress,
        )
    return model._fit([(Z, Y)], [Z, Y], shuffle, random_state, n_threads, progress)  # with no copy


def declare(
    kind: type[M],
    X: Any,
    y: Any,
    q: int,
    m: int,
    degree: Degree,
    n_clusters: Clusters,
    lags: int,
    ridge: float,
    outputs: list[str] | None = None,
    indicators: Sequence[str] = (),
) -> M:
    """Return an unfitted model of the q columns of X and the m of y, by their names if any."""
    inputs = _own_names(X) or _numbered("x", q)
    outputs = outputs or _own_names(y) or (_numbered("y", m) if m != 1 else ["y"])
    if not _own_names(y) or all(map(str.isdigit, outputs)):  # pandas numbers unnamed columns
        outputs = [name + "_out" * (name in inputs) for name in outputs]
    steps = range(as_lag(lags) + 1)
    links = [Link("y", "y", "inputs", steps)] if inputs else []
    links += [Link("y", "y", "outputs", steps[1:])] if lags else []
    nodes = {"y": Node(inputs, outputs=outputs, indicators=indicators)}
    model = kind(nodes, links, degree=degree, n_clusters=n_clusters, ridge=ridge)
    model._is_vector = len(outputs) == 1 and (isinstance(y, dict) or np.ndim(y) == 1)
    return model


def _set_apart(X: Any, outputs: list[str] | None, Y: Numbers) -> tuple[Any, list[str] | None]:
    """Drop the inputs that are outputs, and rename the outputs that only share an input's name."""
    if not outputs or all(map(str.isdigit, outputs)):
        return X, outputs
    inputs = _own_names(X) or []
    renamed = []
    for name, values in zip(outputs, Y.T, strict=True):
        is_column = name in (column_names(X) or ())
        if is_column and np.array_equal(read(X, [name], [name])[:, 0], values, equal_nan=True):
            X = {key: X[key] for key in X if str(key) != name}
            renamed.append(name)
        else:
            renamed.append(name + "_out" * (name in inputs))
    return X, renamed


def _matrix(data: Any, name: str) -> Numbers:
    if isinstance(data, dict):
        names = list(map(str, data))
        return read(data, names, names, argument=name)
    return as_columns(data, name)


def _numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{i + 1}" for i in range(count)]


def _own_names(data: Any) -> list[str] | None:
    """Return the names of a table's columns, or the name of a series."""
    name = getattr(data, "name", None)
    return column_names(data) or (None if name is None else [str(name)])
