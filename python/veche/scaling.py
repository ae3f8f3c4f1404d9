"""Putting columns on a common scale, with constants that are fixed when they are fitted."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from veche._columns import Names, column_names, in_order
from veche._inputs import as_choice, as_matrix, as_vector
from veche._native import scaling as native
from veche._typing import Floats, Reals

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["Scaler", "fit"]

_METHODS = ("standard", "range", "robust", "reference")


class Scaler(NamedTuple):
    """The map ``z = (x - offset) / scale``. Gaps stay gaps, and new rows are not clipped.

    Attributes
    ----------
    method : str
        How the constants were found.
    offset, scale : ndarray of shape (n_features,)
        The constants.
    columns : tuple of str, or None
        The names in the data frame fitted, by which a new frame's columns are matched.
    """

    method: str
    offset: Floats
    scale: Floats
    columns: Names = None

    def transform(self, X: ArrayLike, *, n_threads: int | None = None) -> Reals:
        """Scale rows.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
            Rows in the original units.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        ndarray of shape (n, n_features)
            float32 for float32 input, and otherwise float64.
        """
        return self._apply(X, inverse=False, n_threads=n_threads)

    def inverse(self, Z: ArrayLike, *, n_threads: int | None = None) -> Reals:
        """Undo `transform`.

        Parameters
        ----------
        Z : array-like of shape (n, n_features)
            Scaled rows.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        ndarray of shape (n, n_features)
            The rows in the original units.
        """
        return self._apply(Z, inverse=True, n_threads=n_threads)

    def _apply(self, X: ArrayLike, *, inverse: bool, n_threads: int | None) -> Reals:
        rows = as_matrix(in_order(X, self.columns))
        if rows.shape[1] != len(self.scale):
            raise ValueError(
                f"X has {rows.shape[1]} columns, but the scaler was fitted on {len(self.scale)}"
            )
        result = np.empty_like(rows)
        native.apply(rows, self.offset, self.scale, inverse, result, n_threads)
        return result


def fit(
    X: ArrayLike,
    method: str = "standard",
    reference: ArrayLike | None = None,
    *,
    n_threads: int | None = None,
) -> Scaler:
    """Find an offset and a scale for each column.

    Parameters
    ----------
    X : array-like of shape (n, n_features)
        The rows. NaN is a gap, and is left out of the constants.
    method : {"standard", "range", "robust", "reference"}, default "standard"
        ``standard`` uses the mean and standard deviation; ``range`` the least value and the range;
        ``robust`` the median and the interquartile range (the range, if that is 0); ``reference``
        divides by the values given. Under the first three, a constant column maps to 0.
    reference : array-like of shape (n_features,), optional
        For ``method="reference"``: a value for each column, not zero.
    n_threads : int, optional
        By default, every CPU that the process may use.

    Returns
    -------
    Scaler
        The constants, with ``transform`` and ``inverse``.

    Examples
    --------
    >>> fit([[0, 10], [4, 30]], "range").transform([[1, 40]])
    array([[0.25, 1.5 ]])
    """
    code = as_choice(method, "method", _METHODS)
    rows = as_matrix(X)
    n_features = rows.shape[1]
    if (method == "reference") != (reference is not None):
        raise ValueError('method="reference" and the argument reference go together')
    offset, scale = np.zeros(n_features), np.empty(n_features)
    if reference is None:
        native.fit(rows, code, offset, scale, n_threads)
        return Scaler(method, offset, scale, column_names(X))
    scale[:] = as_vector(reference, "reference", n_features, "column")
    scaler = Scaler(method, offset, scale, column_names(X))
    scaler.transform(rows[:0])  # has C check the constants now, and not at their first use
    return scaler
