"""One member of a committee per feature."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._columns import column_names
from veche._inputs import FLOAT64, as_array, as_choice, as_count, as_matrix, as_number, as_seed
from veche._progress import as_callback
from veche._typing import Floats, Integers, Progress, RandomState
from veche.cluster._partition import Model, Partition
from veche.committee._consensus import consensus
from veche.committee._mixture_1d import Components
from veche.distance._mixed import MixedCoder

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_METHODS = ("genetic", "em")
_LEAST_SKEWNESS = 1.0


class FeatureMember(Partition):
    """What one feature says about the rows. Its `predict` takes rows with all the columns.

    Attributes
    ----------
    feature : int or label
        The column.
    kind : {"gaussian", "lognormal", "categorical"}
        The family of its components.
    """

    feature: Any
    kind: str


def feature_members(
    X: ArrayLike,
    n_clusters: int,
    *,
    method: str = "genetic",
    prior: float = 15.0,
    max_iter: int = 100,
    categorical: Iterable[Any] | None = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> list[FeatureMember]:
    """Cluster the rows by each feature alone, to make members for `consensus`.

    A numeric feature is fitted as a mixture of Gaussians, or of lognormals if it is skewed and they
    are likelier. The levels of a categorical feature cannot be grouped from that feature alone, so
    each level gets the shares that its rows have in a first consensus of all the features.

    Parameters
    ----------
    X : array-like or data frame of shape (n, d)
        The rows. A member abstains on a gap, with the label -1.
    n_clusters : int
        The clusters of each member. A feature with fewer distinct numbers gives fewer.
    method : {"genetic", "em"}
        How `mixture_1d` fits a numeric feature.
    prior : float
        Draws genetic fits toward equal weights and widths, which one feature seldom determines.
    max_iter : int
        Generations, or steps of EM. A member need not have converged to be of use.
    categorical : list of columns, or of one flag per column, optional
        Columns of numbers to treat as categories. Text and booleans always are.
    random_state : int, Generator or None
        The seed of the fits.
    n_threads : int, optional
        By default, every CPU that the process may use.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.

    Returns
    -------
    list of FeatureMember
        A partition with soft memberships for each column, in order.

    Examples
    --------
    >>> X = [[0.1, "a"], [0.2, "a"], [0.3, None], [7.1, "b"], [7.2, "c"], [7.3, "b"]]
    >>> [member.labels.tolist() for member in feature_members(X, 2)]
    [[0, 0, 0, 1, 1, 1], [0, 0, -1, 1, 1, 1]]
    """
    as_choice(method, "method", _METHODS)
    n_clusters, seed = as_count(n_clusters, "n_clusters"), as_seed(random_state)
    options = {
        "method": method,
        "prior": as_number(prior, "prior"),
        "n_threads": n_threads,
        "max_iter": as_count(max_iter, "max_iter"),
        "seed": seed,
    }
    reader = _Reader(X, categorical)
    table = reader.read(X)
    if n_clusters > len(table) or table.shape[1] == 0:
        raise ValueError(f"X has the shape {table.shape}; it needs a column and {n_clusters} rows")
    report = as_callback(progress)

    members: dict[int, FeatureMember] = {}
    codes: dict[int, Integers] = {}
    for position, values in enumerate(table.T):
        report(position / table.shape[1])
        if reader.is_categorical(position) or np.isnan(values).all():
            codes[position] = _as_codes(values)
        else:
            model = _fit_numbers(values.copy(), n_clusters, **options)
            members[position] = _member(reader, position, model)
    if codes:
        first = _first_consensus(
            [*members.values()], [*codes.values()], n_clusters, seed, n_threads
        )
        for position, own in codes.items():
            members[position] = _member(reader, position, _Categories(own, first))
    report(1.0)
    names = column_names(X)
    for member in members.values():
        member._model.columns = names
    return [members[position] for position in sorted(members)]


class _Reader:
    """Reads tables like the one fitted as numbers. An array of numbers needs no pandas."""

    def __init__(self, X: Any, categorical: Iterable[Any] | None) -> None:
        plain = not hasattr(X, "columns") and as_array(X, "X").dtype.kind in "iuf"
        self.coder = None if plain and categorical is None else MixedCoder(X, "X", categorical)
        self.columns: Any = self.coder.columns if self.coder else range(as_matrix(X).shape[1])

    def read(self, X: Any) -> Floats:
        table: Any = self.coder.encode(X, "X") if self.coder else as_matrix(X, "X", FLOAT64)
        if table.shape[1] != len(self.columns):
            raise ValueError(f"X has {table.shape[1]} columns, but the fit had {len(self.columns)}")
        if np.isinf(table).any():
            row, position = np.argwhere(np.isinf(table))[0]
            raise ValueError(
                f"X is infinite at row {row}, column {self.columns[position]!r}; use NaN for a gap"
            )
        return table  # type: ignore[no-any-return]

    def is_categorical(self, position: int) -> bool:
        return self.coder is not None and bool(self.coder.categorical[position])


class _Lognormals(Components):
    """Gaussians in the logarithm of the distance from a point beyond the values' short end."""

    def __init__(self, values: Floats, sign: float, n_components: int, **options: Any) -> None:
        self.sign = sign
        self.end = np.nanmin(sign * values)
        distances = sign * values - self.end
        self.reach = np.median(distances[distances > 0])
        logarithms = self._transform(values)
        super().__init__(logarithms, n_components, **options)
        self.objective += np.nansum(logarithms + np.log(self.reach))  # the change of variable

    def predict(self, X: Any, n_threads: int | None) -> Integers:
        return super().predict(self._transform(X), n_threads)

    def _transform(self, values: Floats) -> Floats:
        return np.log1p(np.maximum(self.sign * values - self.end, 0) / self.reach)


