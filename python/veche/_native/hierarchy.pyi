from veche._typing import Floats, Integers, Progress
from veche.hierarchy._objects import Objects

def linkage(
    objects: Objects,
    method: int,
    beta: float,
    sample_weight: Floats | None,
    Z: Floats,
    n_threads: int | None,
    progress: Progress,
) -> None: ...
def check(Z: Floats) -> None: ...
def cut(Z: Floats, n_clusters: int, labels: Integers) -> None: ...
def cut_at_height(Z: Floats, height: float, labels: Integers) -> None: ...
