"""What ``veche identify`` does to a table: pick the inputs, hold out rows, fit and compare."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from veche._inputs import as_seed
from veche._text import printable
from veche._typing import Booleans, Floats, Integers
from veche._warnings import silenced
from veche.identify._categories import flag_unseen, indicators, objection
from veche.identify._graph import Clusters, as_lag
from veche.identify._local import fit
from veche.identify._model import NeighborhoodModel
from veche.identify._system import Run
from veche.table import Column, Schema, Table
from veche.table._cells import count, is_number
from veche.table._table import listed

_HELD_OUT = 5  # one row in so many
_FREE_RUN = 2000  # steps


class Study:
    """Local models of one column, beside one global model, both fitted on the same rows.

    Attributes
    ----------
    model, baseline : LocalModel
        With and without clusters.
    inputs : list of str
        The numeric columns besides the target, then the categorical ones that tell of it.
    left_out : dict of str to str
        The reason for each other column.
    train, test : ndarray of bool
        The rows fitted and those held out. A row with a gap, or with too little past, is neither.
    by_time : bool
        Whether the latest rows were held out, and not random ones.
    errors : dict of str to (float, float)
        The RMSE of `baseline` and `model` on ``train``, on ``test`` and, with lags, in a
        ``free_run`` over the start of the test rows. NaN if there is none.
    """

    def __init__(
        self,
        table: Table,
        target: str,
        *,
        ignore: Sequence[str],
        types: Mapping[str, str],
        degree: int,
        n_clusters: Clusters,
        lags: int,
        random_state: int,
        **options: Any,
    ) -> None:
        self.table, self.target = table, table.find(target)
        self.degree, self.lags, self.random_state = degree, as_lag(lags), random_state
        self.warnings: list[str] = []
        if self.target in map(table.find, ignore):
            raise ValueError(f"{self.target!r} is the target, so it cannot be ignored")
        if table.frame[self.target].dtype.kind not in "fiubM" and not any(
            map(is_number, table.cells(self.target))
        ):
            raise ValueError(
                f"{self.target!r} holds no numbers; to predict classes, use veche recognize"
            )
        schema = Schema.fit(table, ignore=ignore, types={**types, self.target: "numeric"})
        numbers, codes = _encoded(schema, table)
        times = self._choose_columns(schema, numbers)
        data = {name: numbers[name] for name in [*self.inputs, self.target]}
        self.actual = data[self.target]
        self._split(self._complete(data), times)
        levels = self._choose_categories(schema, codes, data, options["n_threads"])
        self._check_inputs(schema)
        data |= levels
        self._skip(self._complete(data))

        rows = np.flatnonzero(self.train)
        rows = np.arange(rows[-1] + 1) if lags else rows[times[rows].argsort(kind="stable")]
        fitted = {name: values[rows] for name, values in data.items()}
        options |= {"degree": degree, "lags": lags, "random_state": random_state}
        options["indicators"] = list(levels)
        with silenced():  # gaps and shortfalls are told once, in `warnings`
            self.model = fit(
                fitted, self.target, n_clusters=n_clusters, shuffle=not self.by_time, **options
            )
            self.baseline = fit(fitted, self.target, **options)
            self._score(data, options["n_threads"])
        # A cluster need not hold every level, so only all the rows can show terms to be dependent.
        self.warnings += self.model.equation.shortfalls(ridge=bool(levels))
        self.warnings += self.baseline.equation.shortfalls() if levels else []
        if n_clusters not in ("auto", self.model.n_clusters):
            self.warnings.append(
                f"The inputs have too few distinct rows for {n_clusters} clusters."
            )
        read = [*self.inputs, *self.model._needed(with_past=True)]
        kept = [c if c.name in read else Column(c.name, "ignored", "") for c in schema.columns]
        schema = Schema(kept, table.style, table.has_header)
        self.model._schema = schema.to_json()
        flag_unseen(self.run, schema, codes)

    def rmse(self, predicted: Floats, rows: Booleans) -> float:
        """Return the root mean square error over some rows."""
        errors = (self.actual - predicted)[rows]
        return (
            float(np.hypot.reduce(errors, initial=0) / len(errors) ** 0.5) if rows.any() else np.nan
        )

    def as_columns(self) -> dict[str, Any]:
        """Return the columns that predictions.csv adds."""
        split = np.select([self.train, self.test], ["train", "test"], "skipped")
        return self.run.as_columns() | {"residual": self.actual - self.predicted, "split": split}

    def clusters(self) -> list[dict[str, Any]]:
        """Return each cluster's equation, center, rows and errors."""
        equation, coef = self.model.equation, self.model.coef
        return [
            {
                "equation": formulas[0],
                "coef": coef[c].tolist(),
                "center": dict(zip(equation.reads, equation.centers[c].tolist(), strict=True)),
                "rank": int(equation.rank[c]),
                "condition": float(equation.condition[c]),
                "n_train": int(equation.sizes[c]),
                "n_test": int(np.sum(self.test & (self.labels == c))),
                "train_rmse": self.rmse(self.predicted, self.train & (self.labels == c)),
                "test_rmse": self.rmse(self.predicted, self.test & (self.labels == c)),
            }
            for c, formulas in enumerate(equation.formulas())
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return all but the per-row results, as values that JSON can hold."""
        choice = self.model.choice
        fields = ("target", "inputs", "left_out", "degree", "lags", "by_time", "warnings")
        result = {name: getattr(self, name) for name in fields} | {
            "n_rows": len(self.actual),
            "n_train": int(self.train.sum()),
            "n_test": int(self.test.sum()),
            "n_clusters": self.model.n_clusters,
            "rmse": {rows: {"global": a, "clustered": b} for rows, (a, b) in self.errors.items()},
            "terms": self.model.terms,
            "clusters": self.clusters(),
            "choice": choice
            and {"n_clusters": choice.n_clusters, "rmse": choice.rmse, **choice.indices},
        }
        return {name: _plain(value) for name, value in result.items()}

    def summary(self) -> str:
        """Return the equations and the errors."""
        k = count(self.model.n_clusters, "cluster")
        fitted = count(int(self.train.sum()), "row")
        held = count(int(self.test.sum()), "latest row" if self.by_time else "random row")
        lines = [
            f"{printable(self.target)}: {k}, fitted on {fitted} and tested on {held}",
            f"\n{self.model}\n\n{'RMSE':<10}{'one model':>12}{'clustered':>12}",
        ]
        lines += [
            f"{rows.replace('_', ' '):<10}{a:>12.4g}{b:>12.4g}".replace("nan", "  -")
            for rows, (a, b) in self.errors.items()
        ]
        return "\n".join(lines + ([f"\n{self.model.choice}"] if self.model.choice else []))

    def _choose_columns(self, schema: Schema, numbers: dict[str, Floats]) -> Floats:
        """Set `inputs`, `left_out` and `by_time`, and return each row's time."""
        others = [column for column in schema.columns if column.name != self.target]
        clocks = [
            c.name
            for c in others
            if c.kind == "date"
            or (self.lags and c.kind == "numeric" and _is_clock(numbers[c.name]))
        ]
        self.left_out = {
            c.name: "the time" if c.name in clocks else f"{c.kind}: {c.reason}"
            for c in others
            if c.name in clocks or c.kind != "numeric"
        }
        self.inputs = [column.name for column in others if column.name not in self.left_out]
        self.by_time = bool(self.lags or clocks)
        if not clocks:
            return np.arange(len(self.table.frame), dtype=float)
        steps = np.diff(numbers[clocks[0]])
        if self.lags and (steps < 0).any():
            place = self.table.place(int(np.argmax(steps < 0)) + 1)
            raise ValueError(
                f"{self.table.name}, {place}, column {clocks[0]!r}: time runs backward, and --lags "
                "needs the oldest row first; sort the rows, or --ignore the column"
            )
        if self.lags and len(steps) and (n := int(np.sum(steps > 1.5 * np.median(steps)))):
            self.warnings.append(
                f"Lags count rows, but {clocks[0]!r} has {count(n, 'longer step')}."
            )
        return numbers[clocks[0]]

    def _choose_categories(
        self,
        schema: Schema,
        codes: dict[str, Integers],
        data: dict[str, Floats],
        n_threads: int | None,
    ) -> dict[str, Floats]:
        """Make inputs of the categories that tell of the target, and return their indicators."""
        levels: dict[str, Floats] = {}
        known = data | {self.target: np.where(self.test, np.nan, self.actual)}
        options = {"degree": self.degree, "lags": self.lags, "n_threads": n_threads}
        for column in schema.categorical:
            new = indicators(column, codes[column.name])
            if why := objection(known, self.target, levels, new, options):
                self.left_out[column.name] += f"; {why}"
            else:
                del self.left_out[column.name]
                self.inputs.append(column.name)
                levels |= new
        return levels

    def _check_inputs(self, schema: Schema) -> None:
        advice = "--type COL=numeric makes a column of numbers an input"
        if not (self.inputs or self.lags):
            why = "".join(f"; {x!r} is left out ({it})" for x, it in [*self.left_out.items()][:3])
            raise ValueError(f"{self.table.name} has no column to be an input{why}; {advice}")
        if names := [column.name for column in schema.columns if column.kind == "identifier"]:
            self.warnings.append(f"Left out as identifiers: {listed(names)}; {advice}.")

    def _complete(self, data: dict[str, Floats]) -> Integers:
        """Return the rows that have no gap, nor one in the rows that they read."""
        gaps = np.any([np.isnan(values) for values in data.values()], axis=0).cumsum()
        rows = np.arange(self.lags, len(gaps))
        usable: Integers = rows[gaps[rows] == np.r_[0, gaps][rows - self.lags]]
        if not len(usable):
            past = f" after {self.lags} complete ones" if self.lags else ""
            raise ValueError(
                f"{self.table.name} has no complete row{past}; --ignore sparse columns"
            )
        return usable

    def _skip(self, usable: Integers) -> None:
        if skipped := np.setdiff1d(np.arange(self.lags, len(self.actual)), usable).tolist():
            self.train[skipped] = self.test[skipped] = False
            self.warnings.append(
                f"Gaps or rare levels keep {count(len(skipped), 'row')} out of the fit and the "
                f"errors, from {self.table.place(skipped[0])}; predictions.csv marks them skipped."
            )

    def _split(self, usable: Integers, times: Floats) -> None:
        if not self.by_time:
            usable = np.random.default_rng(as_seed(self.random_state)).permutation(usable)
        elif not self.lags:
            usable = usable[times[usable].argsort(kind="stable")]
        parts = np.split(usable, [len(usable) - len(usable) // _HELD_OUT])
        self.train, self.test = (np.isin(np.arange(len(times)), part) for part in parts)

    def _score(self, data: dict[str, Floats], n_threads: int | None) -> None:
        self.run = self.model.assess(data, n_threads=n_threads)
        self.predicted = self.run.values[self.target].to_numpy()
        self.labels = self.run.clusters[self.target].to_numpy()
        both = self.baseline.predict(data, n_threads=n_threads), self.predicted
        self.errors = {
            name: [self.rmse(predicted, rows) for predicted in both]
            for name, rows in [("train", self.train), ("test", self.test)]
        }
        self.free_run = np.full(len(self.actual), np.nan)
        if not (self.lags and self.test.any()):
            return
        start = int(self.test.argmax())
        stop = start + int(np.argmin([*self.test[start : start + _FREE_RUN], False]))
        record = {name: values[start - self.lags : stop] for name, values in data.items()}
        is_run = np.isin(np.arange(len(self.actual)), np.arange(start, stop))
        self.errors["free_run"] = []
        for model in self.baseline, self.model:
            run = model.simulate(record)
            self.free_run[start:stop] = run.values[self.target][self.lags :]
            self.errors["free_run"].append(self.rmse(self.free_run, is_run))
        if run.diverged:
            self.warnings.append("Fed its own predictions, the model diverges; try a lower degree.")


def assess(model: NeighborhoodModel, table: Table, n_threads: int | None) -> Run:
    """Apply a model to a table, whose columns may be spelled otherwise than in the fitted one."""
    if model._schema:
        schema = Schema.from_json(model._schema)
        numbers, codes = _encoded(schema, table)
        for column in schema.categorical:
            numbers |= indicators(column, codes[column.name])
    else:
        found = {name: table.find(name) for name in model._needed(with_past=True)}
        others = table.frame.columns.difference(list(found.values()))
        schema = Schema.fit(table, ignore=others, types=dict.fromkeys(found.values(), "numeric"))
        numbers, codes = _encoded(schema, table)
        numbers = {name: numbers[column] for name, column in found.items()}
    run = model.assess(numbers, n_threads=n_threads)
    flag_unseen(run, schema, codes)
    return run


def _encoded(schema: Schema, table: Table) -> tuple[dict[str, Floats], dict[str, Integers]]:
    numbers, codes = schema.encode(table)
    return (
        {column.name: numbers[:, j] for j, column in enumerate(schema.numeric)},
        {column.name: codes[:, j].astype(np.int64) for j, column in enumerate(schema.categorical)},
    )


def _is_clock(values: Floats) -> bool:
    """Tell whether a column always rises, and nearly always by the same step."""
    steps = np.diff(values)
    return bool(len(steps) > 4 and steps.min() > 0 and np.mean(steps < 1.01 * steps.min()) > 0.9)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_plain(item) for item in np.asarray(value, object).tolist()]
    return None if isinstance(value, float) and not np.isfinite(value) else value
