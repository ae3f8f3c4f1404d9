"""What every estimator shares: taking X as scikit-learn does, and raising its warnings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from sklearn import exceptions
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from veche import _warnings
from veche._inputs import FLOAT64, allocate, as_cells, as_matrix, is_masked
from veche._typing import RandomState, Reals


class ConvergenceWarning(_warnings.ConvergenceWarning, exceptions.ConvergenceWarning):
    """Veche's warning of that name, which a filter for scikit-learn's catches too."""


class DegenerateWarning(_warnings.DegenerateWarning, exceptions.ConvergenceWarning):
    """Likewise: scikit-learn reports too few clusters as a failure to converge."""


_SHARED_WARNINGS: dict[type, type[_warnings.VecheWarning]] = {
    _warnings.ConvergenceWarning: ConvergenceWarning,
    _warnings.DegenerateWarning: DegenerateWarning,
}


def reissue(held: Iterable[_warnings.VecheWarning]) -> None:
    """Raise the warnings that `silenced` held, in the categories that both libraries know."""
    for warning in held:
        _warnings.warn(str(warning), _SHARED_WARNINGS.get(type(warning), type(warning)))


def as_generator(random_state: RandomState) -> Any:
    """Return what scikit-learn would draw from, or the `Generator` given."""
    is_generator = isinstance(random_state, np.random.Generator)
    return random_state if is_generator else check_random_state(random_state)


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator(BaseEstimator):
    """The base of Veche's estimators. A subclass's fields are its parameters.

    Only types and shapes are checked here. The values are checked once, by the function.
    """

    n_threads: int | None = None
    verbose: int = 0

    _takes_sparse = False
    _unused: ClassVar[tuple[str, ...]] = ()  # arguments that the function does not take

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_gaps()
        tags.input_tags.sparse = self._takes_sparse
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _takes_gaps(self) -> bool:
        return self._takes_tables()

    def _takes_tables(self) -> bool:
        """Tell whether the function reads columns of any type by itself."""
        return False

    def _arguments(self) -> dict[str, Any]:
        """Return the parameters, as the function's keywords."""
        arguments = {field.name: getattr(self, field.name) for field in fields(self)}
        arguments["progress"] = bool(arguments.pop("verbose"))
        if arguments.get("random_state", 0) is None:  # so that numpy.random.seed has its effect
            arguments["random_state"] = check_random_state(None)
        for name in self._unused:
            del arguments[name]
        keywords = arguments.pop("metric_params", None)
        return arguments | keywords if keywords else arguments

    def _run(self, function: Callable[..., Any], *data: Any) -> None:
        """Call the function with the parameters, and keep its result as the model."""
        with _warnings.silenced() as held:
            self._model = function(*data, **self._arguments())
        reissue(held)

    def _training_rows(self, X: Any) -> Any:
        """Return X as the function takes it, and note its columns."""
        rows, self.n_features_in_ = self._convert(X)
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            validate_data(self, X, skip_check_array=True)
        return rows

    def _new_rows(self, X: Any) -> Any:
        """Return X as the model takes it, if its columns are those of the fit."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        rows, width = self._convert(X)
        names, known = getattr(X, "columns", ()), getattr(self, "feature_names_in_", ())
        # scikit-learn's own comparison takes longer than most predictions.
        if width != getattr(self, "n_features_in_", width) or _listed(names) != _listed(known):
            validate_data(self, X, reset=False, skip_check_array=True)
        return rows

    def _require(self, y: object) -> None:
        if y is None:
            validate_data(self, y=None)  # raises, in scikit-learn's words

    def _convert(self, X: Any) -> tuple[Any, int]:
        if not self._takes_tables() or (type(X) is np.ndarray and X.dtype.kind == "f"):
            rows = self._as_numbers(X)
            return rows, rows.shape[1]
        if hasattr(X, "columns"):
            return X, X.shape[1]
        cells = self._as_cells(X)
        return X if is_masked(X) else cells, cells.shape[1]

    def _as_numbers(self, X: Any) -> Reals:
        if self._takes_sparse and hasattr(type(X), "toarray"):
            dtype = X.dtype if X.dtype == np.float32 else FLOAT64
            dense = allocate(X.shape, dtype, "reduce the sparse X first, as by TruncatedSVD")
            X = X.astype(dtype, copy=False).toarray(out=dense)
        try:
            rows = as_matrix(X)
        except (TypeError, ValueError):
            self._as_cells(X)
            raise
        if rows.size == 0:
            self._as_cells(rows)
        return rows

    def _as_cells(self, X: Any) -> Any:
        """Return a 2-D array of any type, or raise in the words that scikit-learn's users know."""
        cells = check_array(X, dtype=None, ensure_all_finite=False, estimator=self, input_name="X")
        if cells.dtype == object and {dict, list, set, tuple} & set(map(type, cells.flat)):
            raise TypeError("X has a container as a cell; an argument must be a string or a number")
        is_spelled = isinstance(X, list) and cells.dtype.kind == "U"  # the numbers too, by NumPy
        return as_cells(X) if is_spelled else cells


def _listed(names: Any) -> Any:
    return names.tolist() if hasattr(names, "tolist") else list(names)
