"""Whether there are clusters at all.

A mixture beats one Gaussian on any skewed, flat or heavy-tailed cloud, so that alone proves
nothing. Clusters need a valley between them, or a structure that remains when the columns are made
Gaussian, when the distances from the center are, and when the most skewed directions are.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from veche._typing import Floats, Integers
from veche.analysis._committee import Committee
from veche.cluster._latent import LatentFit, MixedRows, latent_classes

_DEEP = 3.5  # standard errors, by which a valley must lie below both sides
_CLEAR_GAP = 2.0  # in the log masses of density peaks
_CLEAN_CUT = 0.003  # of the links; a cut through 5000 uniform points in the plane severs 0.01
_SMOOTH = 0.01  # a floor above this marks a column with many ties, each of them a peak
_UNMIXING_STEPS = 30
_GAIN_PER_PARAMETER = 2.0  # in log-likelihood; chance gives 0.5, and a search up to about 1.5


def one_class(rows: MixedRows) -> LatentFit:
    """Return the fit that says there are no clusters."""
    return latent_classes(rows, 1, [np.zeros(len(rows.numbers), np.int64)], n_threads=1)


def find_structure(
    committee: Committee,
    counts: Sequence[int],
    gaps: Floats,
    baseline: float,
    n_threads: int | None,
) -> str | None:
    """Return what speaks for clusters at one of the best counts, or None if nothing does."""
    rows, rng = committee.views.standard, np.random.default_rng(committee.sample.seed)
    # Noise as wide as the rounding closes the valleys between a column's possible values.
    numbers = rows.numbers + rng.uniform(-1, 1, rows.numbers.shape) * np.sqrt(3 * rows.floors)
    partitions = {}
    for k in counts:
        partitions[k] = committee.vote(k, n_threads).labels
        # With many columns for the rows, an axis fitted to the labels finds a valley in anything.
        if committee.ballot(k, n_threads).icl > baseline and _has_valley(numbers, partitions[k]):
            return "few rows lie between the groups"
    is_smooth = rows.floors.max() < _SMOOTH
    stands_out = any(
        gaps[k] >= _CLEAR_GAP or committee.ballot(k, n_threads).worst_cut <= np.log(_CLEAN_CUT)
        for k in counts
    )
    if committee.trust_in_graph > 0 and is_smooth and stands_out:
        return "the density has separate peaks"
    forms: Iterable[MixedRows] = [rows]
    if rows.numbers.any():
        floors = np.full(len(rows.floors), rows.floors.min())
        forms = (
            rows._replace(numbers=make_gaussian(numbers), floors=floors)
            for make_gaussian in (_gaussian_columns, _gaussian_radii, _gaussian_sources)
        )
    if all(_mixture_pays(form, partitions, n_threads) for form in forms):
        return "the columns relate to each other differently in different groups"
    return None


def _mixture_pays(rows: MixedRows, starts: Mapping[int, Integers], n_threads: int | None) -> bool:
    single = one_class(rows)
    for k, labels in starts.items():
        for tied in (True, False):
            fit = latent_classes(rows, k, [labels], tied=tied, n_threads=n_threads)
            # Charging for overlap keeps out classes that only approximate a cloud's outline; ICL's
            # full charge would also keep out real groups that touch.
            gain = fit.log_likelihood - fit.entropy / 2 - single.log_likelihood
            if gain > _GAIN_PER_PARAMETER * (fit.n_parameters - single.n_parameters):
                return True
    return False


def _levels(values: Floats) -> Floats:
    """Return each value's quantile level within its column."""
    return (values.argsort(axis=0).argsort(axis=0) + 0.5) / len(values)


def _gaussian_columns(numbers: Floats) -> Floats:
    from scipy.special import ndtri

    return ndtri(_levels(numbers))


def _whiten(numbers: Floats, weights: Floats, ridge: float) -> Floats:
    centered = numbers - weights @ numbers / weights.sum()
    variances, axes = np.linalg.eigh(centered.T * weights @ centered / len(numbers))
    white: Floats = centered @ axes / np.sqrt(variances + ridge * variances.mean())
    return white


def _gaussian_sources(numbers: Floats) -> Floats:
    """Undo a linear mixing of skewed columns, by FastICA on the third moment."""
    white = _whiten(numbers, np.ones(len(numbers)), ridge=1e-9)
    sources = white
    for _ in range(_UNMIXING_STEPS):
        left, _, right = np.linalg.svd(white.T @ sources**2)
        sources = white @ (left @ right)
    return _gaussian_columns(sources)


def _gaussian_radii(numbers: Floats) -> Floats:
    """Whiten, with little weight on far rows, and give the radii a Gaussian's distribution."""
    from scipy.special import chdtri

    weights = np.ones(len(numbers))
    for _ in range(5):
        white = _whiten(numbers, weights, ridge=1e-3)
        squares = np.einsum("ij,ij->i", white, white) + 1e-300
        weights = 1 / (1 + squares)
    wanted = chdtri(numbers.shape[1], 1 - _levels(squares))
    result: Floats = white * np.sqrt(wanted / squares)[:, None]
    return result


def _has_valley(rows: Floats, labels: Integers) -> bool:
    """Tell if a cluster and its nearest have few rows midway along their discriminant axis."""
    groups = [rows[labels == c] for c in range(labels.max() + 1)]
    if len(groups) < 2:
        return False
    means = np.array([group.mean(axis=0) for group in groups])
    centered = (rows - means[labels])[labels >= 0]
    precision = np.linalg.inv(centered.T @ centered / len(rows) + 1e-3 * np.eye(rows.shape[1]))
    for a, mean in enumerate(means):
        spans = np.einsum("ij,jk,ik->i", means - mean, precision, means - mean)
        spans[a] = np.inf
        b = int(spans.argmin())
        if spans[b] > 0:
            axis = precision @ (means[b] - mean) / spans[b]
            places = (np.vstack([groups[a], groups[b]]) - mean) @ axis  # the means are at 0 and 1
            near, middle, far = np.histogram(places, [-0.25, 0.25, 0.75, 1.25])[0]
            if min(near, far) - middle > _DEEP * np.sqrt(min(near, far) + middle):
                return True
    return False
