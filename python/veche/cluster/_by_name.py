"""Looking up a clustering method by its name."""

from collections.abc import Callable
from typing import Any

from veche import cluster
from veche._inputs import as_choice


def method_named(name: Any) -> Callable[..., cluster.Partition]:
    """Return the function, or raise ValueError with the names that there are."""
    names = [one for one in cluster.__all__ if one.islower() and one != "count_partitions"]
    method: Callable[..., cluster.Partition] = getattr(
        cluster, names[as_choice(name, "method", names)]
    )
    return method
