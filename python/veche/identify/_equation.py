"""The fitted equation of one node's states or outputs: regimes, and a polynomial in each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from veche._text import printable
from veche._typing import Booleans, Floats, Integers, Progress
from veche._warnings import DegenerateWarning, warn
from veche.identify._graph import Graph, Wiring
from veche.identify._lstsq import Numbers
from veche.identify._polynomials import Polynomials, fit_polynomials
from veche.identify._records import is_finite, joined, parts
from veche.identify._regimes import Choice, Regimes, Settings, choose_regimes, find_regimes

_MARGIN = 0.05  # of a cluster's range, which new rows may pass without a flag
_NEGLIGIBLE = 1e-11  # of the greatest term, which is rounding
_DIGITS, _MOST_DIGITS = 6, 15
_MOST_CANCELED = 1e10  # the ratio of terms to their sum that so many digits can bear


class Equation:
    """A node's states or outputs as one polynomial per cluster. Printing it shows them.

    With k clusters, t terms, q variables read and m variables given:

    Attributes
    ----------
    node : str
        The node's name.
    gives, reads, terms : list of str
        The m left sides, the q variables on the right, and the t products of those.
    choice : Choice or None
        The comparison behind ``n_clusters="auto"``.
    """

    def __init__(
        self,
        graph: Graph,
        wiring: Wiring,
        regimes: Regimes,
        polynomials: Polynomials,
        choice: Choice | None,
    ) -> None:
        self.node, self.targets, self.columns, self.lags = wiring[:4]
        self.regimes, self.polynomials, self.choice = regimes, polynomials, choice

        def spell(names: Sequence[str]) -> tuple[list[str], list[str]]:
            now = "[t]" if graph.depth else ""
            times = [f"[t-{lag}]" if lag else now for lag in self.lags]
            reads = [names[c] + time for c, time in zip(self.columns, times, strict=True)]
            return [names[target] + now for target in self.targets], reads

        self.gives, self.reads = spell(graph.names)
        # Bare, a name such as "in-out" or "2" would read as arithmetic.
        self._left, self._factors = spell(
            [x if x.isidentifier() else f"`{x}`" for x in graph.names]
        )
        self.terms = [_product(self._factors, powers) for powers in wiring.exponents]

    @classmethod
    def fit(
        cls,
        graph: Graph,
        wiring: Wiring,
        Z: Numbers,
        Y: Numbers,
        settings: Settings,
        progress: Progress,
    ) -> Equation:
        """Cluster the finite rows Z, and fit Y in each cluster."""
        regimes, choice = settle_regimes(wiring, Z, Y, settings, progress)
        k = len(regimes.scaled_centers)
        labels = regimes.place(Z, settings.n_threads) if k > 1 else None
        return cls(graph, wiring, regimes, _fit(wiring, settings, Z, Y, labels, k), choice)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.sizes)

    @property
    def coef(self) -> Numbers:
        """The (k, t, m) coefficients in the columns' own units; of least norm at deficient rank."""
        return self.polynomials.raw_coef()

    @property
    def centers(self) -> Numbers:
        """The (k, q) centers. A row belongs to the nearest, after standardizing."""
        return joined(self.regimes.centers)

    @property
    def sizes(self) -> Integers:
        """The training rows in each cluster."""
        return self.polynomials.n_rows

    @property
    def rmse(self) -> Floats:
        """The (k, m) root mean square errors on each cluster's training rows."""
        return np.sqrt(self.polynomials.residual / np.maximum(self.sizes, 1)[:, None])

    @property
    def rank(self) -> Integers:
        """How many of the terms each cluster's rows determine."""
        return self.polynomials.rank

    @property
    def condition(self) -> Floats:
        """The condition number of each cluster's fit, after centering and scaling."""
        return self.polynomials.condition

    def shortfalls(self, ridge: float = 0) -> list[str]:
        """Describe the clusters with too few rows and, without a ridge, with dependent terms."""
        subject, n_terms = ", ".join(self.gives), len(self.terms)
        is_small = self.polynomials.is_global & (self.n_clusters > 1)
        sentences = []
        if is_small.any():
            sentences.append(
                f"{subject}: the model of all the rows serves in {_clusters(is_small)}, with "
                f"fewer rows than the {n_terms} terms; use fewer clusters or a lower degree"
            )
        if not ridge and (is_short := (self.rank < n_terms) & ~is_small).any():
            where = f" in {_clusters(is_short)}" if self.n_clusters > 1 else ""
            sentences.append(
                f"{subject}: the rows determine only {self.rank[is_short].min()} of the {n_terms} "
                f"terms{where}, so the coefficients are one answer of many; lower the degree, "
                "leave out dependent columns, or set ridge in Python"
            )
        return sentences

    def place(self, Z: Numbers, n_threads: int | None = None) -> Integers:
        """Return the cluster of each finite row of the variables read."""
        return self.regimes.place(Z, n_threads)

    def predict(self, Z: Numbers, n_threads: int | None = None) -> Numbers:
        """Return the (n, m) values given, with NaN for a row that is not finite."""
        if is_finite(Z):
            return self.polynomials.predict(Z, self._labels(Z, n_threads), n_threads)
        known = np.isfinite(Z).all(axis=1)
        values = np.full((len(Z), len(self.targets)), np.nan, Z.dtype)
        values[known] = self.predict(Z[known], n_threads)
        return values

    def slopes(self, Z: Numbers) -> Numbers:
        """Return the (n, m, q) derivatives at finite rows."""
        return self.polynomials.jacobian(Z, self._labels(Z))

    def is_outside(self, Z: Numbers, labels: Integers) -> Booleans:
        """Tell which rows have a value beyond the range that their cluster was fitted on."""
        limits = self._limits()[labels]
        return np.asarray(((parts(Z) < limits[:, 0]) | (parts(Z) > limits[:, 1])).any(axis=(1, 2)))

    def fields(self) -> tuple[Any, ...]:
        """Return the arrays of a ``veche_equation``."""
        arrays = self.columns, self.lags, self.targets, *self.regimes, self._limits()
        return self.polynomials.fields(), *map(np.ascontiguousarray, arrays)

    def is_affine_in(self, is_free: Booleans) -> bool:
        """Tell whether it is affine in the free variables of each (q,) row of the mask."""
        degrees = is_free @ self.polynomials.exponents.T
        return bool(degrees.max() <= 1 and (self.n_clusters == 1 or not is_free.any()))

    def formulas(self) -> list[list[str]]:
        """Return, for each cluster, the m equations that predict, as text."""
        with np.errstate(all="ignore"):
            return [
                [f"{y} = {self._right(c, i, raw[:, i])}" for i, y in enumerate(self._left)]
                for c, raw in enumerate(self.polynomials.raw_coef(minimum_norm=False))
            ]

    def __repr__(self) -> str:
        lines = []
        for c, formulas in enumerate(self.formulas()):
            errors = ", ".join(f"{error:.3g}" for error in self.rmse[c])
            facts = f"{self.sizes[c]:,} rows, RMSE {errors}, condition {self.condition[c]:.2g}"
            if self.n_clusters > 1:
                center = map("{} = {:.4g}".format, self.reads, self.centers[c])
                facts = f"cluster {c}, around {', '.join(center)}: {facts}"
            lines += [*formulas, f"    ({facts})"]
        return "\n".join(map(printable, lines))

    def _labels(self, Z: Numbers, n_threads: int | None = None) -> Integers | None:
        return self.place(Z, n_threads) if self.n_clusters > 1 else None

    def _limits(self) -> Floats:
        """Return each cluster's bounds, with a margin."""
        low, high = parts(self.polynomials.bounds).swapaxes(0, 1)
        slack = _MARGIN * (high - low) + 1e-12 * np.maximum(-low, high)
        return np.stack([low - slack, high + slack], axis=1)

    def _right(self, cluster: int, output: int, raw: Numbers) -> str:
        """Write one polynomial; about its center, if float64 could not evaluate it expanded."""
        fits = self.polynomials
        scaled = fits.coef[cluster, :, output]
        reach = np.prod(np.abs(fits.bounds[cluster]).max(axis=0) ** fits.exponents, axis=1)
        sizes, centered = np.abs(raw) * reach, np.abs(scaled)
        if sizes[1:].max(initial=0) <= _MOST_CANCELED * _variation(centered):
            return _sum(raw, self.terms, sizes, centered)
        shifts, scales = fits.shift[cluster].tolist(), fits.scale[cluster].tolist()
        factors = [
            f"(({x} - {shift})/{scale})"
            for x, shift, scale in zip(self._factors, shifts, scales, strict=True)
        ]
        terms = [_product(factors, powers) for powers in fits.exponents]
        return _sum(scaled, terms, centered, centered)


