"""From coded columns to the spaces that the members work in, by constants fixed at the fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from veche import scaling
from veche._typing import Booleans, Floats, Integers
from veche.analysis._gaps import fill_gaps, find_donors
from veche.cluster._latent import MixedRows
from veche.table import Coded

MOST_AXES = 64  # a wider table is reduced to this many principal axes
_WIDEST_SPACE = 4 * MOST_AXES  # with a column per level; narrower ones would not repay reducing

FEW_VALUES = 5  # a numeric column with no more than this is graded: ordered, but discrete

_POWERS = np.arange(-3, 5.1, 0.25)
_POWER_ROWS = 1000  # that choose a column's power
_LEAST_FLOOR = 1e-3
_RIDGE = 0.01  # of the mean variance; keeps whitening from blowing up a flat direction


class Views(NamedTuple):
    """The same rows in several forms."""

    plain: Floats  # each column divided by its range
    standard: MixedRows
    unskewed: MixedRows
    excess: Floats  # how far clipping moved each row in the plain view


class Features(NamedTuple):
    """The constants behind the views.

    The numeric columns in use are listed with the graded ones last. A mixture takes those as
    categories, since a Gaussian would collapse onto one of their values.
    """

    numeric: Integers  # positions in Coded.numbers
    bounds: Floats  # gross outliers are clipped to these, or they would flatten their columns
    standard: Floats  # means and deviations
    donors: Floats  # standardized means of groups of rows, which fill gaps
    donor_variance: float
    plain_scales: Floats
    cuts: Floats  # per graded column, midway between its values

    # Of the other, continuous columns:
    powers: Floats  # of the Yeo-Johnson transform
    unskewed: Floats  # means and deviations after it
    axes: Floats | None  # for a wide table, of the standard and of the unskewed columns
    whitener: Floats
    floors: Floats

    categorical: Integers  # positions in Coded.codes
    n_levels: Integers
    level_shares: Floats  # the levels of those columns in turn

    @classmethod
    def fit(cls, coded: Coded, n_levels: Integers, used: Booleans, discrete: Booleans) -> Features:
        """Fit the used columns, each of which varies. The masks list numeric columns first."""
        first_code = coded.numbers.shape[1]
        continuous, graded = (
            np.flatnonzero((used & mask)[:first_code]) for mask in (~discrete, discrete)
        )
        numeric, p = np.r_[continuous, graded], len(continuous)
        categorical = np.flatnonzero(used[first_code:])
        raw = coded.numbers[:, numeric]
        bounds, ties = np.empty((2, len(numeric))), np.empty(len(numeric))
        for j, column in enumerate(raw.T):
            bounds[:, j], ties[j] = _summarize(column)
        clipped = np.clip(raw, *bounds)
        standard_constants, standard = _standardize(clipped)
        donors, donor_variance = find_donors(standard)
        standard, ties = fill_gaps(standard, donors, donor_variance)[:, :p], ties[:p]
        powers = _likeliest_powers(standard[:: len(standard) // _POWER_ROWS + 1])
        unskewed_constants, unskewed = _standardize(_yeo_johnson(standard, powers))

        axes, scales = None, 1 / np.ptp(standard, axis=0)
        if p > MOST_AXES:
            axes = np.array([_leading_axes(standard), _leading_axes(unskewed)])
            unskewed, ties = unskewed @ axes[1], np.zeros(axes.shape[2])
        counts = [
            np.bincount(codes[codes >= 0], minlength=size)
            for codes, size in zip(coded.codes.T[categorical], n_levels[categorical], strict=True)
        ]
        return cls(
            numeric=numeric,
            bounds=bounds,
            standard=standard_constants,
            donors=donors,
            donor_variance=donor_variance,
            plain_scales=np.r_[scales / np.sqrt(scales @ scales / max(p, 1)), np.ones(len(graded))],
            cuts=np.reshape([_cuts(column) for column in clipped.T[p:]], (-1, FEW_VALUES - 1)),
            powers=powers,
            unskewed=unskewed_constants,
            axes=axes,
            whitener=_whitener(unskewed, _RIDGE + (p / len(raw)) ** 2),
            # For evenly used values, the squared chance of a tie is about the variance of rounding.
            floors=_LEAST_FLOOR + ties**2,
            categorical=categorical,
            n_levels=n_levels[categorical],
            level_shares=np.concatenate([[], *(count / count.sum() for count in counts)]),
        )

    def views(self, coded: Coded) -> Views:
        """Return the views of any rows. A gap in a category becomes the shares of its levels."""
        raw, p = coded.numbers[:, self.numeric], len(self.powers)
        clipped = np.clip(raw, *self.bounds)
        with np.errstate(over="ignore"):
            moves = (raw - clipped) / self.standard[1] * self.plain_scales
            excess = np.sqrt(np.nansum(moves**2, axis=1))
        scaled = fill_gaps(
            (clipped - self.standard[0]) / self.standard[1], self.donors, self.donor_variance
        )
        standard = scaled[:, :p]
        unskewed = (_yeo_johnson(standard, self.powers) - self.unskewed[0]) / self.unskewed[1]
        if self.axes is not None:
            standard, unskewed = standard @ self.axes[0], unskewed @ self.axes[1]
        plain = [scaled * self.plain_scales]

        codes = coded.codes[:, self.categorical]
        for column, shares in zip(codes.T, self._shares_by_column(), strict=True):
            plain.append(np.vstack([np.eye(len(shares)), shares])[np.maximum(column, -1)])
        grades = np.where(np.isnan(raw[:, p:]), -1, (clipped[:, p:, None] > self.cuts).sum(axis=2))
        codes = np.ascontiguousarray(np.hstack([grades, codes]), np.int32)
        n_levels = np.r_[1 + (self.cuts < self.bounds[1, p:, None]).sum(axis=1), self.n_levels]

        def mixed(numbers: Floats) -> MixedRows:
            if p == 0:
                return MixedRows(np.zeros((len(codes), 1)), np.ones(1), codes, n_levels)
            return MixedRows(np.ascontiguousarray(numbers), self.floors, codes, n_levels)

        return Views(np.hstack(plain), mixed(standard), mixed(unskewed), excess)

    def spaces(self, views: Views) -> dict[str, Floats]:
        """Return, by name, the rows that the geometric members measure distances between."""
        spreads = [np.full(len(s), np.sqrt(1 - s @ s)) for s in self._shares_by_column()]
        spreads = [np.ones(len(self.cuts)), *spreads]
        discrete = views.plain[:, len(self.powers) :] / np.concatenate(spreads)
        unskewed = views.unskewed.numbers[:, : len(self.whitener)]
        return {
            "plain": _narrowed(views.plain),
            "unskewed": _narrowed(np.hstack([unskewed, discrete])),
            "whitened": _narrowed(np.hstack([unskewed @ self.whitener, discrete])),
        }

    def _shares_by_column(self) -> list[Floats]:
        return np.split(self.level_shares, self.n_levels.cumsum())[:-1]


def _narrowed(rows: Floats) -> Floats:
    if rows.shape[1] <= _WIDEST_SPACE:
        return rows
    centered = rows - rows.mean(axis=0)
    narrowed: Floats = centered @ _leading_axes(centered)
    return narrowed


def _cuts(column: Floats) -> Floats:
    values = np.unique(column[~np.isnan(column)])
    padding = np.full(FEW_VALUES - len(values), np.finfo(float).max)
    return np.concatenate([values[:-1] / 2 + values[1:] / 2, padding])


def _summarize(column: Floats) -> tuple[Floats, float]:
    """Return the bounds, and the chance that two rows tie; filled gaps nearly do."""
    known = np.sort(column[~np.isnan(column)])
    trim = len(known) // 100 + (len(known) >= 20)
    low, high = known[trim], known[-1 - trim]
    if low == high:
        low, high = known[0], known[-1]
    counts = np.unique(column, return_counts=True)[1]
    with np.errstate(over="ignore"):
        bounds = np.nan_to_num([low - (high - low), high + (high - low)])
    return bounds, float(counts @ counts) / len(column) ** 2


def _standardize(numbers: Floats) -> tuple[Floats, Floats]:
    if numbers.shape[1] == 0:
        return np.empty((2, 0)), numbers
    scaler = scaling.fit(numbers)
    return np.array([scaler.offset, scaler.scale]), (numbers - scaler.offset) / scaler.scale


def _yeo_johnson(z: Floats, powers: Floats) -> Floats:
    exponents = np.where(z >= 0, powers, 2 - powers)
    exponents[exponents == 0] = 1e-9  # as good as the logarithm that is the limit
    transformed: Floats = np.copysign(np.expm1(exponents * np.log1p(np.abs(z))) / exponents, z)
    return transformed


def _likeliest_powers(z: Floats) -> Floats:
    """Return, for each column, the power under which it is likeliest to be Gaussian."""
    slopes = np.copysign(np.log1p(np.abs(z)), z).mean(axis=0)
    likelihoods = [
        (power - 1) * slopes - np.log(_yeo_johnson(z, power).var(axis=0) + 1e-12) / 2
        for power in _POWERS
    ]
    return np.where(np.ptp(z, axis=0) > 0, _POWERS[np.argmax(likelihoods, axis=0)], 1)


def _leading_axes(z: Floats) -> Floats:
    """Return principal axes, by subspace iteration, scaled to give a mean variance of 1."""
    basis = np.random.default_rng(0).standard_normal((z.shape[1], MOST_AXES + 10))
    for _ in range(3):
        basis = np.linalg.qr(z.T @ (z @ basis))[0]
    _, spreads, rotation = np.linalg.svd(z @ basis, full_matrices=False)
    axes: Floats = (
        basis @ rotation[:MOST_AXES].T / np.sqrt(np.mean(spreads[:MOST_AXES] ** 2) / len(z))
    )
    return axes


def _whitener(z: Floats, ridge: float) -> Floats:
    """Return the matrix; few rows for the columns call for a ridge, as small axes are noise."""
    if z.shape[1] == 0:
        return np.empty((0, 0))
    variances, axes = np.linalg.eigh(z.T @ z / len(z))
    inverses = 1 / (variances + ridge * variances.mean())
    whitener: Floats = axes * np.sqrt(inverses / np.mean(variances * inverses))
    return whitener
