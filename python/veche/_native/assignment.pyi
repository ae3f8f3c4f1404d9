from veche._typing import Floats, Integers, Progress

def solve(
    cost: Floats | Integers,
    is_integer: bool,
    maximize: bool,
    n_threads: int | None,
    progress: Progress,
) -> tuple[Integers, Integers]: ...
