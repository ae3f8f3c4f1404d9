from collections.abc import Callable
from typing import Any

from veche._typing import Floats, Integers, Progress

def fit(
    x: Floats,
    density: int | Callable[..., Any],
    bounds: Floats | None,
    method: int,
    max_iter: int,
    prior: float,
    seed: int,
    labels: Integers,
    weights: Floats,
    parameters: Floats,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, float, int, bool, bool]: ...
def predict(
    x: Floats,
    density: int | Callable[..., Any],
    bounds: Floats | None,
    weights: Floats,
    parameters: Floats,
    labels: Integers | None,
    memberships: Floats | None,
) -> None: ...
