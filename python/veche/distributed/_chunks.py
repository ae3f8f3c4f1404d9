"""A Dask array or data frame as chunks of whole rows, and the passes that a fit makes over them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from veche._executor import Parcel
from veche._native import blocks as native
from veche._typing import Floats, Integers
from veche.identify._lstsq import Numbers, as_numbers, as_parts

_MERGED_AT_ONCE = 32


def as_dask_matrix(X: Any, name: str, dtype: Any = None) -> Any:
    """Return a 2-D Dask array whose chunks are whole rows of `dtype`.

    By default that is float32 for float32, complex128 for any complex type, and else float64.
    """
    if not hasattr(type(X), "to_delayed") or not hasattr(X, "ndim"):
        raise TypeError(
            f"{name} must be a Dask array or data frame, not {type(X).__name__}; for data in "
            "memory, use veche.cluster or veche.identify"
        )
    is_frame = hasattr(X, "columns")
    if X.ndim != 2 or X.shape[1] == 0:
        raise ValueError(f"{name} must be 2-D, with one row per object and at least one column")
    for column, kind in X.dtypes.items() if is_frame else [(0, X.dtype)]:
        if kind.kind not in "biufc":
            raise TypeError(f"{name} has {kind} in column {column!r}, where numbers are needed")
    kinds = list(X.dtypes) if is_frame else [X.dtype]
    if any(kind.kind == "c" for kind in kinds):
        dtype = np.complex128
    elif dtype is None:
        dtype = np.float32 if all(kind == np.float32 for kind in kinds) else np.float64
    if is_frame:  # whose values lie column by column, and would be copied at each pass
        return X.astype(dtype).to_dask_array().map_blocks(np.ascontiguousarray, dtype=dtype)
    if np.isnan(X.shape[1]):
        X = X.copy().compute_chunk_sizes()
    return (X if X.numblocks[1] == 1 else X.rechunk({1: -1})).astype(dtype)


def as_dask_pair(X: Any, y: Any) -> Sequence[Any]:
    """Return `as_dask_matrix` of both, in one type, and from one graph where that matters.

    Dask plans each frame alone, and two runs of a merge or a shuffle order the rows differently.
    """
    pair = as_dask_matrix(X, "X", np.float64), as_dask_matrix(y, "y", np.float64)
    dtype, q = np.result_type(*(matrix.dtype for matrix in pair)), X.shape[1]
    if hasattr(X, "columns") and hasattr(y, "columns") and X.npartitions == y.npartitions:
        meta = np.empty((0, q + y.shape[1]), dtype)
        both = X.astype(dtype).map_partitions(
            _side_by_side, y.astype(dtype), align_dataframes=False, meta=meta
        )
        pair = both[:, :q].map_blocks(np.copy, "C"), both[:, q:].map_blocks(np.copy, "C")
    pair = pair[0].astype(dtype), pair[1].astype(dtype)
    return dask.persist(*pair) if on_cluster() else pair


def on_cluster() -> bool:
    """Tell whether results can be kept on workers. A local scheduler would gather them here."""
    return hasattr(getattr(dask.base.get_scheduler(), "__self__", None), "scatter")


def each(function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    """Return the results of a function over delayed chunks and their other arguments."""
    return list(dask.compute(*map(dask.delayed(function), *arguments)))


def divide(places: Integers, sizes: Sequence[int]) -> list[Integers]:
    """Return, for each chunk, the positions within it of some ascending row numbers."""
    firsts = np.cumsum([0, *sizes[:-1]])
    groups = np.split(places, np.searchsorted(places, firsts[1:]))
    return [group - first for group, first in zip(groups, firsts, strict=True)]


class Chunks:
    """Finite rows in chunks. One pass finds their sizes, and any value that is not finite.

    Attributes
    ----------
    lazy : dask array
        The rows with known sizes, on the caller's own graph, so that it pins no memory.
    parts, sizes, firsts : list
        Each chunk that has rows, as a delayed value; their number; and the place of the first.
    """

    def __init__(self, matrix: Any, name: str, columns: Any) -> None:
        parts = _parts_of(matrix)
        sizes, faults = zip(*each(_inspect, parts), strict=True)
        firsts = np.cumsum([0, *sizes]).tolist()
        for first, fault in zip(firsts, faults, strict=False):
            if fault:
                row, j, what = fault
                column = j if columns is None else columns.tolist()[j]
                raise ValueError(
                    f"{name} has {what} at row {first + row}, column {column!r}; "
                    "replace it or drop the row"
                )
        if firsts[-1] == 0:
            raise ValueError(f"{name} has no rows")
        self.lazy = da.Array(matrix.dask, matrix.name, (sizes, matrix.chunks[1]), matrix.dtype)
        self.parts, self.sizes, self.firsts = (
            [values[i] for i in np.flatnonzero(sizes)] for values in (parts, sizes, firsts)
        )

    def take(self, places: slice | Integers, *others: Sequence[Any]) -> list[Numbers]:
        """Fetch the rows at some ascending places, and in the same pass those of other parts."""
        places = np.arange(len(self.lazy))[places] if isinstance(places, slice) else places
        wanted = [(i, own) for i, own in enumerate(divide(places, self.sizes)) if len(own)]
        take = dask.delayed(_take)
        pieces = [[take(parts[i], own) for i, own in wanted] for parts in (self.parts, *others)]
        return list(map(np.vstack, dask.compute(*pieces)))

    def cut_like(self, other: Chunks) -> list[Any]:
        """Return the rows in parts of another's sizes."""
        if self.sizes == other.sizes:
            return self.parts
        pieces = [
            da.from_delayed(part, (size, self.lazy.shape[1]), self.lazy.dtype)
            for part, size in zip(self.parts, self.sizes, strict=True)
        ]
        recut = da.concatenate(pieces).rechunk({0: tuple(other.sizes)})
        return _parts_of(recut)

    def asker(self, *others: Sequence[Any]) -> native.Asker:
        """Return the means for C to ask every chunk. `others` are the parts of y and the labels."""

        def ask(request: Floats, size: int) -> Floats:
            answer = dask.delayed(partial(_answer, request, size))
            merge = dask.delayed(partial(_merge, request))
            replies = list(map(answer, self.firsts, self.parts, *others))
            while len(replies) > _MERGED_AT_ONCE:
                starts = range(0, len(replies), _MERGED_AT_ONCE)
                replies = [merge(*replies[i : i + _MERGED_AT_ONCE]) for i in starts]
            return _merge(request, *dask.compute(*replies))

        return native.Asker(ask)


