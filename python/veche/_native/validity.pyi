from collections.abc import Iterable

from veche._typing import Floats, Integers, Progress, Reals
from veche.distance._metric import Metric

def silhouette(
    X: Reals,
    metric: Metric | None,
    labels: Integers,
    rows: Integers | None,
    widths: Floats,
    n_threads: int | None,
    progress: Progress,
) -> None: ...
def dunn(
    X: Reals, metric: Metric | None, labels: Integers, n_threads: int | None, progress: Progress
) -> float: ...
def dunn_by_lines(
    batches: Iterable[tuple[Integers, Reals]], labels: Integers, n_threads: int | None
) -> float: ...
def scatter(X: Reals, labels: Integers, index: int, n_threads: int | None) -> float: ...
def score_fuzzy(
    X: Reals,
    centers: Reals,
    memberships: Reals | None,
    fit_m: float,
    m: float,
    alpha: float,
    n_threads: int | None,
) -> dict[str, float]: ...
def adjusted_rand(a: Integers, b: Integers) -> float: ...
def normalized_mutual_info(a: Integers, b: Integers) -> float: ...
def matched_accuracy(a: Integers, b: Integers) -> float: ...
