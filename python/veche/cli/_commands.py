"""What each command does. Results go to standard output, and all else to standard error."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import veche
from veche._files import replacing
from veche._progress import as_callback, stage
from veche._text import printable
from veche.cli._arguments import as_flags, reading_options
from veche.cli._process import tell
from veche.table import Schema, Table, load, write_csv
from veche.table._cells import count
from veche.table._table import listed


def analyze(options: Namespace) -> None:
    """Write labels.csv, report.html and model.veche, and print a summary."""
    progress = as_callback(sys.stderr.isatty())
    table, types = _read(options), dict(options.type)
    if options.dry_run:
        ignored = options.ignore + ([options.truth] if options.truth else [])
        _show_columns(table, Schema.fit(table, ignore=ignored, types=types), options.json)
        return
    paths = _paths(options, "clusters", "labels.csv")
    with ExitStack() as stack:
        stack.callback(progress, 1.0)  # wipes the bar before any message
        labels, report, model = stack.enter_context(replacing(*paths, keeping=[table.path]))
        progress(0.25)
        analysis = veche.analyze(
            table,
            options.k or "auto",
            ignore=options.ignore,
            truth=options.truth,
            types=types,
            random_state=options.seed,
            n_threads=options.threads,
            progress=stage(progress, 0.25, 0.75),
        )
        with _output(labels) as stream:
            write_csv(table, analysis.assignment.as_columns(), stream)
        progress(0.9)
        analysis.report(report)
        analysis.save(model)
    _conclude(analysis, paths, options.json)


def identify(options: Namespace) -> None:
    """Write predictions.csv, report.html and model.veche, and print the equations and errors."""
    from veche.identify._study import Study
    from veche.report._identification import render

    own = {"degree": options.degree, "n_clusters": options.k or "auto", "lags": options.lags}
    _study(options, "model", partial(Study, **own), render)


def recognize(options: Namespace) -> None:
    """Write predictions.csv, report.html and model.veche, and print the accuracies."""
    from veche.recognize._study import Study
    from veche.report._recognition import render

    _study(options, "classes", partial(Study, members=options.members or None), render)


def predict(options: Namespace) -> None:
    """Write the rows with their clusters, classes or predicted values."""
    model, table = veche.load(options.model), _read(options)
    with _output(options.output, table.path, options.model) as stream:
        if isinstance(model, veche.identify.NeighborhoodModel):
            from veche.identify._study import assess

            result = assess(model, table, options.threads)
        else:
            result = model.assign(table, n_threads=options.threads)
        write_csv(table, result.as_columns(), stream)


def consensus(options: Namespace) -> None:
    """Write the rows with their consensus cluster, and say how well each labeling agrees."""
    table = _read(options)
    members = _labelings(table, {table.find(name) for name in options.ignore})
    with _output(options.output, table.path) as stream:
        result = veche.committee.consensus(
            list(members.values()),
            options.k,
            method=options.method,
            random_state=options.seed,
            n_threads=options.threads,
            progress=sys.stderr.isatty(),
        )
        added = {"cluster": result.labels, "confidence": result.support.round(3)}
        write_csv(table, added | {"runner_up": result.runner_up}, stream)
    summary = sys.stderr if stream is sys.stdout else sys.stdout
    found = f"{count(result.n_clusters, 'cluster')} in {count(len(result.labels), 'row')}"
    print(f"{found}, by {result.method}.\n\nagreement  labeling", file=summary)
    for name, agreement in zip(members, result.agreement, strict=True):
        print(f"{agreement:>9.2f}  {printable(name)}", file=summary)


def _study(
    options: Namespace, suffix: str, begin: Callable[..., Any], render: Callable[[Any], str]
) -> None:
    """Model the target column, and write the three files."""
    table, paths = _read(options), _paths(options, suffix, "predictions.csv")
    with replacing(*paths, keeping=[table.path]) as (predictions, report, model):
        study = begin(
            table,
            options.target,
            ignore=options.ignore,
            types=dict(options.type),
            random_state=options.seed,
            n_threads=options.threads,
            progress=sys.stderr.isatty(),
        )
        with _output(predictions) as stream:
            write_csv(table, study.as_columns(), stream)
        report.write_text(render(study), encoding="utf-8")
        study.model.save(model)
    _conclude(study, paths, options.json)


def _read(options: Namespace) -> Table:
    table = load(options.file, **reading_options(options))
    for note in table.notes:
        tell("note", as_flags(note))
    return table


def _paths(options: Namespace, suffix: str, rows: str) -> list[Path]:
    stem = "table" if options.file == "-" else Path(options.file).stem
    folder = Path(options.output or f"{stem}-{suffix}")
    return [folder / name for name in (rows, "report.html", "model.veche")]


def _conclude(result: Any, paths: list[Path], as_json: bool) -> None:
    for warning in result.warnings:
        tell("warning", warning)
    if as_json:
        print(json.dumps(result.to_dict() | {"files": list(map(str, paths))}, indent=2))
    else:
        names, folder = ", ".join(path.name for path in paths), printable(str(paths[0].parent))
        print(f"{result.summary()}\n\nWrote {names} in {folder}.")


def _show_columns(table: Table, schema: Schema, as_json: bool) -> None:
    if as_json:
        columns = [column.describe() for column in schema.columns]
        print(json.dumps({"n_rows": len(table.frame), "columns": columns}, indent=2))
        return
    width = min(max(len(column.name) for column in schema.columns), 40)
    print(f"{count(len(table.frame), 'row')}\n\n{'':<{width}}  {'kind':<11} {'gaps':>7}  reason")
    for c in schema.columns:
        print(printable(f"{c.name:<{width}}  {c.kind:<11} {c.n_gaps:>7}  {c.reason}"))


def _labelings(table: Table, ignored: set[str]) -> dict[str, Any]:
    """Return the columns of labels: not those that name each row, or say the same of all."""
    members, others = {}, []
    for name in table.frame.columns.drop(list(ignored)):
        column = table.frame[name]
        if column.dtype.kind == "f" and (column % 1 > 0).any():
            row = int((column % 1 > 0).argmax())
            raise ValueError(
                f"{table.name}, {table.place(row)}, column {name!r}: {column.iloc[row]} is a "
                "measurement, not a label; --ignore the column, or use veche analyze"
            )
        column = column.mask(column.isin([-1, "-1"]))
        is_constant = column.nunique(dropna=False) == 1
        if is_constant or column.nunique() == column.count() > 2:
            others.append(name)
        else:
            members[name] = column.factorize()[0]
    if not members:
        raise ValueError(
            f"{table.name} has no column of labels: one in which values repeat and differ"
        )
    if others:
        tell("note", f"Left out, since the values all differ or are all equal: {listed(others)}.")
    return members


@contextmanager
def _output(path: Path | str | None, *inputs: str | None) -> Iterator[TextIO]:
    if path is None or path == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        return
    with (
        replacing(path, keeping=inputs) as (draft,),
        draft.open("w", encoding="utf-8", newline="") as stream,
    ):
        yield stream
