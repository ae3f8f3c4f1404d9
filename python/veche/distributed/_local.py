"""Local models on chunks: regimes from a sample, and each one's polynomial from all of its rows."""

from __future__ import annotations

from functools import partial
from typing import Any

import dask
import numpy as np

from veche._executor import Parcel
from veche._inputs import as_seed
from veche._native import identify as native
from veche._progress import as_callback, stage
from veche._typing import Progress, RandomState
from veche._warnings import DegenerateWarning, warn
from veche.distributed._chunks import Chunks, as_dask_pair, each, map_rows, on_cluster
from veche.identify._equation import Equation, settle_regimes
from veche.identify._graph import Clusters, Degree
from veche.identify._local import LocalModel, declare
from veche.identify._lstsq import COMPLEX128, Numbers
from veche.identify._polynomials import solved_by
from veche.identify._records import Summary, column_names
from veche.identify._regimes import Settings, sample_rows
from veche.identify._system import System


class DistributedLocalModel(LocalModel):
    """A `veche.identify.LocalModel` that predicts a Dask array or data frame lazily."""

    def predict(self, X: Any, *, n_threads: int | None = None) -> Any:
        """Predict each row by the polynomial of its nearest center."""
        if not dask.is_dask_collection(X):
            return super().predict(X, n_threads=n_threads)
        inputs, names = self._needed(with_past=False), column_names(getattr(X, "_meta", None))
        if names is not None:
            self._read(X._meta, with_past=False)  # which names any column that is absent
            X = X[[X.columns[names.index(name)] for name in inputs]] if inputs[0] in names else X
        predict = partial(LocalModel.predict, self, n_threads=n_threads or 1)
        return map_rows(predict, _as_columns(X), self._system.dtype, self.rmse.shape[1:])


def local_models(
    X: Any,
    y: Any,
    *,
    degree: Degree = 2,
    n_clusters: Clusters = 1,
    ridge: float = 0.0,
    shuffle: bool = True,
    random_state: RandomState = 0,
    progress: Progress = None,
) -> DistributedLocalModel:
    """Run `veche.identify.fit` over chunks, with two passes for each cluster.

    Parameters
    ----------
    X : Dask array or data frame of shape (n, d)
        Finite inputs, real or complex, in chunks of any size, known or not.
    y : Dask array, series or data frame of shape (n,) or (n, m), or str
        The outputs, or the name of the column of X that holds them.
    degree, n_clusters, ridge, shuffle, random_state, progress
        As in `veche.identify.fit`.

    Returns
    -------
    DistributedLocalModel
        It holds no rows, and prints, controls and saves as any local model does.

    Examples
    --------
    >>> import dask.array as da
    >>> x = da.arange(6, chunks=4)
    >>> local_models(x, 1 + 2 * x**2).equation.formulas()
    [['y = 1 + 2*x1^2']]
    """
    if isinstance(y, str):
        if y not in (column_names(X) or ()):
            raise ValueError(f"y is {y!r}, but the columns of X are {column_names(X)}")
        X, y = X.drop(columns=y), X[y]
    tables = _as_columns(X), _as_columns(y)
    matrices, columns = as_dask_pair(*tables), [getattr(one, "columns", None) for one in tables]
    q, m = (matrix.shape[1] for matrix in matrices)
    # The name of a Dask array is its key, and not that of a column.
    X, y = (getattr(one, "_meta", one) for one in (X, y))
    model = declare(DistributedLocalModel, X, y, q, m, degree, n_clusters, 0, ridge)
    settings = Settings(model._ridge, shuffle, as_seed(random_state), None)
    graph, (wiring,), report = model._graph, model._graph.wirings, as_callback(progress)

    inputs, outputs = map(Chunks, matrices, "Xy", columns)
    n = len(inputs.lazy)
    if n != len(outputs.lazy):
        raise ValueError(f"X has {n} rows and y has {len(outputs.lazy)}")
    targets = outputs.cut_like(inputs)
    rows, values = inputs.take(sample_rows(n, settings.seed), targets)
    regimes, choice = settle_regimes(wiring, rows, values, settings, stage(report, 0, 0.2))
    k, place = len(regimes.scaled_centers), Parcel(partial(regimes.place, n_threads=1))
    labels = list(map(dask.delayed(place), inputs.parts)) if k > 1 else [None] * len(inputs.parts)
    labels = dask.persist(*labels) if on_cluster() else labels
    with inputs.asker(targets, labels) as blocks:
        solve = partial(
            native.fit_blocks, blocks=blocks, ridge=settings.ridge, progress=stage(report, 0.2, 0.9)
        )
        polynomials = solved_by(solve, wiring.exponents, k, m, rows.dtype == COMPLEX128)

    equation = Equation(graph, wiring, regimes, polynomials, choice)
    for sentence in equation.shortfalls(settings.ridge):
        warn(sentence, DegenerateWarning)
    seen = Summary(*map(np.concatenate, zip(_summarize(inputs), _summarize(outputs), strict=True)))
    model._fitted = System(graph, [equation], seen)
    report(1)
    return model


def _as_columns(values: Any) -> Any:
    if not dask.is_dask_collection(values) or values.ndim != 1:
        return values
    return values.to_frame() if hasattr(values, "to_frame") else values[:, None]


def _summarize(chunks: Chunks) -> Summary:
    """Merge the chunks' summaries: the variance is that within them plus that between them."""
    means, lows, highs, spreads = map(np.array, zip(*each(_summary, chunks.parts), strict=True))
    shares = np.array(chunks.sizes) / len(chunks.lazy)
    mean = means[0] + np.tensordot(shares, means - means[0], 1)
    deviations = np.hypot(spreads, np.hypot.reduce(abs(means - mean), axis=2))
    spread = np.hypot.reduce(np.sqrt(shares)[:, None] * deviations)
    return Summary(mean, lows.min(axis=0), highs.max(axis=0), spread)


def _summary(chunk: Numbers) -> Summary:
    return Summary.of(np.asarray(chunk))
