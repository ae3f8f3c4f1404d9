"""Sphinx's settings. With Veche installed: ``sphinx-build docs build/docs``."""

from typing import Any

import veche

project = "Veche"
release = veche.__version__
html_title = f"Veche {release}"
html_theme = "furo"
html_show_copyright = False

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
default_role = "py:obj"
smartquotes = False  # so that "auto" can be copied from a docstring
myst_heading_anchors = 3

autosummary_ignore_module_all = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types, in words
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"


def _is_clutter(_app: Any, _what: str, _name: str, member: Any, *_: Any) -> bool | None:
    """Skip what scikit-learn documents, and a named tuple's fields, which its class describes."""
    is_inherited = str(getattr(member, "__module__", "")).startswith("sklearn.")
    return is_inherited or str(member.__doc__).startswith("Alias for field number") or None


def _hide_constructor(_app: Any, what: str, name: str, thing: Any, *_: Any) -> Any:
    """Show no arguments for a class of results, which only Veche makes."""
    if what != "class" or issubclass(thing, tuple) or name.startswith("veche.estimators."):
        return None
    return None if "Parameters\n" in thing.__doc__ else ("", None)


def setup(app: Any) -> None:
    """Register with Sphinx."""
    app.connect("autodoc-skip-member", _is_clutter)
    app.connect("autodoc-process-signature", _hide_constructor)
