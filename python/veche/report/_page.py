"""Filling the page's templates. Every value passes through Jinja's escaping."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from veche._blas import serial_blas
from veche.analysis import Analysis
from veche.analysis._analysis import DOUBTFUL
from veche.analysis._summary import is_chosen, strength, verdict
from veche.plot._colors import colors
from veche.report._facts import Facts
from veche.report._figures import draw_figures, draw_splits
from veche.table._cells import count

# Control characters, lone surrogates, and the marks that would reverse the text after them.
_UNSHOWABLE = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render(analysis: Analysis) -> str:
    """Return the report as a whole page. `Analysis.report` writes it to a file.

    Parameters
    ----------
    analysis : Analysis
        From `veche.analyze`.

    Returns
    -------
    str
        HTML, the same for the same analysis.
    """
    return _fill("page.html", analysis)


def render_inline(analysis: Analysis) -> str:
    """Return the report as a fragment for a notebook or another page. Its styles stay inside it.

    Parameters
    ----------
    analysis : Analysis
        From `veche.analyze`.

    Returns
    -------
    str
        HTML that shows the verdict, and unfolds to the rest.
    """
    return _fill("inline.html", analysis)


@serial_blas()
def _fill(template: str, analysis: Analysis) -> str:
    page = environment().get_template(template)
    return page.render(
        analysis=analysis,
        k=analysis.n_clusters,
        n_rows=len(analysis.labels),
        study=analysis._study,
        ballot=analysis._solution.ballot,
        verdict=verdict(analysis),
        strength=strength(analysis),
        n_doubtful=len(analysis.doubtful),
        is_chosen=is_chosen(analysis),
        facts=Facts(analysis),
        figures=draw_figures(analysis),
        splits=draw_splits(analysis),
    )


@cache
def environment() -> Environment:
    """Return the templates, with the filters that they share."""
    environment = Environment(
        loader=PackageLoader("veche.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"count": count, "paint": _paint, "doubt": DOUBTFUL}
    environment.filters |= {
        "clip": _clip,
        "number": "{:,}".format,
        "percent": _percent,
        "score": lambda value: f"{value:z.2f}".replace("-", "\N{MINUS SIGN}"),
        "figure": lambda value: "\N{EN DASH}" if value != value else f"{value:z.4g}",
        "css": lambda share: f"{share:z.1%}",
    }
    return environment


def _clip(value: Any, length: int = 60) -> str:
    """Shorten users' text from the middle, since long names often differ only at the end."""
    text = str(value)
    if len(text) > length:
        text = f"{text[: length - length // 3 - 1]}…{text[-(length // 3) :]}"
    return _UNSHOWABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def _percent(share: float) -> str:
    """Keep 0% and 100% for none and all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _paint(cluster: int | str) -> str:
    """Return CSS for a cluster's color, and for text that can be read on it."""
    (color,) = colors([int(cluster)])
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(color[1:]))
    is_light = 0.21 * red + 0.72 * green + 0.07 * blue > 0.26
    return f"--c:{color};--on:{'#111' if is_light else '#fff'}"
