"""Running a graph's fitted equations: one step ahead, or freely.

Values lie in a grid with a column per variable and a row per step, after `depth` rows for the past.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from veche._inputs import allocate
from veche._native import identify as native
from veche._typing import Floats, Integers
from veche._warnings import ConvergenceWarning, warn
from veche.identify._equation import Equation
from veche.identify._graph import Graph
from veche.identify._lstsq import Numbers, as_parts
from veche.identify._records import Summary, as_values, joined

FLAGS = ("", "extrapolated", "unsolved", "missing", "diverged")  # as veche_step_flag, and one more

_CYCLE_STARTS, _NEWTON_STEPS = 8, 40
_SETTLED, _SINGULAR = 1e-9, 1e-10
_RUNAWAY = 100  # times the range of the training rows
_CELLS_AT_A_TIME = 2**20


class Run(NamedTuple):
    """What `NeighborhoodModel.assess` and `NeighborhoodModel.simulate` say of each row.

    Attributes
    ----------
    values : pandas.DataFrame
        The states and outputs.
    clusters : pandas.DataFrame
        The cluster whose equation gave each value, or -1.
    flags : ndarray of str
        Empty, or one of ``extrapolated`` (an equation was used beyond the range that its cluster
        was fitted on), ``missing`` (it lacks a value to read), ``unsolved`` (a cycle has no single
        solution) and ``diverged``. The last three come with NaN.
    """

    values: Any
    clusters: Any
    flags: np.ndarray[Any, Any]

    @property
    def diverged(self) -> bool:
        """Whether a simulation ran away."""
        return "diverged" in self.flags

    def as_columns(self) -> dict[str, Any]:
        """Return the columns that ``veche predict`` adds. Several values get their own names."""
        return {
            kind + f"_{name}" * (frame.shape[1] > 1): frame[name].to_numpy()
            for kind, frame in [("predicted", self.values), ("cluster", self.clusters)]
            for name in frame
        } | {"flags": self.flags}


class System:
    """A graph's equations, and the range of its variables in training."""

    def __init__(self, graph: Graph, equations: list[Equation], seen: Summary) -> None:
        self.names, self.depth = graph.names, graph.depth
        self.is_input, self.is_state = graph.is_input, graph.is_state
        self.equations, self.seen = equations, seen
        self.mean = joined(seen.mean)
        self.dtype = self.mean.dtype
        # Tolerances are in this unit, which must exceed the rounding of a far offset.
        unit = np.maximum(seen.spread, 1e-6 * np.abs(self.mean))
        self.unit = np.where(unit > 0, unit, 1)
        self._stages = [[equations[i] for i in group] for group in graph.stages()]

    def find(self, name: Any, argument: str) -> int:
        """Return a variable's column."""
        if str(name) not in self.names:
            raise ValueError(f"{argument} names {name!r}; the model's variables are {self.names}")
        return self.names.index(str(name))

    def blank(self, n_rows: int) -> Numbers:
        """Return rows of gaps."""
        grid = allocate((n_rows, len(self.names)), self.dtype, "use fewer rows at a time")
        grid.fill(np.nan)
        return grid

    def begin(self, initial: Mapping[str, Any], n_steps: int) -> Numbers:
        """Return a grid that holds the states up to step 0, and all else up to the step before."""
        grid, needed = self.blank(self.depth + n_steps), np.zeros(len(self.names), np.int64)
        for equation in self.equations:
            reach = equation.lags + self.is_state[equation.columns]
            np.maximum.at(needed, equation.columns, reach - self.is_state[equation.targets[0]])
        ends = self.depth + self.is_state
        for name, value in initial.items():
            column = self.find(name, "initial")
            past, end = as_values(value, f"initial[{name!r}]", self.dtype), ends[column]
            if past.ndim > 1:
                raise ValueError(f"initial[{name!r}] must be one value or a list")
            recent = np.full(end, past) if past.ndim == 0 else past[max(len(past) - end, 0) :]
            grid[end - len(recent) : end, column] = recent
        for column, (name, n, end) in enumerate(zip(self.names, needed, ends, strict=True)):
            if not np.isfinite(grid[end - n : end, column]).all():
                what = "value" if n == 1 else f"{n} values (or one for all)"
                raise ValueError(f"initial must give the last {what} of {name!r}")
        return grid

    def step(self, record: Numbers, n_threads: int | None) -> tuple[Numbers, Numbers]:
        """Predict each row from the record's past. Return the grids of both."""
        past = np.vstack([self.blank(self.depth), record])
        now = np.where(self.is_input, past, np.nan)
        size = max(_CELLS_AT_A_TIME // len(self.names) ** 2, 1)  # a cycle has a matrix per row
        n_unsolved = sum(
            self._fill(past, now, np.arange(start, min(start + size, len(now))), n_threads)
            for start in range(self.depth, len(now), size)
        )
        _warn_of_cycles(n_unsolved)
        return past, now

    def simulate(self, grid: Numbers) -> tuple[Integers, Integers]:
        """Fill the gaps of a grid step by step, up to where it runs away. Return as `judge`."""
        width = np.maximum(np.abs(joined(self.seen.high - self.seen.low)), self.unit)
        # Inputs or starting values far beyond those of training excuse a response as large.
        farthest = [np.fmax.reduce(column, initial=0) for column in self._offsets(grid)]
        limit = _RUNAWAY * width * np.max(farthest / width, initial=1)
        n_unsolved = 0
        if any(len(stage) > 1 for stage in self._stages):  # C solves no cycles
            for row in range(self.depth, len(grid)):
                n_unsolved += self._fill(grid, grid, np.array([row]), 1)
                if (np.abs(grid[row] - self.mean) > limit).any():
                    break
        clusters, flags = self.judge(grid, grid)
        is_away = (self._offsets(grid[self.depth :]) > limit[:, None]).any(axis=0)
        if is_away.any():
            stop = is_away.argmax()
            grid[self.depth + stop :, ~self.is_input] = np.nan
            clusters[stop:], flags[stop:] = -1, FLAGS.index("diverged")
        else:
            _warn_of_cycles(n_unsolved)
        return clusters, flags

    def judge(self, past: Numbers, now: Numbers) -> tuple[Integers, Integers]:
        """Return each value's cluster, and each row's position in `FLAGS`.

        It first fills any gap of `now` that needs no cycle solved.
        """
        clusters, flags = np.empty(now.shape, np.int64), np.empty(len(now), np.int64)
        equations = [equation.fields() for stage in self._stages for equation in stage]
        native.run(equations, as_parts(past), as_parts(now), clusters, flags)
        return clusters[self.depth :], flags[self.depth :]

    def spectral_radius(self) -> float | None:
        """Return the greatest modulus of a pole, or None unless every equation is linear."""
        if not all(e.is_affine_in(np.ones((1, len(e.lags)), bool)) for e in self.equations):
            return None
        n, own = len(self.names), ~self.is_input
        by_lag = np.zeros((self.depth + 1, n, n), self.dtype)
        for e in self.equations:
            by_lag[e.lags, e.targets[:, None], e.columns] = e.slopes(self.mean[None, e.columns])[0]
        now, *earlier = by_lag[:, own][:, :, own]
        if not earlier:
            return 0.0
        companion = np.eye(len(now) * self.depth, k=-len(now), dtype=self.dtype)
        companion[: len(now)] = np.linalg.solve(np.eye(len(now)) - now, np.hstack(earlier))
        return float(np.abs(np.linalg.eigvals(companion)).max())

    def _offsets(self, grid: Numbers) -> Floats:
        """Return the distances from the means, a row per variable: NumPy is fast along rows."""
        return np.abs(np.subtract(grid.T, self.mean[:, None], order="C"))

    def _fill(self, past: Numbers, now: Numbers, rows: Integers, n_threads: int | None) -> int:
        """Compute the states and outputs that `now` lacks. Return how many cycles failed."""
        n_unsolved = 0
        for stage in self._stages:
            if len(stage) > 1:
                n_unsolved += self._solve_cycle(stage, past, now, rows)
                continue
            cells = rows[:, None], stage[0].targets
            values = stage[0].predict(_gather(stage[0], past, now, rows), n_threads)
            now[cells] = np.where(np.isnan(now[cells]), values, now[cells])
        return n_unsolved

    def _solve_cycle(
        self, cycle: Sequence[Equation], past: Numbers, now: Numbers, rows: Integers
    ) -> int:
        """Run Newton's method on all rows at once, from the means and then from seeded starts."""
        unknown = np.concatenate([equation.targets for equation in cycle])
        rows = rows[np.isnan(now[rows[:, None], unknown]).all(axis=1)]
        start, pending = self.mean[unknown], rows
        now[rows[:, None], unknown] = start
        for equation in cycle:
            pending = pending[np.isfinite(_gather(equation, past, now, pending)).all(axis=1)]
        now[rows[:, None], unknown] = np.nan
        for seed in range(_CYCLE_STARTS):
            now[pending[:, None], unknown] = start
            with np.errstate(over="ignore", invalid="ignore"):
                pending = np.setdiff1d(pending, self._newton(cycle, unknown, past, now, pending))
            if not len(pending):
                break
            start = joined(np.random.default_rng(seed).uniform(self.seen.low, self.seen.high))[
                unknown
            ]
        now[pending[:, None], unknown] = np.nan
        return len(pending)

    def _newton(
        self,
        cycle: Sequence[Equation],
        unknown: Integers,
        past: Numbers,
        now: Numbers,
        rows: Integers,
    ) -> Integers:
        """Return the rows that reached an isolated solution."""
        unit, solved = self.unit[unknown], [rows[:0]]
        for _ in range(_NEWTON_STEPS):
            rows = rows[np.isfinite(now[rows[:, None], unknown]).all(axis=1)]
            if not len(rows):
                break
            values, blocks = [], []
            for equation in cycle:
                Z = _gather(equation, past, now, rows)
                picks = (equation.columns[:, None] == unknown) & (equation.lags[:, None] == 0)
                values.append(equation.predict(Z))
                blocks.append(equation.slopes(Z) @ picks)
            errors = (np.hstack(values) - now[rows[:, None], unknown]) / unit
            slopes = np.eye(len(unknown)) - np.hstack(blocks) * unit / unit[:, None]
            slopes[~np.isfinite(slopes)] = 0
            regular = np.linalg.svd(slopes, compute_uv=False)[:, -1] > _SINGULAR
            rows, errors = rows[regular], errors[regular]
            steps = np.linalg.solve(slopes[regular], errors[..., None])[..., 0]
            now[rows[:, None], unknown] += steps * unit
            size = np.maximum(np.abs(now[rows[:, None], unknown] - self.mean[unknown]) / unit, 1)
            settled = (np.abs(errors) < _SETTLED * size).all(axis=1)
            solved.append(rows[settled])
            rows = rows[~settled]
        return np.concatenate(solved)


def _gather(equation: Equation, past: Numbers, now: Numbers, rows: Integers) -> Numbers:
    values = np.empty((len(rows), len(equation.lags)), now.dtype)
    for i, (column, lag) in enumerate(zip(equation.columns, equation.lags, strict=True)):
        values[:, i] = (past if lag else now)[:, column][rows - lag]
    return values


def _warn_of_cycles(n_unsolved: int) -> None:
    if n_unsolved:
        message = f"a cycle has no single solution in {n_unsolved} of the rows, which get NaN"
        warn(message, ConvergenceWarning)
