"""Fits and analyses of Dask arrays and data frames, which no process ever holds whole.

The fits run the same C loops as their namesakes in `veche.cluster` and `veche.identify`, and merge
the statistics that each chunk returns. They need the extra ``dask``, and work on any scheduler.
"""

from importlib.util import find_spec

if find_spec("dask") is None:
    raise ModuleNotFoundError(
        "veche.distributed needs Dask: pip install 'dask[array,dataframe,distributed]'", name="dask"
    )

from veche.distributed._analyze import DistributedAnalysis, analyze
from veche.distributed._cluster import fuzzy_cmeans, gaussian_mixture, kmeans
from veche.distributed._local import DistributedLocalModel, local_models
from veche.distributed._partition import DistributedFuzzy, DistributedMixture, DistributedPartition

__all__ = [
    "DistributedAnalysis",
    "DistributedFuzzy",
    "DistributedLocalModel",
    "DistributedMixture",
    "DistributedPartition",
    "analyze",
    "fuzzy_cmeans",
    "gaussian_mixture",
    "kmeans",
    "local_models",
]
