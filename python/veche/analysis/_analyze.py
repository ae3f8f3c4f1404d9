"""The one call: from a table to an `Analysis`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from veche._executor import check_executor
from veche._inputs import as_count, as_labels, as_seed
from veche._progress import as_callback, stage
from veche._typing import Integers, Progress, RandomState
from veche.analysis._analysis import Analysis, Known, Study, checked_count, conclude
from veche.analysis._committee import Sample
from veche.analysis._solver import Solver
from veche.committee._methods import Method
from veche.recognize._precedents import column_classes, own_column
from veche.table import Coded, Schema, Table, load

SAMPLED_ROWS = 5000
DESCRIBED_ROWS = 20_000


def analyze(
    table: Any,
    n_clusters: int | str = "auto",
    *,
    ignore: Any = (),
    truth: Any = None,
    types: Mapping[str, str] | None = None,
    members: Iterable[Any] | None = None,
    executor: Any = None,
    random_state: RandomState = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **reading: Any,
) -> Analysis:
    """Find a table's clusters by committee, and say how sure they are and why.

    Columns may hold numbers, categories and dates, with gaps, in any units. Identifiers, free text
    and constants are recognized and left out.

    Parameters
    ----------
    table : path, data frame or array
        One row per object. A file may be anything that `veche.read_table` reads.
    n_clusters : int or "auto", default "auto"
        The number of clusters. "auto" chooses up to 50, and gives 1 if there are no clusters.
    ignore : list of str
        Columns to leave out. Those of an array go by position.
    truth : str or array-like, optional
        Known classes, or the column that holds them. They are kept out of the fit, and compared
        with the result.
    types : dict, optional
        Overrules the guess at a column's kind, as in ``{"zip": "categorical"}``.
    members : list, optional
        The committee, in place of the default one: names from `veche.cluster`, functions
        ``f(X, n_clusters)`` and scikit-learn clusterers. Each gets the scaled numeric table.
    executor : concurrent.futures.Executor or Dask client, optional
        Fits the members, and is sent their sample once. The result does not depend on it.
    random_state : int, Generator or None, default 0
        Draws the members' starts, and the sample that they see of a table of over 5000 rows.
    n_threads : int, optional
        By default, every CPU that the process may use. The result does not depend on it.
    progress : bool or callable, optional
        True shows a bar; a function is called with the share done.
    **reading
        Options of `veche.read_table`, such as ``sheet`` or ``decimal``.

    Returns
    -------
    Analysis
        The labels with their confidence, the clusters' descriptions, and a model for new rows.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 3)) + 8 * (np.arange(200) % 2)[:, None]
    >>> analysis = analyze(X)
    >>> analysis.n_clusters, analysis.labels[:4]
    (2, array([0, 1, 0, 1]))
    """
    if unknown := reading.keys() - (load.__kwdefaults__ or {}):
        raise TypeError(f"analyze() got an unexpected keyword argument {min(unknown)!r}")
    if n_clusters is None or (isinstance(n_clusters, str) and n_clusters != "auto"):
        raise ValueError(f"n_clusters is {n_clusters!r}; pass a number or 'auto'")
    if n_threads is not None and as_count(n_threads, "n_threads", least=-1) < 1:
        n_threads = None if n_threads == -1 else as_count(n_threads, "n_threads")
    check_executor(executor)
    methods, seed, report = _methods(members), as_seed(random_state), as_callback(progress)
    source = load(table, **reading)
    given = None if n_clusters == "auto" else checked_count(n_clusters, len(source.frame))
    (truth,) = own_column(source, truth, "table", "truth") or [truth]
    known = _known_classes(source, truth)
    left_out = [ignore] if _is_name(ignore) else [] if ignore is None else list(ignore)
    schema = Schema.fit(source, ignore=left_out + [truth] * _is_name(truth), types=types)
    _check_columns(source, schema)
    coded = schema.encode(source)
    report(0.1)

    sampled, described = _draw(coded, seed)
    n_levels = np.array([len(column.levels) for column in schema.categorical], np.int64)
    sample = Sample(Coded(coded.numbers[sampled], coded.codes[sampled]), n_levels, methods, seed)
    solver = Solver(sample, n_threads)
    choice = None
    if given is None:
        choice = solver.choose(as_callback(stage(report, 0.1, 0.8)), executor)
        given = choice.alternatives[0].n_clusters if choice.structure else 1
    elif executor is not None:
        solver.prepare(given, executor)
    analysis = conclude(
        Study(source, schema, coded, sampled, described, solver, choice, known), given
    )
    report(1.0)
    return analysis


def _methods(members: Iterable[Any] | None) -> list[Method] | None:
    if members is None:
        return None
    alone = isinstance(members, str) or hasattr(members, "fit_predict") or callable(members)
    methods = [Method(member) for member in ([members] if alone else members)]
    if not methods:
        raise ValueError("members is empty; list some methods, or pass None for the default ones")
    return methods


def _check_columns(table: Table, schema: Schema) -> None:
    if len(table.frame) == 1:
        raise ValueError(f"{table.name} has only one row, so there is nothing to cluster")
    if all(len({*column.bounds, *column.levels}) < 2 for column in schema.columns):
        kinds = ", ".join(f"{c.name!r} is {c.kind} ({c.reason})" for c in schema.columns[:5])
        raise ValueError(
            f"{table.name} has no column to cluster by, as none in use varies: {kinds}"
        )
    for column in schema.numeric:
        if column.bounds and np.isinf(column.bounds[1] - column.bounds[0]):
            raise ValueError(
                f"{table.name}, column {column.name!r}: its range overflows; rescale it"
            )


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int | np.integer)


def _known_classes(table: Table, truth: Any) -> Known | None:
    if truth is None:
        return None
    if not _is_name(truth):
        return Known("truth", *as_labels(truth, "truth", len(table.frame)))
    return Known(table.find(truth), *column_classes(table, truth))


def _draw(coded: Coded, seed: int) -> tuple[Integers, Integers]:
    """Return the rows for the committee, and a superset for the descriptions.

    Rows that are mostly gaps would be filled alike and form a false cluster, so they stay out if
    they are the exception.
    """
    n_known = (~np.isnan(coded.numbers)).sum(axis=1) + (coded.codes >= 0).sum(axis=1)
    eligible = n_known >= np.median(n_known[n_known > 0]) / 2
    order = np.random.default_rng(seed).permutation(len(n_known))
    sampled = np.sort(order[eligible[order]][:SAMPLED_ROWS])
    return sampled, np.union1d(sampled, order[:DESCRIBED_ROWS])
