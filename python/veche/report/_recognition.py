"""The page of ``veche recognize``: accuracies, confusions, rules, columns and atypical rows."""

from __future__ import annotations

import numpy as np

from veche._config import __version__
from veche.recognize._study import ATYPICAL_ODDS, Study
from veche.report._page import environment

_RULES, _ROWS, _COLUMNS = 3, 15, 4
_METHODS = {
    "etalons": "the nearest class mean",
    "splitting": "levels of covering spheres",
    "rules": "a weighted vote of short rules",
    "linear": "logistic regression",
    "forest": "a random forest",
    "network": "a small neural network",
    "kernel": "Gaussians about some of the rows",
}


def render(study: Study) -> str:
    """Return the report as a whole page."""
    model, shown = study.model, study.atypical[:_ROWS]
    mistakes = model.confusion * ~np.eye(len(study.names), dtype=bool)
    rules = [[rule for rule in model.rules if rule.label == label] for label in model.classes]
    return (
        environment()
        .get_template("recognition.html")
        .render(
            study=study,
            model=model,
            verdict=f"recognizing {study.target}",
            version=__version__,
            methods=_METHODS,
            odds=ATYPICAL_ODDS,
            sizes=np.bincount(study.labels + 1)[1:].tolist(),
            mistaken=(-mistakes).argsort(axis=1, kind="stable")[:, :3],
            mistakes=mistakes,
            rules=rules,
            n_rules=_RULES,
            atypical=shown.tolist(),
            cells={name: study.table.cells(name)[shown] for name in [*model.importance][:_COLUMNS]},
        )
    )
