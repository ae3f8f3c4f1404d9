"""Mixed control: some values are fixed, and the rest are found so that the equations hold.

This file states the problem in scaled real unknowns, and `_solver` solves it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from veche._inputs import as_count
from veche._typing import Floats, Integers
from veche.identify._equation import Equation
from veche.identify._lstsq import Numbers
from veche.identify._records import as_values, joined, parts
from veche.identify._solver import FEASIBLE, Goal, restore, solve
from veche.identify._system import System

MOST_UNKNOWNS = 1000  # the Jacobian is dense


class Control(NamedTuple):
    """The answer to a control problem. Over a horizon, each value is an array of the steps.

    Attributes
    ----------
    values : dict
        Every input, state and output, by name.
    feasible : bool
        Whether the equations hold at these values, within 1e-8 of each variable's spread. If not,
        the values are a least-squares compromise. For a nonlinear model, False means "none found".
    achieved : dict
        The states and outputs that the model gives for the inputs found.
    residuals : dict
        For each state and output, its value less the right side of its equation.
    freedom : int
        The number of real unknowns that the equations leave undetermined.
    at_bounds : list of str
        The free variables that ended on a bound.
    extrapolated : bool
        Whether an equation was used outside the range that it was fitted on.
    rmse : dict
        The training error of each equation used. The real plant will miss by about as much.
    """

    values: dict[str, Any]
    feasible: bool
    achieved: dict[str, Any]
    residuals: dict[str, Any]
    freedom: int
    at_bounds: list[str]
    extrapolated: bool
    rmse: dict[str, float]


class Problem:
    """The equations at every step, as a function of the free values in units of their spread.

    Arrays called tables have a row per step, a column per variable, and a last axis for the real
    part and any imaginary part. A step holds its inputs and outputs, and the states it leads to.
    """

    def __init__(self, system: System, horizon: int | None, initial: Mapping[str, Any]) -> None:
        self.system, self.is_timed = system, horizon is not None
        self.n_steps = 1 if horizon is None else as_count(horizon, "horizon")
        n_variables = len(system.names)
        if self.n_steps * n_variables > MOST_UNKNOWNS:
            raise ValueError(
                f"{self.n_steps} steps of {n_variables} variables are over the limit of "
                f"{MOST_UNKNOWNS} values; use a shorter horizon or a smaller model"
            )
        if self.is_timed:
            self.grid = system.begin(initial, self.n_steps + 1)
            rows = system.depth + np.arange(self.n_steps)[:, None] + system.is_state
        elif initial:
            raise ValueError("initial needs a horizon; a steady state has no past")
        else:
            self.grid = system.blank(1)
            rows = np.zeros((1, n_variables), np.int64)
        self.cells = rows, np.arange(n_variables)
        self.shape = (self.n_steps, *system.seen.mean.shape)
        self.unit = np.broadcast_to(system.unit[:, None], self.shape)

    def table(self, given: Mapping[str, Any], argument: str, default: Any = np.nan) -> Floats:
        """Lay out values given by name: one for all steps, or one or None for each."""
        table = np.full(self.shape, np.nan)
        for name, value in given.items():
            place = f"{argument}[{name!r}]"
            column = self.system.find(name, argument)
            numbers = as_values(value, place, self.system.dtype)
            if numbers.shape not in ((), (self.n_steps,)):
                raise ValueError(f"{place} must be one value, or one per step ({self.n_steps})")
            if argument != "bounds" and np.isinf(numbers).any():
                raise ValueError(f"{place} is infinite")
            table[:, column] = np.where(np.isnan(numbers)[..., None], np.nan, parts(numbers))
        return np.where(np.isnan(table), default, table)

    def pose(self, fixed: Floats, origin: Floats) -> None:
        """Make the gaps of `fixed` the unknowns, measured from `origin`."""
        self.free = np.isnan(fixed)
        self.origin = np.where(self.free, origin, fixed)
        is_free = np.zeros(self.grid.shape, bool)
        is_free[self.cells] = self.free.any(axis=-1)
        self.is_affine = all(
            equation.is_affine_in(is_free[at, equation.columns]) for equation, _, at in self._uses()
        )

    def scaled(self, table: Floats) -> Floats:
        """Return the unknowns that stand for a table."""
        return np.asarray((table - self.origin) / self.unit)[self.free]

    def unscaled(self, unknowns: Floats) -> Floats:
        """Return the table that the unknowns stand for."""
        table = self.origin.copy()
        table[self.free] += unknowns * self.unit[self.free]
        return table

    def residual(self, unknowns: Floats) -> Floats:
        """Return each state and output less the right side of its equation, at each step."""
        errors = [
            (self.grid[rows[:, None], equation.targets] - equation.predict(Z))
            / self.system.unit[equation.targets]
            for equation, rows, _, Z in self._read(unknowns)
        ]
        return parts(np.hstack(errors)).ravel()

    def jacobian(self, unknowns: Floats) -> Floats:
        """Return the exact derivatives of `residual`."""
        blocks, steps = [], np.arange(self.n_steps)[:, None, None]
        for equation, rows, at, Z in self._read(unknowns):
            targets = np.arange(len(equation.targets))[:, None]
            block = np.zeros((self.n_steps, len(targets), *self.grid.shape), self.grid.dtype)
            block[steps, targets, rows[:, None, None], equation.targets[:, None]] = 1
            # In a steady state, several lags of a variable are the same unknown.
            np.subtract.at(
                block, (steps, targets, at[:, None], equation.columns), equation.slopes(Z)
            )
            blocks.append(block[:, :, *self.cells] / self.system.unit[equation.targets, None, None])
        slopes = np.hstack(blocks) * self.system.unit
        by_part = [parts(slopes), parts(1j * slopes)][: self.shape[-1]]
        matrix = np.stack([np.moveaxis(each, -1, 2) for each in by_part], axis=-1)
        return matrix.reshape(-1, self.free.size)[:, self.free.ravel()]

    def extrapolates(self, unknowns: Floats) -> bool:
        """Tell whether any equation reads a value outside its cluster's range."""
        return any(
            equation.is_outside(Z, equation.place(Z)).any()
            for equation, _, _, Z in self._read(unknowns)
        )

    def rmse(self, unknowns: Floats) -> dict[str, float]:
        """Return each equation's training error, in the worst of the clusters that it uses."""
        return {
            self.system.names[target]: float(error)
            for equation, _, _, Z in self._read(unknowns)
            for target, error in zip(
                equation.targets, equation.rmse[equation.place(Z)].max(axis=0), strict=True
            )
        }

    def centers(self) -> Iterator[Floats]:
        """Yield unknowns at the center of each cluster, since each may hold its own answer."""
        for equation in self.system.equations:
            for center in equation.regimes.centers if equation.n_clusters > 1 else ():
                table = self.origin.copy()
                table[:, equation.columns] = center
                yield self.scaled(table)

    def named(self, table: Floats, columns: Any) -> dict[str, Any]:
        """Return a table's columns by the names of the variables that they hold."""
        values = joined(table).T
        return {
            self.system.names[column]: value if self.is_timed else value.item()
            for column, value in zip(columns, values, strict=True)
        }

    def _uses(self) -> Iterator[tuple[Equation, Integers, Integers]]:
        """Yield each equation, the rows of the grid that it writes, and those that it reads."""
        for equation in self.system.equations:
            rows = self.cells[0][:, equation.targets[0]]
            yield equation, rows, rows[:, None] - equation.lags * self.is_timed

    def _read(self, unknowns: Floats) -> Iterator[tuple[Equation, Integers, Integers, Numbers]]:
        self.grid[self.cells] = joined(self.unscaled(unknowns))
        for equation, rows, at in self._uses():
            yield equation, rows, at, self.grid[at, equation.columns]


