from veche._typing import Integers, Progress, Reals
from veche.distance._metric import Metric

def nearest(
    X: Reals,
    queries: Reals | None,
    metric: Metric,
    k: int,
    distances: Reals,
    indices: Integers,
    n_threads: int | None,
    progress: Progress,
) -> None: ...
