"""Categorical columns as inputs: a column of 0 and 1 for each level but the first."""

from __future__ import annotations

from typing import Any

import numpy as np

from veche._typing import Floats, Integers
from veche._warnings import silenced
from veche.identify._graph import MOST_TERMS, count_terms
from veche.identify._local import fit
from veche.identify._system import Run
from veche.table import Column, Schema
from veche.table._schema import GAP

_FEWEST_GAPS = 5  # that count as a level
_MOST_LOST = 0.1  # of the rows, to levels too rare to fit
_CHANCE = 0.001
_EXACT = 1e-10  # of the target's spread


def indicators(column: Column, codes: Integers) -> dict[str, Floats]:
    """Return columns named like ``mode=idle``, with NaN for a level that is rare or unseen."""
    levels = _levels(column)
    blank = np.where(np.isin(codes, list(levels)), 0, np.nan)
    return {f"{column.name}={levels[code]}": blank + (codes == code) for code in list(levels)[1:]}


def flag_unseen(run: Run, schema: Schema, codes: dict[str, Integers]) -> None:
    """Mark the rows with a level that the model has no terms for."""
    for column in schema.categorical:
        run.flags[~np.isin(codes[column.name], [GAP, *_levels(column)])] = "unseen"


def objection(
    data: dict[str, Floats],
    target: str,
    old: dict[str, Floats],
    new: dict[str, Floats],
    options: dict[str, Any],
) -> str | None:
    """Say why a column's indicators should not join the `old` ones, if there is a reason.

    Useless levels would spend the rows on terms and blur the clusters. So they must lower the error
    of one global model by more than chance does, by an F test.
    """
    from scipy.special import fdtrc

    steps, is_lost = options["lags"] + 1, np.isnan(next(iter(new.values()), np.nan))
    if is_lost.mean() * steps > _MOST_LOST:
        return "too rare to fit"
    if new.keys() & (data | old).keys():
        return "another column has the name of one"
    if count_terms(options["degree"], len(data) * steps - 1, len(old | new) * steps) > MOST_TERMS:
        return f"they would take over {MOST_TERMS} terms"
    size = np.nanmax(np.abs(data[target])) or 1  # or the squares might overflow
    data = data | {target: np.where(is_lost, np.nan, data[target] / size)}
    (before, rank_before, _), (after, rank, n) = (
        _squared_error(data | levels, target, indicators=list(levels), **options)
        for levels in (old, old | new)
    )
    added, free = rank - rank_before, n - rank
    if free < rank:
        return "too few rows for their terms"
    floor = n * _EXACT**2 * np.nanvar(data[target])
    gain = (before - after) / (after + floor) if before > after + floor else 0
    is_telling = added > 0 and fdtrc(added, free, gain * free / added) < _CHANCE
    return None if is_telling else "they do not lower the error"


def _levels(column: Column) -> dict[int, str]:
    levels = {code: level for code, level in enumerate(column.levels) if code not in column.rare}
    return levels | ({GAP: "?"} if column.n_gaps >= _FEWEST_GAPS else {})


def _squared_error(data: dict[str, Floats], target: str, **options: Any) -> tuple[float, int, int]:
    """Return the sum of squared errors of one model, with its rank and its number of rows."""
    if len(data) == 1 and not options["lags"]:  # nothing to read, so the model is the mean
        known = data[target][~np.isnan(data[target])]
        return float(known.var() * len(known)), 1, len(known)
    with silenced():
        fits = fit(data, target, **options).equation.polynomials
    return fits.residual.item(), fits.rank.item(), fits.n_rows.item()
