"""The page of ``veche identify``: the equations, their errors, and the held-out rows drawn."""

from __future__ import annotations

import re

import numpy as np

from veche._config import __version__
from veche.identify._study import Study
from veche.plot._colors import GRAY, INK, PALETTE, Groups
from veche.report._charts import Chart, xy_chart
from veche.report._page import environment

_ROWS = 1500


def render(study: Study) -> str:
    """Return the report as a whole page."""
    rows = np.flatnonzero(
        (study.test if study.test.any() else study.train) & np.isfinite(study.predicted)
    )
    groups = Groups.of(study.labels[rows])
    shown = groups.sample(_ROWS)
    actual, predicted = study.actual[rows[shown]], study.predicted[rows[shown]]
    low, high = np.min([actual, predicted]), np.max([actual, predicted])
    diagonal, level = np.array([[low, low], [high, high]]), np.array([[low, 0], [high, 0]])
    return (
        environment()
        .get_template("identification.html")
        .render(
            study=study,
            verdict=f"a model of {study.target}",
            k=study.model.n_clusters,
            choice=study.model.choice,
            version=__version__,
            terms=re.compile(r" (?=[-+] )").split,
            n_extrapolated=np.sum(study.run.flags[study.test] == "extrapolated"),
            fit=xy_chart(
                [("line dashed", INK, diagonal)], np.c_[actual, predicted], groups.take(shown)
            ),
            residuals=xy_chart(
                [("line dashed", INK, level)],
                np.c_[predicted, actual - predicted],
                groups.take(shown),
            ),
            free_run=_free_run(study),
        )
    )


def _free_run(study: Study) -> Chart | None:
    rows = np.flatnonzero(np.isfinite(study.free_run))
    if len(rows) < 2:
        return None
    series = [(GRAY, study.actual), (PALETTE[0], study.free_run)]
    return xy_chart([("line", color, np.c_[rows, values[rows]]) for color, values in series])
