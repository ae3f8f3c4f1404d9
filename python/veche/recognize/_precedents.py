"""From the caller's table and labels to one matrix of rows, and a class number for each."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from veche._inputs import as_array, as_labels, as_matrix
from veche._typing import Booleans, Integers, Reals
from veche._warnings import warn

if TYPE_CHECKING:
    from veche.table import Coded, Column, Schema, Table

Labels: TypeAlias = np.ndarray[Any, Any]
Types: TypeAlias = Mapping[str, str] | None

_BLOCK_CELLS = 1 << 20


class Layout(NamedTuple):
    """The columns that a classifier reads. A row has the numbers first, then the level codes."""

    n_numeric: int
    schema: Schema | None = None  # None for an array of numbers

    @property
    def n_levels(self) -> list[int]:
        """The number of levels in each categorical column."""
        return [len(column.levels) for column in self.schema.categorical] if self.schema else []

    @property
    def width(self) -> int:
        """The number of columns used."""
        return self.n_numeric + len(self.n_levels)

    def column(self, j: int) -> Column:
        """Return a used column. An array's are named x1, x2, ..."""
        from veche.table import Column

        if self.schema is None:
            return Column(f"x{j + 1}", "numeric", "numbers")
        p = self.n_numeric
        return self.schema.numeric[j] if j < p else self.schema.categorical[j - p]

    def read(self, X: Any) -> Reals:
        """Return the rows of a table that is like the fitted one."""
        if self.schema:
            numbers, codes = self.schema.encode(X)
            return np.hstack([numbers, codes]) if codes.size else numbers
        if isinstance(X, str | os.PathLike | dict) or hasattr(X, "spelled_blocks"):
            from veche.table import load

            X = load(X).frame
        rows = as_matrix(X)
        if rows.shape[1] != self.n_numeric:
            raise ValueError(
                f"X has {rows.shape[1]} columns, but the classifier was fitted on {self.n_numeric}"
            )
        return rows

    def coded(self, rows: Reals) -> Coded:
        """Return the numbers and the codes apart."""
        from veche.table import Coded

        numbers, codes = np.hsplit(rows, [self.n_numeric])
        return Coded(numbers.astype(np.float64, order="F"), codes.astype(np.int32, order="F"))

    def gaps(self, rows: Reals) -> Booleans:
        """Tell which cells are empty, or hold a level that the fit did not see."""
        return np.hstack([np.isnan(rows[:, : self.n_numeric]), rows[:, self.n_numeric :] < 0])


class Precedents(NamedTuple):
    """The rows that have a class."""

    layout: Layout
    rows: Reals
    labels: Integers  # positions in `classes`
    classes: Labels
    has_class: Booleans  # per row of the caller's

    def take(self, which: Integers | Booleans) -> Precedents:
        """Return some of the rows."""
        return self._replace(rows=self.rows[which], labels=self.labels[which])


def gather(X: Any, y: Any, ignore: Iterable[str], types: Types) -> Precedents:
    """Read the arguments that every classifier takes."""
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    is_named = isinstance(y, str | int | np.integer)
    if not (is_named or ignored or types) and _is_array(X):
        rows = as_matrix(X)
        layout, (labels, classes) = Layout(rows.shape[1]), _classes(y, len(rows))
    else:
        from veche.table import load

        table = load(X)
        labels, classes = column_classes(table, y) if is_named else _classes(y, len(table.frame))
        layout = _lay_out(table, ignored + ([y] if is_named else own_column(table, y)), types)
        rows = layout.read(table)
    has_class = labels >= 0
    if not rows.size:
        raise ValueError(f"X has no {'columns' if len(rows) else 'rows'}")
    name, k = repr(y) if isinstance(y, str) else "y", len(classes)
    if k == 0:
        raise ValueError(f"{name} has no value, so no class can be learned")
    if classes.dtype.kind == "f" and (classes != classes.round()).any():
        check_class_count(name, k, int(has_class.sum()), 10)
    precedents = Precedents(layout, rows, labels, classes, has_class)
    if has_class.all():
        return precedents
    check_finite(rows)  # while the rows still have the caller's numbers
    warn(f"{np.sum(~has_class):,} of {len(rows):,} rows have no class, and were left out")
    return precedents.take(has_class)


