from typing import Any

import numpy as np

from veche._typing import Floats, Integers, Progress

class Committee:
    def __init__(self, members: list[np.ndarray[Any, Any]], weights: Floats | None) -> None: ...
    def consensus(
        self,
        options: dict[str, int],
        labels: Integers,
        support: Floats,
        runner_up: Integers,
        stability: Floats,
        agreement: Floats,
        linkage: Floats | None,
        n_threads: int | None,
        progress: Progress,
    ) -> tuple[int, int, float, int, bool]: ...
    def vote_shares(
        self, labels: Integers, n_clusters: int, shares: Floats, n_threads: int | None
    ) -> None: ...

def align(labels: Integers, reference: Integers, aligned: Integers) -> None: ...
