from veche._typing import Floats, Integers, Progress, Reals
from veche.distance._metric import Metric

def to_clusters(
    queries: Reals, X: Reals, labels: Integers, k: int, out: Floats, n_threads: int | None
) -> None: ...
def between_clusters(
    X: Reals,
    metric: Metric,
    labels: Integers,
    k: int,
    method: int,
    out: Floats,
    n_threads: int | None,
    progress: Progress,
) -> None: ...
