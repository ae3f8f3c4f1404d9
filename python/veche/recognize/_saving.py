"""Opening a saved classifier."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from veche.recognize._classifier import Classifier, Probabilistic, require
from veche.recognize._ensemble import Ensemble
from veche.recognize._etalons import Etalons
from veche.recognize._precedents import Layout
from veche.recognize._rules import Rules
from veche.recognize._splitting import SplittingEtalons

_KINDS: list[type[Classifier]] = [Etalons, SplittingEtalons, Rules, Ensemble]
_MOST_COLUMNS = 10**7


def restore(content: dict[str, Any]) -> Classifier:
    """Rebuild a classifier, and raise now, not at a later prediction, if it is damaged."""
    columns, classes = content["columns"], content["classes"]
    if isinstance(columns, str):
        from veche.table import Schema

        schema = Schema.from_json(columns)
        layout = Layout(len(schema.numeric), schema)
    else:
        layout = Layout(columns)
    if isinstance(classes, list):
        classes = np.fromiter(classes, object, len(classes))
    require(0 < layout.width <= _MOST_COLUMNS and classes.ndim == 1)
    require(0 < len(classes) == len(set(classes)))
    require(all(np.isfinite(numbers).all() for numbers in _numbers(content["parts"])))
    kind = {kind._method: kind for kind in _KINDS}[content["method"]]
    model = kind._restore(layout, classes, content["parts"])

    # C checks every index of a tree before it takes a step, so two rows try the whole model.
    rows = np.zeros((2, layout.width))
    rows[0, : layout.n_numeric] = np.arange(layout.n_numeric) + 1
    rows[1] = [np.nan] * layout.n_numeric + [-1] * len(layout.n_levels)
    with np.errstate(divide="raise", invalid="raise"):
        require(model._named(model._recognize(rows, 1)).shape == (2,))
        if isinstance(model, Probabilistic):
            shares = model._probabilities(rows, 1)
            require(shares.shape == (2, len(classes)) and np.allclose(shares.sum(axis=1), 1))
    str(model)
    return model


def _numbers(value: Any) -> Iterator[Any]:
    """Yield every array, at any depth."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, np.ndarray):
            yield value
