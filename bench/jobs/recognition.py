"""Fitting class etalons, and recognizing rows by them."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from bench.job import Draw, Entrant, Job


def labeled(n: int, d: int, k: int, dtype: str, form: str, draw: Draw) -> tuple[Any, Any]:
    """Return overlapping Gaussian classes."""
    labels = draw.rng.integers(k, size=draw.size(n))
    centers = draw.rng.uniform(-2, 2, (k, draw.size(d)))
    X = centers[labels] + draw.rng.standard_normal((len(labels), centers.shape[1]))
    names = np.array([f"class {c}" for c in range(k)])[labels] if form == "words" else labels
    return pd.DataFrame(X) if form == "frame" else X.astype(dtype), names


def job(step: str, n: int, d: int, k: int, dtype: str = "float64", form: str = "") -> Job:
    """Return a job that times the fit, or the prediction of the same rows."""

    def entrant(name: str, module: str, fit: Any) -> Entrant:
        def fitted(data: tuple[Any, Any]) -> tuple[Any, Any]:
            return fit(import_module(module), data), data[0]

        if step == "predict":
            return Entrant(name, module, lambda _, given: given[0].predict(given[1]), fitted)
        return Entrant(name, module, fit)

    def digest(data: tuple[Any, Any], answer: Any) -> Any:
        return answer[::97] if step == "predict" else answer.predict(data[0][::97])

    return Job(
        f"etalons {step} {n}x{d} k={k} {dtype} {form}".strip(),
        3,
        partial(labeled, n, d, k, dtype, form),
        entrant("veche", "veche.recognize", lambda module, data: module.etalons(*data)),
        [entrant("scikit-learn", "sklearn.neighbors", lambda m, it: m.NearestCentroid().fit(*it))],
        digest=digest,
        agree=lambda ours, theirs: np.mean(ours != theirs) <= (1e-3 if dtype == "float32" else 0),
    )


def jobs() -> Iterator[Job]:
    """Yield the jobs."""
    for step in "fit", "predict":
        yield from (job(step, 1_000_000, 16, k) for k in (3, 10, 100))
        yield job(step, 1_000_000, 16, 10, "float32")
        yield from (job(step, 1_000_000, 16, 10, form=form) for form in ("words", "frame"))
