"""Imports and includes run one way, down the layers that docs/architecture.md draws."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Lowest first. A part may use those on earlier lines, and no other on its own.
PYTHON_LAYERS = """
    scaling table storage
    distance assignment
    hierarchy
    cluster
    validity
    committee identify recognize
    analysis
    plot
    report
    cli estimators distributed
"""
C_LAYERS = """
    core
    linalg scaling assignment
    distance identify
    hierarchy
    cluster
    validity
    classical committee recognize blocks
    exact
"""

pytestmark = pytest.mark.any_cpu


def ranks(layers):
    return {part: rank for rank, line in enumerate(layers.splitlines()) for part in line.split()}


def imports(node, lazy=False):
    """Yield the parts of the package that are imported at run time, and whether in a function."""
    if isinstance(node, ast.ImportFrom) and node.module.startswith("veche"):
        for alias in node.names:
            yield f"{node.module}.{alias.name}".split(".")[1], lazy
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, lazy or isinstance(node, ast.FunctionDef))


def test_python_imports_run_one_way():
    package, rank = ROOT / "python" / "veche", ranks(PYTHON_LAYERS)
    for path in package.rglob("*.py"):
        user = path.relative_to(package).parts[0].removesuffix(".py")
        for used, lazy in imports(ast.parse(path.read_text("utf-8"))):
            shows_itself = lazy and used == "report"
            if not (used == user or user[0] == "_" or used[0] == "_" or shows_itself):
                assert rank[used] < rank[user], f"{path} imports {used}"


def test_c_includes_run_one_way():
    rank = ranks(C_LAYERS)
    for path in (ROOT / "src").rglob("*.[ch]"):
        user = path.relative_to(ROOT / "src").parts[0]
        for used in set(re.findall(r'#include "(\w+)/', path.read_text("utf-8"))) - {user, "veche"}:
            assert rank[used] < rank[user], f"{path} includes {used}"
