"""Veche: cluster analysis by committee.

Modules load when first used, so ``import veche`` costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veche import analysis as analysis
    from veche import assignment as assignment
    from veche import cluster as cluster
    from veche import committee as committee
    from veche import distance as distance
    from veche import distributed as distributed
    from veche import estimators as estimators
    from veche import hierarchy as hierarchy
    from veche import identify as identify
    from veche import plot as plot
    from veche import recognize as recognize
    from veche import report as report
    from veche import scaling as scaling
    from veche import table as table
    from veche import validity as validity
    from veche._config import __version__ as __version__
    from veche._config import get_include as get_include
    from veche._config import show_config as show_config
    from veche._load import load as load
    from veche._warnings import ConvergenceWarning as ConvergenceWarning
    from veche._warnings import DegenerateWarning as DegenerateWarning
    from veche._warnings import VecheWarning as VecheWarning
    from veche.analysis import Analysis as Analysis
    from veche.analysis import analyze as analyze
    from veche.cluster import Partition as Partition
    from veche.table import read_table as read_table

_MODULES = (
    "analysis",
    "assignment",
    "cluster",
    "committee",
    "distance",
    "estimators",
    "hierarchy",
    "identify",
    "plot",
    "recognize",
    "report",
    "scaling",
    "table",
    "validity",
)
_HOMES = {
    "Analysis": "analysis",
    "ConvergenceWarning": "_warnings",
    "DegenerateWarning": "_warnings",
    "Partition": "cluster",
    "VecheWarning": "_warnings",
    "__version__": "_config",
    "analyze": "analysis",
    "get_include": "_config",
    "load": "_load",
    "read_table": "table",
    "show_config": "_config",
}

__all__ = [*_MODULES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES or name == "distributed":  # unlisted, as it needs an extra
        return import_module(f"veche.{name}")
    if name in _HOMES:
        return getattr(import_module(f"veche.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'veche' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
