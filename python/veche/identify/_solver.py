"""Solving equations within bounds, and then choosing among their solutions.

The equations come first, soft targets second and nearness to the origin last. Each step is a
least-squares solve, which is SciPy's if it meets a bound.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from veche._typing import Floats
from veche.identify._lstsq import lstsq

if TYPE_CHECKING:
    from veche.identify._control import Problem

FEASIBLE = 1e-8

_RANDOM_STARTS = 15
_MOST_STEPS = 200
_NEWTON_STEPS, _IMPROVEMENTS, _HALVINGS = 8, 30, 6
_ROUNDING = 1e-14
_PRIORITY = 1e4  # the weight of each aim over the next
_DAMPING = 1e-7
_NO_EFFECT = 1e-11  # a smaller slope is the fit's rounding, and no means of control


class Goal(NamedTuple):
    """Bounds on the unknowns, and the value that each aims at, with a weight that may be 0."""

    low: Floats
    high: Floats
    aims: Floats
    weights: Floats

    def miss(self, unknowns: Floats) -> float:
        """Return the weighted distance from the aims."""
        return float(np.linalg.norm(self.weights * (unknowns - self.aims)))

    def cost(self, unknowns: Floats) -> float:
        """Return what a choice among solutions minimizes."""
        return float(np.hypot(self.miss(unknowns), np.linalg.norm(unknowns) / _PRIORITY))


def solve(problem: Problem, goal: Goal, seen_low: Floats, seen_high: Floats) -> Floats:
    """Return the best answer from the origin, the clusters' centers and seeded starts."""
    starts = [np.zeros(len(goal.low))]
    if not problem.is_affine:
        starts += problem.centers()
    n_certain = len(starts)
    if not problem.is_affine:
        low, high = seen_low.clip(goal.low, goal.high), seen_high.clip(goal.low, goal.high)
        low, high = (np.where(np.isinf(a), b, a) for a, b in [(goal.low, low), (goal.high, high)])
        starts += [*np.random.default_rng(0).uniform(low, high, (_RANDOM_STARTS, len(low)))]

    answers: list[tuple[float, float, bool, float, int, Floats]] = []
    for tried, start in enumerate(starts, 1):
        found = restore(problem, goal, start.clip(goal.low, goal.high))
        error = _error(problem, found)
        if error == FEASIBLE or (problem.is_affine and error < np.inf):
            found = _improve(problem, goal, found)
        miss = round(goal.miss(found), 5)
        answers.append((error, miss, problem.extrapolates(found), goal.cost(found), tried, found))
        if tried >= n_certain and min(answers)[:3] == (FEASIBLE, 0, False):
            break
    return min(answers)[-1]


def restore(problem: Problem, goal: Goal, unknowns: Floats) -> Floats:
    """Move to a nearby solution within the bounds, or else to the least residual."""
    if not len(unknowns) or _error(problem, unknowns) == np.inf:
        return unknowns
    found, error = _newton(problem, goal, unknowns)
    if problem.is_affine or error <= FEASIBLE:
        return found
    # The descent stays strictly inside the bounds. Newton steps land on them, at full precision.
    return _newton(problem, goal, _descend(problem, goal, unknowns))[0]


def _newton(problem: Problem, goal: Goal, unknowns: Floats) -> tuple[Floats, float]:
    """Take steps while they lower the residual. Return the end, and the residual's length."""
    residual = problem.residual(unknowns)
    error = float(np.linalg.norm(residual))
    for _ in range(_NEWTON_STEPS):
        if error < _ROUNDING:
            break
        rows = [_slopes(problem, unknowns), _DAMPING * np.eye(len(unknowns))]
        trial = _step(goal, unknowns, rows, [-residual, 0 * unknowns])
        for _ in range(1 if problem.is_affine or error <= FEASIBLE else _HALVINGS):
            if np.linalg.norm(after := problem.residual(trial)) < error:
                break
            trial = (unknowns + trial) / 2
        else:
            break
        unknowns, residual, error = trial, after, float(np.linalg.norm(after))
    return unknowns, error


def _descend(problem: Problem, goal: Goal, start: Floats) -> Floats:
    """Run SciPy's trust-region method, which sizes its first step by the start's length."""
    from scipy.optimize import least_squares

    shift = start - 1  # so that a start near the origin is not held to tiny steps
    room = np.minimum(goal.low - shift, 1), np.maximum(goal.high - shift, 1)

    def residual(moved: Floats) -> Floats:
        return problem.residual(moved + shift)

    def jacobian(moved: Floats) -> Floats:
        return problem.jacobian(moved + shift)

    with np.errstate(divide="ignore"):
        found = least_squares(residual, np.ones(len(shift)), jacobian, room, max_nfev=_MOST_STEPS)
    return np.add(found.x, shift).clip(goal.low, goal.high)


def _improve(problem: Problem, goal: Goal, unknowns: Floats) -> Floats:
    """Slide along the solutions, toward the aims and then the origin."""
    if not len(unknowns):
        return unknowns
    allowed = _error(problem, unknowns) * (1 + FEASIBLE)
    nearness = 1 / _PRIORITY if goal.weights.any() else 1
    for _ in range(_IMPROVEMENTS):
        slopes = _PRIORITY * _slopes(problem, unknowns)
        rows = [slopes, np.diag(goal.weights), nearness * np.eye(len(unknowns))]
        sides = [0 * slopes[:, 0], goal.weights * (goal.aims - unknowns), -nearness * unknowns]
        step = _step(goal, unknowns, rows, sides) - unknowns
        if np.abs(step).max() < 1e-6:
            break
        for halvings in range(_HALVINGS):
            trial = restore(problem, goal, unknowns + step / 2**halvings)
            if _error(problem, trial) <= allowed and goal.cost(trial) < goal.cost(unknowns):
                break
        else:
            break
        unknowns = trial
        if problem.is_affine:
            break
    return unknowns


def _error(problem: Problem, unknowns: Floats) -> float:
    """Return the residual's length, which is the same for all solutions."""
    length = float(np.linalg.norm(problem.residual(unknowns)))
    return max(length, FEASIBLE) if np.isfinite(length) else np.inf


def _slopes(problem: Problem, unknowns: Floats) -> Floats:
    slopes = problem.jacobian(unknowns)
    return np.where(np.abs(slopes) > _NO_EFFECT, slopes, 0)


def _step(goal: Goal, unknowns: Floats, rows: list[Floats], sides: list[Floats]) -> Floats:
    """Take the step within the bounds that best satisfies ``rows @ step = sides``."""
    A, b = np.vstack(rows), np.concatenate(sides)
    low, high = goal.low - unknowns, goal.high - unknowns
    step: Floats = lstsq(A, b).coef
    if (step < low).any() or (step > high).any():
        from scipy.optimize import lsq_linear

        step = lsq_linear(A, b, (low, high), "bvls", 1e-14).x
    return (unknowns + step).clip(goal.low, goal.high)