def settle_regimes(
    wiring: Wiring, Z: Numbers, Y: Numbers, settings: Settings, progress: Progress
) -> tuple[Regimes, Choice | None]:
    """Find as many regimes as the wiring asks for, or choose their number."""
    wanted = wiring.n_clusters
    if wanted == "auto":
        fit = partial(_fit, wiring, settings)
        return choose_regimes(Z, Y, fit, len(wiring.exponents), settings, progress)
    if wanted > len(Z):
        raise ValueError(f"n_clusters is {wanted}, but there are only {len(Z)} complete rows")
    regimes = find_regimes(Z, wanted, settings)
    if (k := len(regimes.scaled_centers)) != wanted:
        warn(f"the inputs have only {k} distinct rows for {wanted} clusters", DegenerateWarning)
    return regimes, None


def _fit(
    wiring: Wiring, settings: Settings, Z: Numbers, Y: Numbers, labels: Integers | None, k: int
) -> Polynomials:
    return fit_polynomials(
        Z, Y, wiring.exponents, labels, k, ridge=settings.ridge, n_threads=settings.n_threads
    )


def _clusters(mask: Booleans) -> str:
    return f"cluster{'s' * int(mask.sum() > 1)} {', '.join(map(str, np.flatnonzero(mask)))}"


def _product(names: Sequence[str], powers: Integers) -> str:
    factors = [
        x if p == 1 else f"{x}^{p}" for x, p in zip(names, powers.tolist(), strict=True) if p
    ]
    return "*".join(factors) or "1"


def _variation(centered: Floats) -> float:
    return float(max(centered[1:].max(initial=0), _NEGLIGIBLE * centered[0]))


def _sum(coef: Numbers, terms: Sequence[str], sizes: Floats, centered: Floats) -> str:
    """Write a polynomial whose terms reach `sizes`, and would reach `centered` about its center.

    Far from the origin the terms cancel, so they get as many more digits as that loses.
    """
    variation = _variation(centered)
    lost = np.nan_to_num(np.log10(sizes.max() / variation)) if variation > 0 else 0
    digits = int(np.clip(_DIGITS + lost - 1, _DIGITS, _MOST_DIGITS))
    text = ""
    value: Any
    for value, term, size in zip(coef.tolist(), terms, sizes, strict=True):
        if value and not size < _NEGLIGIBLE * centered.max():
            is_negative = not isinstance(value, complex) and value < 0
            number = (
                f"({value:.{digits}g})"
                if isinstance(value, complex)
                else f"{abs(value):.{digits}g}"
            )
            product = number if term == "1" else term if number == "1" else f"{number}*{term}"
            text += f" {'-' if is_negative else '+'} {product}"
    return ("-" * text.startswith(" -") + text[3:]) or "0"
