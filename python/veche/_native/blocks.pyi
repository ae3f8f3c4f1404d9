from collections.abc import Callable

from veche._typing import Floats, Integers, Reals

class Asker:
    def __init__(self, ask: Callable[[Floats, int], Floats]) -> None: ...
    def __enter__(self) -> object: ...
    def __exit__(self, *details: object) -> None: ...

def answer(
    request: Floats,
    first_row: int,
    X: Reals,
    Y: Reals | None,
    labels: Integers | None,
    reply: Floats,
) -> None: ...
def merge(request: Floats, later: Floats, reply: Floats) -> None: ...
