"""One polynomial for each cluster of rows: the fit, its values, slopes and raw coefficients."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np

from veche._inputs import FLOAT64, allocate, as_count, as_number, as_sample_weight
from veche._native import identify as native
from veche._typing import Booleans, Floats, Integers, Progress, Reals
from veche.identify._lstsq import COMPLEX128, Numbers, as_numbers, as_parts, lstsq

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Polynomials:
    """Polynomials with t terms in q inputs, for m outputs in each of k clusters.

    It is plain arrays: ``Polynomials(**model.arrays())`` is the same model.

    Attributes
    ----------
    exponents : ndarray of shape (t, q)
        The power of each input in each term.
    shift, scale : ndarray of shape (k, q)
        The terms are products of powers of ``(x - shift) / scale``.
    coef : ndarray of shape (k, t, m)
        The coefficients of those terms.
    n_rows : ndarray of shape (k,)
        The cluster's rows of positive weight.
    is_global : ndarray of shape (k,)
        True if they were fewer than the terms, so that the cluster took the model of all the rows.
    rank, condition : ndarray of shape (k,)
        Those of the model taken, as in `lstsq`. The condition is infinite if the rank is below t.
    residual : ndarray of shape (k, m)
        The weighted sum of squared errors over the cluster's own rows.
    bounds : ndarray of shape (k, 2, q)
        The least and greatest inputs that the model saw; of each part, for complex inputs.
    null_space : ndarray of shape (k, any, t)
        Changes to an output's coefficients that change no fitted value, padded with zeros.
    """

    exponents: Integers
    shift: Numbers
    scale: Floats
    coef: Numbers
    n_rows: Integers
    is_global: Booleans
    rank: Integers
    condition: Floats
    residual: Floats
    bounds: Numbers
    null_space: Numbers

    def __init__(self, **arrays: Numbers) -> None:
        for name in Polynomials.__annotations__:
            setattr(self, name, np.ascontiguousarray(arrays[name]))

    def arrays(self) -> dict[str, Numbers]:
        """Return the attributes by name."""
        return {name: getattr(self, name) for name in Polynomials.__annotations__}

    def fields(self) -> tuple[Integers, Reals, Floats, Reals]:
        """Return the arrays of a ``veche_polynomials``."""
        return self.exponents, as_parts(self.shift), self.scale, as_parts(self.coef)

    def predict(
        self, X: ArrayLike, labels: Integers | None = None, n_threads: int | None = None
    ) -> Numbers:
        """Return the (n, m) outputs of finite rows, each by the polynomial of its label."""
        return self._evaluate(self.exponents, self.coef, X, labels, n_threads)

    def jacobian(
        self, X: ArrayLike, labels: Integers | None = None, n_threads: int | None = None
    ) -> Numbers:
        """Return the (n, m, q) derivatives of `predict` by the inputs, complex if they are."""
        slopes = self._evaluate(*self._derivatives, X, labels, n_threads)
        return slopes.reshape(len(slopes), self.coef.shape[2], self.exponents.shape[1])

    def raw_coef(self, minimum_norm: bool = True) -> Numbers:
        """Return the (k, t, m) coefficients of the terms in x itself, for display.

        At deficient rank, `minimum_norm` gives the pseudoinverse's answer, which agrees with
        `predict` on rows whose terms depend on each other as the fitted rows' did. Without it the
        result is the very polynomial that predicts.
        """
        raw = self._expand(self.coef)
        if minimum_norm and self.null_space.size:
            for coef, free in zip(raw, self._expand(self.null_space.swapaxes(1, 2)), strict=True):
                if np.isfinite(free).all() and np.isfinite(coef).all():
                    coef -= free @ lstsq(free, coef).coef
        return raw

    def _evaluate(
        self,
        exponents: Integers,
        coef: Numbers,
        X: ArrayLike,
        labels: Integers | None,
        n_threads: int | None,
    ) -> Numbers:
        rows = _as_table(X, "X", coef.dtype == COMPLEX128)
        if rows.dtype == COMPLEX128 and coef.dtype != COMPLEX128:
            raise TypeError("X is complex, but the model was fitted on real numbers")
        if rows.shape[1] != exponents.shape[1]:
            raise ValueError(f"X has {rows.shape[1]} columns; the model has {exponents.shape[1]}")
        values = allocate((len(rows), coef.shape[2]), coef.dtype, "predict fewer rows at a time")
        native.predict(
            (exponents, as_parts(self.shift), self.scale, as_parts(coef)),
            as_parts(rows),
            _as_codes(labels, len(rows)),
            as_parts(values),
            n_threads,
        )
        return values

    @cached_property
    def _derivatives(self) -> tuple[Integers, Numbers]:
        """The terms and coefficients of the derivatives, as m q outputs of one more polynomial."""
        k, _, m = self.coef.shape
        q = self.exponents.shape[1]
        terms, inputs = np.nonzero(self.exponents)
        lowered = self.exponents[terms] - np.eye(q, dtype=np.int64)[inputs]
        constant = np.zeros((1, q), np.int64)  # so that there is always a term
        exponents, places = np.unique(np.vstack([constant, lowered]), axis=0, return_inverse=True)
        coef = np.zeros((k, len(exponents), m, q), self.coef.dtype)
        for term, i, place in zip(terms, inputs, places.ravel()[1:], strict=True):
            coef[:, place, :, i] += (
                self.coef[:, term] * self.exponents[term, i] / self.scale[:, [i]]
            )
        return exponents, coef.reshape(k, len(exponents), m * q)

    def _expand(self, coef: Numbers) -> Numbers:
        """Undo the shift and scale of one input after another, by the binomial theorem."""
        terms = self.exponents.tolist()
        place = {tuple(term): t for t, term in enumerate(terms)}
        with np.errstate(all="ignore"):  # a raw coefficient need not be within float64's range
            for i in range(self.exponents.shape[1]):
                scale = self.scale[:, [i]]
                offset = -self.shift[:, [i]] / scale
                expanded = coef.copy()
                for t in np.flatnonzero(self.exponents[:, i]) if offset.any() else ():
                    power = terms[t][i]
                    for lower in range(power):
                        to = place[(*terms[t][:i], lower, *terms[t][i + 1 :])]
                        expanded[:, to] += (
                            comb(power, lower) * offset ** (power - lower) * coef[:, t]
                        )
                coef = expanded / (scale ** self.exponents[:, i])[..., None]
        return coef


def fit_polynomials(
    X: ArrayLike,
    Y: ArrayLike,
    exponents: ArrayLike,
    labels: Integers | None = None,
    n_clusters: int = 1,
    *,
    sample_weight: ArrayLike | None = None,
    ridge: float = 0.0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Polynomials:
    """Fit the (n, m) outputs Y to terms of the (n, q) inputs X, in each cluster of `labels`.

    The model is complex if X or Y is. The ridge acts on the coefficients of the shifted and scaled
    terms, and spares the constant. It never warns: see `is_global` and `rank` in the result.
    """
    inputs = _as_table(X, "X", np.iscomplexobj(Y))
    outputs = _as_table(Y, "y", inputs.dtype == COMPLEX128)
    powers = np.array(exponents, np.int64, order="C")
    (n, q), k = inputs.shape, as_count(n_clusters, "n_clusters")
    if powers.ndim != 2 or powers.shape[1] != q:
        raise ValueError(f"exponents must have the shape (terms, {q}), not {powers.shape}")
    solve = partial(
        native.fit,
        X=as_parts(inputs),
        Y=as_parts(outputs),
        labels=_as_codes(labels, n),
        weights=as_sample_weight(sample_weight, n),
        ridge=as_number(ridge, "ridge"),
        n_threads=n_threads,
        progress=progress,
    )
    return solved_by(solve, powers, k, outputs.shape[1], inputs.dtype == COMPLEX128)


def solved_by(
    solve: Callable[[Any, Any], None], powers: Integers, k: int, m: int, is_complex: bool
) -> Polynomials:
    """Return the model of k clusters and m outputs that a binding fills in, with its report."""
    t, q = powers.shape
    dtype, parts = (COMPLEX128, 2) if is_complex else (FLOAT64, 1)
    model = Polynomials(
        null_space=allocate((k, parts * t, t), dtype, "use fewer terms or clusters"),
        exponents=powers,
        shift=np.empty((k, q), dtype),
        scale=np.empty((k, q)),
        coef=np.empty((k, t, m), dtype),
        n_rows=np.empty(k, np.int64),
        is_global=np.empty(k, bool),
        rank=np.empty(k, np.int64),
        condition=np.empty(k),
        residual=np.empty((k, m)),
        bounds=np.empty((k, 2, q), dtype),
    )
    figures = (model.n_rows, model.is_global, model.rank, model.condition, model.residual)
    solve(
        model.fields(),
        (*figures, as_parts(model.bounds), as_parts(model.null_space)),
    )
    model.null_space = model.null_space[:, : parts * (t - model.rank.min())].copy()
    return model


def _as_table(values: Any, name: str, is_complex: bool) -> Numbers:
    table = as_numbers(values, name, is_complex)
    if table.ndim != 2:
        raise ValueError(f"{name} must be 2-D, but has the shape {table.shape}")
    return table


def _as_codes(labels: Integers | None, n_rows: int) -> Integers | None:
    if labels is None:
        return None
    if np.shape(labels) != (n_rows,):
        raise ValueError(f"labels must have the shape ({n_rows},), not {np.shape(labels)}")
    return np.ascontiguousarray(labels, np.int64)