class _Categories(Model):
    """Each level's shares of the clusters, smoothed by one row that has the overall shares."""

    def __init__(self, codes: Integers, clusters: Integers) -> None:
        k, n_levels = max(clusters.max(), 0) + 1, codes.max() + 1
        known = (codes >= 0) & (clusters >= 0)
        counts = np.bincount(codes[known] * k + clusters[known], minlength=(n_levels + 1) * k)
        sizes = np.bincount(clusters[clusters >= 0], minlength=k) + 1
        shares = counts.reshape(-1, k) + sizes / sizes.sum()  # the last row serves the code -1
        self.shares: Floats = shares / shares.sum(axis=1, keepdims=True)
        self.label_of: Integers = np.append(self.shares[:-1].argmax(axis=1), -1)
        self.codes, self.labels, self.weights = codes, self.label_of[codes], self.shares[-1]

    def predict(self, X: Any, n_threads: int | None) -> Integers:
        return self.label_of[np.where(len(self.label_of) > X, X, -1).astype(np.int64)]

    def training_memberships(self) -> Floats:
        return self.shares[self.codes]


class _Column(Model):
    """Hands one column of a table to a model of that feature."""

    def __init__(self, reader: _Reader, position: int, model: Model) -> None:
        self.reader, self.position, self.model = reader, position, model

    def predict(self, X: ArrayLike, n_threads: int | None) -> Integers:
        return self.model.predict(self.reader.read(X)[:, self.position], n_threads)

    def training_memberships(self) -> Floats | None:
        return self.model.training_memberships()


def _fit_numbers(values: Floats, n_clusters: int, **options: Any) -> Components:
    """Gaussians spend their components on a long tail, and leave the bulk of the rows undivided."""
    gaussians = Components(values, n_clusters, **options)
    known = values[~np.isnan(values)]
    with np.errstate(all="ignore"):  # a constant, or a range that overflows, has no skewness
        scores = (known - known.min()) / np.ptp(known)
        scores -= scores.mean()
        skewness = (scores * scores) @ scores / len(scores) / scores.std() ** 3
    if not abs(skewness) > _LEAST_SKEWNESS:
        return gaussians
    lognormals = _Lognormals(values, np.sign(skewness), n_clusters, **options)
    return lognormals if lognormals.objective < gaussians.objective else gaussians


def _as_codes(values: Floats) -> Integers:
    return np.where(np.isnan(values), -1, values).astype(np.int64)


def _first_consensus(
    numeric: list[FeatureMember], codes: list[Integers], k: int, seed: int, n_threads: int | None
) -> Integers:
    voters = [*numeric, *(own for own in codes if own.max() >= 0)]
    if not voters:
        raise ValueError("X has nothing but gaps")
    return consensus(voters, k, method="kmeans", random_state=seed, n_threads=n_threads).labels


def _member(reader: _Reader, position: int, model: Components | _Categories) -> FeatureMember:
    column = _Column(reader, position, model)
    member = FeatureMember("feature_members", model.labels, len(model.weights), model=column)
    member.feature = reader.columns[position]
    member.kind = _KINDS[type(model)]
    return member


_KINDS = {Components: "gaussian", _Lognormals: "lognormal", _Categories: "categorical"}
