"""Finding the numbers that stand for gaps, such as -9999.

A code has a conventional spelling and lies at one end of its column, apart from the other values.
Zero never is one.
"""

import math
import re

import numpy as np

from veche._typing import Floats
from veche.table._cells import spell

_NINES = re.compile(
    r"-?99+(\.9+)?|-999\.25|-7777+|-8888+|-?3276[78]|-2147483648|-?1e\+(20|3\d)"
    r"|-?3\.4(0\d*)?e\+38|-?1\.79\d*e\+308|9\.9692\d*e\+36"  # the float limits; netCDF's fill
)
_ROUND = re.compile(r"-[1-9]00+|-9")


def find_codes(columns: dict[str, Floats]) -> dict[str, list[float]]:
    """List the likely codes of each column that has any."""
    found = {name: _codes(values, set()) for name, values in columns.items()}
    if known := {code for codes in found.values() for code in codes}:
        found = {name: _codes(values, known) for name, values in columns.items()}
    return {name: codes for name, codes in found.items() if codes}


def find_suspect(values: Floats) -> float | None:
    """Find a value that is piled up like a code, but too near the rest to be taken for one."""
    sample = values[:: len(values) // 5000 | 1]  # a hundredth of the rows would show in it
    for code in (-9999.0, -999.0, -99.0, -1.0, 999.0, 9999.0):
        n_coded = np.count_nonzero(values == code) if code in sample else 0
        if n_coded < max(3, len(values) / 100):
            continue
        rest = values[(values != code) & ~np.isnan(values)]
        distinct, counts = np.unique(rest, return_counts=True)
        if len(distinct) >= 10 and n_coded > counts.max() and (code != -1 or distinct[0] >= 0):
            return code
    return None


def _codes(values: Floats, known: set[float]) -> list[float]:
    codes: list[float] = []
    while len(codes) < 4:
        ends = {float(end.reduce(values, initial=math.nan)) for end in (np.fmin, np.fmax)}
        spellings = {end: spell(end) for end in sorted(ends)}
        likely = [end for end, s in spellings.items() if _NINES.fullmatch(s) or _ROUND.fullmatch(s)]
        if not likely:
            break
        # A code at one end must not make the other end look near the rest.
        rest = values[np.isfinite(values) & ~np.isin(values, likely)]
        if len(likely) == 2 and not all(_is_code(end, values, rest, known) for end in likely):
            rest = values[np.isfinite(values)]
        new = [end for end in likely if _is_code(end, values, rest[rest != end], known)]
        if not new:
            break
        codes += new
        values = values[~np.isin(values, new)]
    return codes


def _is_code(code: float, values: Floats, rest: Floats, known: set[float]) -> bool:
    is_nines = bool(_NINES.fullmatch(spell(code)))
    if len(rest) == 0:
        return code < 0 and (code in known or (is_nines and code <= -999))
    low, high = float(rest.min()), float(rest.max())
    distance, span = (low - code if code < 0 else code - high), high - low
    n_coded = int(np.count_nonzero(values == code))
    if distance <= 0:
        return False
    if code > 0:
        are_prices = np.mean(np.floor(rest) % 10 == 9) > 0.5
        is_piled = n_coded > 1 or code in known or (code >= 999 and distance > 5 * span)
        return is_piled and 0 < span < distance and high < code / 2 and not are_prices
    is_apart = low >= 0 or (distance > span and low > code / 2)
    if code in known:
        return is_apart
    if is_nines:
        return low > code / 2 if code <= -999 else is_apart
    return is_apart and n_coded >= 3 and len(np.unique(rest)) >= 10 and distance > span / 10