def column_classes(table: Table, name: Any) -> tuple[Integers, Labels]:
    """Code a column of classes. Spellings that differ only in case or spacing are one class."""
    from veche.table._cells import fold, spell

    name = table.find(name)
    is_known = table.frame[name].notna().to_numpy()
    codes, found = _as_given(table)[name][is_known].factorize()
    values, keys = np.asarray(found), [fold(spell(value)) for value in found]
    rarest_first = np.argsort(-np.bincount(codes), kind="stable")[::-1]
    commonest = {keys[code]: code for code in rarest_first}
    names = values[[commonest[key] for key in keys]]
    if names.dtype.kind == "f" and (table.path or not is_known.all()):
        is_whole = np.all((abs(names) < 2**53) & (names == names.round()))
        names = names.astype(np.int64) if is_whole else names  # a gap had made them floats
    merged, classes = as_labels(names, keep_minus_one=True)
    labels = np.full(len(is_known), -1, np.int64)
    labels[is_known] = merged[codes]
    return labels, classes


def as_objects(classes: Labels) -> Labels:
    """Return the labels as Python's values. NumPy would turn nanoseconds into integers."""
    if classes.dtype.kind not in "mM" or not isinstance(classes.item(0), int):
        return classes.astype(object)
    coarse = classes.astype(f"{classes.dtype.kind}8[us]")
    return coarse.astype(object) if (coarse == classes).all() else np.fromiter(classes, object)


def check_class_count(name: str, k: int, n: int, allowed: int, most: float = np.inf) -> None:
    """Refuse over `most` classes, and over `allowed` with under two rows to a class."""
    if k > min(most, max(allowed, n / 2)):
        raise ValueError(
            f"{name} has {k:,} classes in {n:,} rows, too many to learn; if it is a measurement, "
            "group its values, or model it with veche identify"
        )


def check_finite(rows: Reals) -> None:
    """Refuse an infinity. NaN is a gap."""
    if np.isinf(rows).any():
        row, column = np.argwhere(np.isinf(rows))[0]
        raise ValueError(
            f"X has an infinite value at row {row}, column {column}; replace it or drop the row"
        )


def by_blocks(function: Callable[[Reals], Any], rows: Reals, width: int) -> Any:
    """Apply a function that needs `width` numbers for each row, in bounded memory."""
    check_finite(rows)
    step = _BLOCK_CELLS // width + 1
    return np.concatenate([function(rows[i : i + step]) for i in range(0, len(rows) or 1, step)])


def thinned(labels: Integers, most: int, per_class: int = 20) -> Integers:
    """Return the first `most` rows, and later ones of any class that would have too few."""
    order = np.argsort(labels, kind="stable")
    ranks = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[(order < most) | (ranks < per_class)])


def _is_array(X: Any) -> bool:
    if isinstance(X, str | os.PathLike) or hasattr(X, "columns"):
        return False
    return as_array(X, "X").dtype.kind in "biufc"


def _classes(y: Any, n_rows: int) -> tuple[Integers, Labels]:
    """Code the labels. -1 is a class like any, unless they are a clustering's."""
    return as_labels(y, "y", n_rows, keep_minus_one=not hasattr(y, "n_clusters"))


def own_column(table: Table, y: Any, rows: str = "X", labels: str = "y") -> list[Any]:
    """Return the column that a Series of labels was taken from, if the table still has it."""
    import pandas as pd

    from veche.table._table import as_name

    if not isinstance(y, pd.Series):
        return []
    index = table.frame.index
    if not y.index.equals(index) and y.index.isin(index).all():
        raise ValueError(
            f"{labels} has the index of {rows} in another order; pass {labels}.loc[{rows}.index] "
            f"to match rows by index, or {labels}.to_numpy() to match them by position"
        )
    name, given = as_name(y.name), _as_given(table)
    return [name] if name in given and given[name].equals(y) else []


def _as_given(table: Table) -> Any:
    """Return the caller's own data frame, or else the one read from a file."""
    return table.frame if table.path else table.original


def _lay_out(table: Table, ignored: list[Any], types: Types) -> Layout:
    from veche.table import Schema

    schema = Schema.fit(table, ignore=ignored, types=types)
    if not schema.numeric + schema.categorical:
        kinds = ", ".join(f"{c.name!r} is {c.kind} ({c.reason})" for c in schema.columns[:5])
        raise ValueError(f"{table.name} has no column to recognize by: {kinds}; give one a type")
    return Layout(len(schema.numeric), schema)
