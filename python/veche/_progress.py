"""The ``progress`` argument: True for a bar on standard error, or a function of the share done."""

from collections.abc import Callable

from veche._typing import Progress


def as_callback(progress: Progress) -> Callable[[float], object]:
    """Return a function that takes the share done, from 0 to 1."""
    if callable(progress):
        return progress
    if progress is None or progress is False:
        return lambda _: None
    if progress is not True:
        raise TypeError(f"progress must be True, False or a function, not {progress!r}")

    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = tqdm(total=1.0, bar_format=layout, delay=0.5, leave=False)

    def show(fraction: float) -> None:
        bar.update(fraction - bar.n)
        if fraction >= 1:
            bar.close()

    return show


def stage(progress: Progress, begin: float, end: float) -> Progress:
    """Return the `progress` for a step that takes a callback from `begin` to `end`."""
    if not callable(progress):
        return progress
    return lambda fraction: progress(begin + fraction * (end - begin))
