from veche._typing import Integers, Progress, Reals
from veche.cluster._centers import Fit
from veche.distance._objects import Objects

def kmeans(X: Reals, kind: int, fit: Fit, n_threads: int | None, progress: Progress) -> None: ...
def nearest_center(
    X: Reals,
    kind: int,
    centers: Reals,
    starts: Integers | None,
    labels: Integers,
    n_threads: int | None,
) -> None: ...
def kmedoids(
    objects: Objects, fit: Fit, medoids: Integers, n_threads: int | None, progress: Progress
) -> None: ...
