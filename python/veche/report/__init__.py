"""An analysis as one HTML page, with no script and nothing to fetch."""

from veche.report._page import render, render_inline

__all__ = ["render", "render_inline"]