def control(
    problem: Problem,
    fixed: Mapping[str, Any],
    bounds: Mapping[str, Any],
    targets: Mapping[str, Any],
    weights: Mapping[str, Any],
    preferred: Mapping[str, Any],
) -> Control:
    """Solve for all that is not fixed. `NeighborhoodModel.control` describes the arguments."""
    system = problem.system
    given, (low, high) = problem.table(fixed, "fixed"), _limits(problem, bounds)
    if (clash := (low > high) | (given < low) | (given > high)).any():
        name = system.names[np.argwhere(clash)[0, 1]]
        raise ValueError(f"the bounds of {name!r} are reversed, or exclude its fixed value")
    given = np.where(low == high, low, given)
    is_input = system.is_input[:, None]
    if system.dtype.kind == "c":  # an input that was always real stays so
        is_real = is_input & (system.seen.low == 0) & (system.seen.high == 0) & [False, True]
        given = np.where(is_real & np.isnan(given), 0, given)
    problem.pose(given, problem.table(preferred, "preferred", system.seen.mean))
    if not problem.is_affine:  # a polynomial says little of inputs that it has not seen
        low = np.where(is_input & np.isnan(low) & ~(high <= system.seen.low), system.seen.low, low)
        high = np.where(
            is_input & np.isnan(high) & ~(low >= system.seen.high), system.seen.high, high
        )
    low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)

    aims, importance = problem.table(targets, "targets"), _importance(problem, targets, weights)
    goal = Goal(
        problem.scaled(low),
        problem.scaled(high),
        np.nan_to_num(problem.scaled(aims)),
        np.where(np.isnan(aims), 0, importance)[problem.free],
    )
    with np.errstate(over="ignore", invalid="ignore"):
        found = solve(
            problem, goal, problem.scaled(system.seen.low), problem.scaled(system.seen.high)
        )
        return _describe(problem, goal, found, low, high)


