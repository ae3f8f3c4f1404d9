"""The neighborhood model: a graph of nodes whose values are polynomials of their neighbors'."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from veche._inputs import as_number, as_seed
from veche._progress import as_callback, stage
from veche._typing import Integers, Progress, RandomState
from veche._warnings import ConvergenceWarning, DegenerateWarning, warn
from veche.identify._control import Control, Problem, control
from veche.identify._equation import Equation
from veche.identify._graph import Clusters, Degree, Graph, Link, Node
from veche.identify._lstsq import Numbers
from veche.identify._records import Summary, column_names, is_finite, read
from veche.identify._regimes import Settings
from veche.identify._system import FLAGS, Run, System


class NeighborhoodModel:
    """A graph of nodes, each a polynomial of the values that it reads. Printing it shows them.

    Parameters
    ----------
    nodes : dict of str to Node
        The nodes by name, each with the columns that are its inputs, states and outputs.
    links : list of Link
        What each node reads besides its own inputs and states.
    degree : int or "bilinear"
        1 is linear, 2 quadratic, and so on up to 1000 terms. "bilinear" is linear, plus each state
        or output times each input.
    n_clusters : int or "auto"
        The regimes of each equation, found by fuzzy c-means on the values that it reads. "auto"
        takes the number from 1 to 10 that predicts held-out rows best.
    ridge : float
        A penalty on the squared coefficients of the centered and scaled terms.

    Attributes
    ----------
    n_skipped : int
        The training rows that an equation left out because of gaps; the most of any equation.

    Examples
    --------
    >>> tanks = NeighborhoodModel(
    ...     {"upper": Node(inputs="pump", states="h1"), "lower": Node(states="h2")},
    ...     [Link("upper", "lower", "states")],
    ... )
    >>> record = {"pump": [4, 0, 2, 0, 1], "h1": [0, 4, 2, 3, 1.5], "h2": [0, 0, 1, 1, 1.25]}
    >>> tanks.fit(record).equations[1].formulas()
    [['h2[t] = 0.5*h2[t-1] + 0.25*h1[t-1]']]
    >>> round(tanks.control({"h2": 3}).values["pump"], 9)
    3.0
    """

    def __init__(
        self,
        nodes: Mapping[str, Node],
        links: Iterable[Link] = (),
        *,
        degree: Degree = 1,
        n_clusters: Clusters = 1,
        ridge: float = 0.0,
    ) -> None:
        self._graph = Graph(nodes, links, degree, n_clusters)
        self._ridge = as_number(ridge, "ridge")
        self._fitted: System | None = None
        self._schema: str | None = None  # how the training file was read, for later files
        self.n_skipped = 0

    def fit(
        self,
        data: Any,
        *,
        shuffle: bool = True,
        random_state: RandomState = 0,
        n_threads: int | None = None,
        progress: Progress = None,
    ) -> Self:
        """Identify every equation by least squares, and return the model.

        Parameters
        ----------
        data : data frame or dict of columns, or a list of them
            A row per step, with every column that a node names. Lags never reach from one record
            of a list into another. A row that lacks a value is left out, with a warning.
        shuffle : bool
            "auto" holds out short runs of rows from all over the record. With False, and always in
            a model with lags, it holds out one fifth of the record after another.
        random_state : int, Generator or None
            The seed of the clustering and of the held-out rows.
        n_threads : int, optional
            By default, every CPU that the process may use.
        progress : bool or callable, optional
            True shows a bar; a function is called with the share done.
        """
        graph = self._graph
        is_list = isinstance(data, list | tuple) and data and column_names(data[0])
        records = [read(one, graph.names, graph.names) for one in (data if is_list else [data])]

        def lagged(columns: Any, lags: Any, first: int) -> Numbers:
            reads = list(np.broadcast(columns, lags))
            blocks = [
                np.column_stack(
                    [r[first - lag :, column][: len(r[first:])] for column, lag in reads]
                )
                for r in records
            ]
            return blocks[0] if len(blocks) == 1 else np.vstack(blocks)

        samples = (
            (lagged(w.columns, w.lags, w.lags.max()), lagged(w.targets, 0, w.lags.max()))
            for w in graph.wirings
        )
        return self._fit(samples, [np.vstack(records)], shuffle, random_state, n_threads, progress)

    @property
    def equations(self) -> list[Equation]:
        """Those of each node in turn: its states', then its outputs'."""
        return self._system.equations

    @property
    def spectral_radius(self) -> float | None:
        """The greatest modulus of a pole: below 1 is stable. None if nonlinear or clustered."""
        return self._system.spectral_radius()

    def predict(self, data: Any, *, n_threads: int | None = None) -> Any:
        """Predict every state and output one step ahead, solving cycles jointly.

        Parameters
        ----------
        data : data frame or dict of columns
            The inputs, and the states and outputs that are read with a lag. Values at the same
            step are always predicted, never read.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        pandas.DataFrame
            A row for each row of `data`; NaN where a value to read is missing, as in the first rows
            of a model with lags.
        """
        return self._frame(self._predict(data, n_threads), data)

    def assess(self, data: Any, *, n_threads: int | None = None) -> Run:
        """Predict, and say which cluster each row took and whether it was extrapolated.

        Parameters
        ----------
        data, n_threads
            As in `predict`.

        Returns
        -------
        Run
            ``values``, ``clusters`` and ``flags``.
        """
        past, now = self._system.step(self._read(data, with_past=True), n_threads)
        return self._run(now, *self._system.judge(past, now), data)

    def simulate(self, data: Any, initial: Mapping[str, Any] | None = None) -> Run:
        """Run the model freely on a record of inputs, feeding it its own past.

        A run that strays 100 times the range of training stops with a warning.

        Parameters
        ----------
        data : data frame or dict of columns
            The inputs. Without `initial`, its first rows give the starting states and outputs.
        initial : dict, optional
            The states at the first row, and any lagged inputs and outputs just before it. Each is a
            list that ends with the latest value, or one value that has always held.

        Returns
        -------
        Run
            ``values``, ``clusters``, ``flags`` and ``diverged``.
        """
        system, depth = self._system, self._graph.depth
        record = self._read(data, with_past=initial is None)
        if initial is None:
            grid = np.vstack([system.blank(depth), record])
            grid[2 * depth :, ~system.is_input] = np.nan
        else:
            grid = system.begin(_by_name(initial), len(record) + 1)[:-1]
            grid[depth:, system.is_input] = record[:, system.is_input]
        clusters, flags = system.simulate(grid)
        if (rows := np.flatnonzero(flags == FLAGS.index("diverged"))).size:
            warn(f"the simulation diverged at row {rows[0]}; the rest is NaN", ConvergenceWarning)
        elif (rows := depth + np.flatnonzero(flags[depth:] == FLAGS.index("missing"))).size:
            warn(
                f"the simulation lacks a value to read at row {rows[0]}; what depends on it is NaN"
            )
        return self._run(grid, clusters, flags, data)

    def control(
        self,
        fixed: Mapping[str, Any] | None = None,
        *,
        bounds: Mapping[str, Any] | None = None,
        targets: Mapping[str, Any] | None = None,
        weights: Mapping[str, Any] | None = None,
        preferred: Mapping[str, Any] | None = None,
        horizon: int | None = None,
        initial: Mapping[str, Any] | None = None,
    ) -> Control:
        """Fix any inputs, states and outputs, and find the rest so that the equations hold.

        Without a horizon, a model with lags is solved for its steady state. With one, each value
        below may be a list with an entry per step, in which None leaves that step open. A step
        holds its inputs and outputs, and the states that they lead to.

        Parameters
        ----------
        fixed : dict
            Values that must hold exactly, by column name.
        bounds : dict of str to (low, high)
            Limits on free variables; a side may be None or infinite. Where the problem is
            nonlinear, an input's default is its range in training. Complex limits bound each part.
        targets : dict
            Values to come as near to as the equations and bounds allow.
        weights : dict
            The weight of each target's squared miss, in units of its spread; 1 by default.
        preferred : dict
            Among equally good answers, the nearest to these is taken; by default the means.
        horizon : int, optional
            The number of steps to plan.
        initial : dict, optional
            The past before the horizon, as in `simulate`.

        Returns
        -------
        Control
            ``values``, ``feasible``, and what is needed to judge them.
        """
        from veche._blas import serial_blas

        problem = Problem(self._system, horizon, _by_name(initial))
        with serial_blas():
            return control(problem, *map(_by_name, (fixed, bounds, targets, weights, preferred)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for `veche.load`.

        It holds coefficients, centers and ranges. A row alone in its cluster shows as its center.

        Parameters
        ----------
        path : str or path
            The file, by convention ``model.veche``. It appears whole or not at all.
        """
        from veche.identify._saving import save

        save(self, path)

    def __repr__(self) -> str:
        if self._fitted is None:
            return f"NeighborhoodModel({list(self._graph.nodes)}, not fitted)"
        return "\n".join(map(repr, self.equations))

    @property
    def _system(self) -> System:
        if self._fitted is None:
            raise ValueError("the model is not fitted; call fit(data) first")
        return self._fitted

    def _fit(
        self,
        samples: Iterable[tuple[Numbers, Numbers]],
        variables: Sequence[Numbers],
        shuffle: bool,
        random_state: RandomState,
        n_threads: int | None,
        progress: Progress,
    ) -> Self:
        """Fit from what each equation reads and gives. `variables` are the columns, in blocks."""
        graph, report = self._graph, as_callback(progress)
        settings = Settings(
            self._ridge, shuffle and not graph.depth, as_seed(random_state), n_threads
        )
        equations, n_skipped, n = [], 0, len(graph.wirings)
        for i, (wiring, (Z, Y)) in enumerate(zip(graph.wirings, samples, strict=True)):
            name, n_rows = graph.names[wiring.targets[0]], len(Z)
            if not (is_finite(Z) and is_finite(Y)):
                complete = ~(np.isnan(Z).any(axis=1) | np.isnan(Y).any(axis=1))
                Z, Y = Z[complete], Y[complete]
            if not len(Z):
                raise ValueError(f"no row has {name!r} and all the values that it depends on")
            if len(Z) < n_rows:
                warn(f"{name}: {n_rows - len(Z):,} of {n_rows:,} rows have gaps and were left out")
            n_skipped = max(n_skipped, n_rows - len(Z))
            share = stage(report, 0.99 * i / n, 0.99 * (i + 1) / n)
            equations.append(Equation.fit(graph, wiring, Z, Y, settings, share))
            for sentence in equations[-1].shortfalls(self._ridge):
                warn(sentence, DegenerateWarning)
        report(1)
        seen = Summary(*map(np.concatenate, zip(*map(Summary.of, variables), strict=True)))
        self._fitted, self.n_skipped = System(graph, equations, seen), n_skipped
        return self

    def _needed(self, with_past: bool) -> list[str]:
        """Return the inputs that are read and, `with_past`, all that is read with a lag."""
        graph, needed = self._graph, set()
        for w in graph.wirings:
            needed |= {*w.columns[graph.is_input[w.columns] | (with_past & (w.lags > 0))]}
        return [graph.names[column] for column in sorted(needed)]

    def _read(self, data: Any, with_past: bool) -> Numbers:
        system = self._system
        return read(data, system.names, self._needed(with_past), system.dtype)

    def _predict(self, data: Any, n_threads: int | None) -> Numbers:
        system = self._system
        _, now = system.step(self._read(data, with_past=True), n_threads)
        return now[system.depth :, ~system.is_input]

    def _run(self, now: Numbers, clusters: Integers, flags: Integers, data: Any) -> Run:
        system, own = self._system, ~self._graph.is_input
        values = self._frame(now[system.depth :, own], data)
        return Run(values, self._frame(clusters[:, own], data), np.array(FLAGS, object)[flags])

    def _frame(self, values: Numbers, data: Any) -> Any:
        import pandas as pd

        names = [self._graph.names[column] for column in np.flatnonzero(~self._graph.is_input)]
        return pd.DataFrame(values, data.index if isinstance(data, pd.DataFrame) else None, names)


def _by_name(values: Any) -> dict[str, Any]:
    if values is not None and not hasattr(values, "keys"):
        raise TypeError(f"expected a dictionary from column names to values, not {values!r:.60}")
    return {} if values is None else dict(values)
