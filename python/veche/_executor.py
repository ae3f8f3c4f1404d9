"""The ``executor`` argument: running many small tasks that share one large piece of data."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

A = TypeVar("A")
R = TypeVar("R")


class Parcel:
    """A value or a function that Dask sends as one pickle.

    Dask would send the arrays in it apart, and rebuild them at any address. C needs them aligned.
    """

    def __init__(self, content: Any) -> None:
        self.content = content

    def __call__(self, *arguments: Any) -> Any:
        return self.content(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # which comes with Dask

        return _unpack, (cloudpickle.dumps(self.content),)


def check_executor(executor: Any) -> None:
    """Refuse what is neither None nor able to take tasks."""
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}"
        )


@contextmanager
def spread(work: Callable[[A], R], executor: Any) -> Iterator[Callable[[Iterable[A]], Iterator[R]]]:
    """Yield a `map` of `work`, which holds the data and is sent once, however often it is called.

    Tasks that have not started are canceled on leaving. Without an executor it is a plain loop.
    """
    pending: deque[Any] = deque()

    def run(items: Iterable[A]) -> Iterator[R]:
        pending.extend(executor.submit(*sent, item) for item in items)
        while pending:
            result = pending[0].result()
            yield result.content if isinstance(result, Parcel) else result
            pending.popleft()

    if executor is None:
        yield partial(map, work)
        return
    with ExitStack() as stack:
        sent = _send(work, executor, stack)
        try:
            yield run
        finally:
            for future in pending:
                future.cancel()


def _send(work: Callable[[A], R], executor: Any, stack: ExitStack) -> tuple[Any, ...]:
    """Put `work` within the workers' reach, and return how a task that calls it begins."""
    client = getattr(executor, "_client", executor)  # what client.get_executor() was made from
    if hasattr(client, "scatter"):
        return _call_parcel, *client.scatter([Parcel(work)], broadcast=True, hash=False)
    if isinstance(executor, ThreadPoolExecutor):
        return (work,)
    path = Path(stack.enter_context(TemporaryDirectory(prefix="veche-")), "work")
    try:
        with path.open("wb") as file:
            pickle.dump(work, file, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError) as error:
        raise TypeError(
            f"executor cannot send a method to other processes ({error}); define it at the top of "
            "a module, or use threads or Dask"
        ) from None
    return _call_stored, path


def _unpack(pickled: bytes) -> Parcel:
    return Parcel(pickle.loads(pickled))


def _call_parcel(work: Parcel, item: Any) -> Parcel:
    return Parcel(work(item))


def _call_stored(path: Path, item: Any) -> Any:
    return _load(path)(item)


@lru_cache(maxsize=1)
def _load(path: Path) -> Any:
    if not path.exists():
        raise FileNotFoundError(
            f"a worker of executor cannot read {path}; set TMPDIR to a folder that all the "
            "machines share, or use Dask"
        )
    with path.open("rb") as file:
        return pickle.load(file)