def _limits(problem: Problem, bounds: Mapping[str, Any]) -> tuple[Floats, Floats]:
    for name, pair in bounds.items():
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise ValueError(f"bounds[{name!r}] must be a pair (low, high), not {pair!r}")
    low, high = ({name: pair[side] for name, pair in bounds.items()} for side in (0, 1))
    return problem.table(low, "bounds"), problem.table(high, "bounds")


def _importance(problem: Problem, targets: Mapping[str, Any], weights: Mapping[str, Any]) -> Floats:
    if strays := [name for name in weights if name not in targets]:
        raise ValueError(f"weights names {strays[0]!r}, which is not among the targets")
    table = problem.table(weights, "weights", 1)[..., :1]
    if (table < 0).any():
        raise ValueError("weights must not be negative")
    return np.sqrt(table / (table.max() or 1))


def _describe(problem: Problem, goal: Goal, found: Floats, low: Floats, high: Floats) -> Control:
    system, residual = problem.system, problem.residual(found)
    if not np.isfinite(residual).all():
        raise ValueError("the equations overflow at the values given; check their units")
    table = problem.unscaled(found)
    table[problem.free] = table[problem.free].clip(low[problem.free], high[problem.free])
    is_pressed = np.zeros(problem.shape, bool)
    is_pressed[problem.free] = np.minimum(found - goal.low, goal.high - found) < FEASIBLE
    solved = np.concatenate([equation.targets for equation in system.equations])
    errors = residual.reshape(problem.n_steps, len(solved), -1) * problem.unit[:, solved]
    rank = np.linalg.matrix_rank(problem.jacobian(found), FEASIBLE) if len(found) else 0
    extrapolated, rmse = problem.extrapolates(found), problem.rmse(found)

    problem.pose(np.where(system.is_input[:, None], table, np.nan), table)
    still = problem.scaled(table)
    response = restore(problem, Goal(still - np.inf, still + np.inf, still, still), still)
    settles = np.abs(problem.residual(response)).max() < FEASIBLE
    achieved = problem.unscaled(response if settles else response * np.nan)
    return Control(
        problem.named(table, range(len(system.names))),
        bool(np.abs(residual).max() < FEASIBLE),
        problem.named(achieved[:, solved], solved),
        problem.named(errors, solved),
        len(found) - int(rank),
        [system.names[column] for column in np.flatnonzero(is_pressed.any(axis=(0, 2)))],
        extrapolated,
        rmse,
    )
