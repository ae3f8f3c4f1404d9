from veche._typing import Floats, Integers, Progress, Reals
from veche.cluster._centers import Fit
from veche.distance._metric import Metric

def forel(
    X: Reals,
    k: int,
    radius: float,
    n_init: int,
    seed: int,
    labels: Integers,
    centers: Reals,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, float, float]: ...
def krab(
    X: Reals,
    metric: Metric,
    k: int,
    use_lambda: bool,
    labels: Integers,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, float]: ...
def ball_cover(
    X: Reals,
    metric: Metric,
    k: int,
    sample_size: int,
    seed: int,
    labels: Integers,
    centers: Integers,
    radii: Floats,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, int]: ...
def ball_predict(
    X: Reals, centers: Reals, radii: Floats, metric: Metric, labels: Integers, n_threads: int | None
) -> None: ...
def k_etalons(
    X: Reals, spread: bool, fit: Fit, n_threads: int | None, progress: Progress
) -> None: ...
def sequential(X: Reals, fit: Fit, n_threads: int | None, progress: Progress) -> None: ...
def dynamic(
    X: Reals, n_typical: int, fit: Fit, kernels: Integers, n_threads: int | None, progress: Progress
) -> None: ...
def dynamic_predict(
    X: Reals, typical: Reals, clusters: Integers, labels: Integers, n_threads: int | None
) -> None: ...
def dynamic_gaussians(
    X: Reals, fit: Fit, model: Floats, n_threads: int | None, progress: Progress
) -> None: ...
def mutual_absorption(
    X: Reals,
    metric: Metric,
    k: int,
    n_neighbors: int,
    labels: Integers,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, int]: ...