def map_rows(predict: Callable[[Any], Any], X: Any, dtype: Any, tail: tuple[int, ...] = ()) -> Any:
    """Predict lazily, a chunk at a time. The result for a row has this `dtype` and shape."""
    rows = as_dask_matrix(X, "X")
    predict(np.empty((0, rows.shape[1]), rows.dtype))  # wrong columns fail now, and not later
    return da.map_blocks(
        partial(_predict, Parcel(predict)),
        rows,
        chunks=(rows.chunks[0], *tail),
        drop_axis=[] if tail else [1],
        meta=np.empty((0,) * (1 + len(tail)), dtype),
    )


def _parts_of(matrix: Any) -> list[Any]:
    if on_cluster():  # optimizing would drop the futures that keep the chunks
        return list(matrix.persist().to_delayed(optimize_graph=False).ravel())
    return list(matrix.to_delayed().ravel())


def _side_by_side(X: Any, y: Any) -> Numbers:
    if len(X) != len(y):
        raise ValueError(
            f"a partition has {len(X)} rows in X and {len(y)} in y; take both from one frame, or "
            "pass y.to_dask_array()"
        )
    return np.hstack([X, y])


def _predict(predict: Callable[[Any], Any], chunk: Any, block_id: tuple[int, ...]) -> Any:
    try:
        return predict(chunk)
    except ValueError as error:
        raise ValueError(f"in chunk {block_id[0]}, {error}") from None


def _inspect(chunk: Any) -> tuple[int, tuple[int, int, str] | None]:
    rows = as_numbers(chunk, "X")
    if (is_finite := np.isfinite(rows)).all():
        return len(rows), None
    row, column = np.argwhere(~is_finite)[0].tolist()
    what = "a gap (NaN)" if np.isnan(rows[row, column]) else "an infinite value"
    return len(rows), (row, column, what)


def _take(chunk: Any, places: Integers) -> Numbers:
    return as_numbers(chunk[places], "X")


def _answer(
    request: Floats, size: int, first: int, X: Any, Y: Any = None, labels: Integers | None = None
) -> Floats:
    reply, outputs = np.empty(size), None if Y is None else as_parts(as_numbers(Y, "y"))
    labels = None if labels is None else _aligned(labels)
    native.answer(_aligned(request), first, as_parts(as_numbers(X, "X")), outputs, labels, reply)
    return reply


def _merge(request: Floats, *replies: Floats) -> Floats:
    merged = replies[0].copy()
    for later in replies[1:]:
        native.merge(_aligned(request), _aligned(later), merged)
    return merged


def _aligned(array: Any) -> Any:
    """Return an array that came from another process as C needs it; see `Parcel`."""
    return np.require(array, requirements="A")
