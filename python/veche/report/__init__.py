"""An analysis as one HTML page that needs no network."""

from html import escape

from veche.analysis import Analysis


def render_inline(analysis: Analysis) -> str:
    """Return the report as a fragment for a notebook."""
    return f"<pre>{escape(repr(analysis))}</pre>"


def render(analysis: Analysis) -> str:
    """Return the report as a whole page."""
    return f'<!doctype html><meta charset="utf-8"><title>Clusters</title>{render_inline(analysis)}'
