"""Saving a fitted model, and checking one that is read back."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from veche import storage
from veche.identify._equation import Equation
from veche.identify._graph import Graph, Link, Node, Wiring
from veche.identify._local import LocalModel
from veche.identify._model import NeighborhoodModel
from veche.identify._polynomials import Polynomials
from veche.identify._records import Summary, joined
from veche.identify._regimes import Choice, Regimes
from veche.identify._system import System


def save(model: NeighborhoodModel, path: str | os.PathLike[str]) -> None:
    """Write the graph, and each equation's centers, coefficients and ranges."""
    equations = [
        {
            "regimes": equation.regimes._asdict(),
            "polynomials": equation.polynomials.arrays(),
            "choice": equation.choice and equation.choice._asdict(),
        }
        for equation in model.equations
    ]
    content = {
        "nodes": {name: node._asdict() for name, node in model._graph.nodes.items()},
        "links": [link._asdict() for link in model._graph.links],
        "ridge": model._ridge,
        "is_vector": model._is_vector if isinstance(model, LocalModel) else None,
        "schema": model._schema,
        "n_skipped": model.n_skipped,
        "seen": model._system.seen._asdict(),
        "equations": equations,
    }
    storage.write(path, "identification", content)


def restore(content: dict[str, Any]) -> NeighborhoodModel:
    """Rebuild a model. Raise now, and not at a later prediction, if it is damaged."""
    nodes = {name: Node(**fields) for name, fields in content["nodes"].items()}
    links = [Link(**fields) for fields in content["links"]]
    kind = NeighborhoodModel if content["is_vector"] is None else LocalModel
    model = kind(nodes, links, ridge=content["ridge"])
    if isinstance(model, LocalModel):
        model._is_vector = bool(content["is_vector"])
    graph, seen = model._graph, Summary(**content["seen"])
    shape = (len(graph.names), min(seen.mean.shape[1], 2))
    _require(seen, [shape, shape, shape, shape[:1]])
    equations = [
        _equation(graph, wiring, fields, seen)
        for wiring, fields in zip(graph.wirings, content["equations"], strict=True)
    ]
    model._fitted, model.n_skipped = System(graph, equations, seen), int(content["n_skipped"])
    model._schema = content["schema"] and str(content["schema"])
    repr(model)
    return model


def _equation(graph: Graph, wiring: Wiring, fields: dict[str, Any], seen: Summary) -> Equation:
    regimes, fits = Regimes(**fields["regimes"]), Polynomials(**fields["polynomials"])
    k, (t, q), m = len(fits.coef), wiring.exponents.shape, len(wiring.targets)
    n_parts, center = seen.mean.shape[1], joined(seen.mean)[None, wiring.columns]
    _require(regimes, [(q, n_parts), (q, 1), (k, q * n_parts)])
    _require(
        [fits.shift, fits.scale, fits.coef, fits.bounds], [(k, q), (k, q), (k, t, m), (k, 2, q)]
    )
    _require([fits.n_rows, fits.is_global, fits.rank], [(k,)] * 3)
    if (
        not np.array_equal(fits.exponents, wiring.exponents)
        or {fits.shift.dtype, fits.coef.dtype, fits.bounds.dtype} != {center.dtype}
        or fits.residual.shape != (k, m)
        or fits.null_space.shape[::2] != (k, t)
        or fits.residual.min() < 0
        or min(fits.scale.min(), regimes.scale.min()) <= 0
    ):
        raise ValueError("its parts do not fit together")
    choice = fields["choice"] and Choice(**fields["choice"])
    equation = Equation(graph, wiring, regimes, fits, choice)
    equation.predict(center)
    repr(choice)
    return equation


def _require(arrays: Any, shapes: list[tuple[int, ...]]) -> None:
    for array, shape in zip(arrays, shapes, strict=True):
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError("its parts do not fit together")
