from veche._typing import Progress, Reals
from veche.distance._metric import Metric

def pdist(
    X: Reals, metric: Metric, out: Reals, n_threads: int | None, progress: Progress
) -> None: ...
def cdist(
    XA: Reals, XB: Reals, metric: Metric, out: Reals, n_threads: int | None, progress: Progress
) -> None: ...
def small_cdist(
    XA: object, XB: object, metric: Metric, n_threads: int | None, progress: Progress
) -> Reals | None: ...
