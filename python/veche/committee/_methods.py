"""Running any clustering method as a member: ours by name, a function, or scikit-learn's."""

from __future__ import annotations

from functools import partial
from inspect import signature
from typing import Any

from veche._inputs import as_labels
from veche._typing import Integers, Reals
from veche.cluster._by_name import method_named


class Method:
    """A name from `veche.cluster`, a function ``f(X, n_clusters)``, or a scikit-learn clusterer."""

    def __init__(self, method: Any) -> None:
        if isinstance(method, str):
            method = method_named(method)
        self._method = method() if isinstance(method, type) else method
        if not hasattr(self._method, "fit_predict") and not callable(self._method):
            raise TypeError(
                "a method must be a name from veche.cluster, a function of (X, n_clusters) or a "
                f"scikit-learn clusterer, not {type(method).__name__}"
            )
        named = method.func if isinstance(method, partial) else method
        self.name: str = getattr(named, "__name__", type(named).__name__)

    def labels(self, X: Reals, n_clusters: int, seed: int, n_threads: int | None) -> Integers:
        """Return labels from 0, with -1 for noise. The settings go to a method that takes them."""
        if hasattr(self._method, "fit_predict"):
            result = self._configured(n_clusters, seed).fit_predict(X)
        else:
            accepted = set(signature(self._method).parameters)
            accepted -= getattr(self._method, "keywords", {}).keys()
            settings = {"random_state": seed, "n_threads": n_threads}
            result = self._method(
                X, n_clusters, **{key: settings[key] for key in accepted & settings.keys()}
            )
        return as_labels(result, f"the result of {self.name}", len(X))[0]

    def _configured(self, n_clusters: int, seed: int) -> Any:
        from sklearn.base import clone

        estimator = clone(self._method)
        parameters = estimator.get_params()
        last = f"{estimator.steps[-1][0]}__" if hasattr(estimator, "steps") else ""  # a pipeline
        # None means that another parameter, such as a distance threshold, decides the count.
        counts = [last + name for name in ("n_clusters", "n_components")]
        given = next((name for name in counts if name in parameters), None)
        changes = {given: n_clusters} if given and parameters[given] is not None else {}
        for name, value in parameters.items():
            if name.endswith("random_state") and value is None:
                changes[name] = seed % 2**32
        return estimator.set_params(**changes)


def reason(error: Exception) -> str:
    """Say in one line why a member failed."""
    return f"{type(error).__name__}: {' '.join(str(error).split()):.200}"
