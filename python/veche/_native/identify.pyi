from typing import Any, TypeAlias

from veche._typing import Booleans, Floats, Integers, Progress, Reals

_Outputs: TypeAlias = tuple[Any, ...]  # coef, rank, condition, residual
_Stream: TypeAlias = tuple[int, int, bool, int, Floats]  # p, m, is_complex, n_rows, state
_Model: TypeAlias = tuple[Integers, Reals, Floats, Reals]  # exponents, shift, scale, coef
_Report: TypeAlias = tuple[Integers, Booleans, Integers, Floats, Floats, Reals, Reals]

def lstsq_plain(
    A: object, b: object, ridge: float, n_threads: int | None, progress: Progress
) -> tuple[Floats, int, float, float] | None: ...
def lstsq(
    A: Reals,
    B: Reals,
    n_problems: int,
    is_complex: bool,
    weights: Floats | None,
    ridge: float,
    rcond: float,
    outputs: _Outputs,
    n_threads: int | None,
    progress: Progress,
) -> None: ...
def pinv(
    A: Reals,
    n_problems: int,
    is_complex: bool,
    rcond: float,
    inverse: Reals,
    n_threads: int | None,
    progress: Progress,
) -> None: ...
def stream_size(n_terms: int, n_targets: int, is_complex: bool) -> int: ...
def add(
    fields: _Stream, A: Reals, B: Reals, weights: Floats | None, n_threads: int | None
) -> None: ...
def merge(fields: _Stream, other_fields: _Stream) -> None: ...
def solve(fields: _Stream, ridge: float, rcond: float, outputs: _Outputs) -> None: ...
def fit(
    arrays: _Model,
    figures: _Report,
    X: Reals,
    Y: Reals,
    labels: Integers | None,
    weights: Floats | None,
    ridge: float,
    n_threads: int | None,
    progress: Progress,
) -> None: ...
def fit_blocks(
    arrays: _Model, figures: _Report, blocks: object, ridge: float, progress: Progress
) -> None: ...
def predict(
    arrays: _Model, X: Reals, labels: Integers | None, values: Reals, n_threads: int | None
) -> None: ...
def run(
    equations: list[tuple[Any, ...]], past: Reals, now: Reals, clusters: Integers, flags: Integers
) -> None: ...
