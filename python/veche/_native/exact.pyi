from veche._typing import Integers, Progress, Reals
from veche.distance._metric import Metric

def exact(
    X: Reals,
    metric: Metric,
    k: int,
    objective: int,
    algorithm: int,
    budget: float,
    labels: Integers,
    centers: Reals | None,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, float, float, bool]: ...
