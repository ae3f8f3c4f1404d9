from numpy.typing import ArrayLike

from veche._typing import Integers, Progress

def linear_sum_assignment(
    cost_matrix: ArrayLike,
    maximize: bool = False,
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[Integers, Integers]: ...
