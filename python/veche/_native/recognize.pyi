from typing import Any

import numpy as np

from veche._typing import Floats, Integers, Progress, Reals
from veche.distance._metric import Metric
from veche.recognize._splitting import Spheres

def fit_etalons(
    X: Reals, labels: Integers, k: int, n_threads: int | None
) -> tuple[Floats, Floats]: ...
def nearest_etalon(
    X: Reals, etalons: Reals, spreads: Floats | None, metric: Metric, n_threads: int | None
) -> Integers: ...
def fit_splitting(
    X: Reals,
    labels: Integers,
    k: int,
    max_levels: int,
    accuracy: float,
    n_threads: int | None,
    progress: Progress,
) -> tuple[Integers, Floats, Floats, Integers, Integers, int, int]: ...
def predict_splitting(
    X: Reals, spheres: Spheres, k: int, reject: bool, n_threads: int | None
) -> Integers: ...
def forest_votes(
    X: Reals,
    roots: Integers,
    nodes: np.ndarray[Any, np.dtype[np.int32]],
    k: int,
    n_threads: int | None,
) -> Integers: ...
