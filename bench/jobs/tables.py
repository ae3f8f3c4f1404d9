"""Reading a CSV file, and the commands from start to end, beside pandas."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from operator import eq
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from bench.job import Draw, Entrant, Job, close

RECIPE = """
import pandas as pd
from sklearn.cluster import KMeans
rows = pd.read_csv("in.csv")
rows.assign(cluster=KMeans(5, random_state=0).fit_predict(rows)).to_csv("labels.csv", index=False)
"""


def table(n: int, d: int, is_mixed: bool, draw: Draw) -> str:
    """Return the text of a table of numbers, which may also have identifiers, words and dates."""
    frame = pd.DataFrame(draw.blobs(draw.size(n), d, k=5).round(4)).add_prefix("x")
    if is_mixed:
        frame["id"] = [f"C{i:07}" for i in frame.index]
        frame["kind"] = draw.rng.choice(["red", "green, light", "blue"], len(frame))
        frame["day"] = np.datetime64("2020-01-01") + draw.rng.integers(2000, size=len(frame))
    return frame.to_csv(index=False)


def saved(text: str) -> tuple[Path, Any]:
    """Return a file with this text, and its folder, which lasts while it is referred to."""
    folder = TemporaryDirectory()
    (path := Path(folder.name, "in.csv")).write_text(text)
    return path, folder


def program(name: str, *arguments: str) -> Entrant:
    """Return an entrant that starts Python in the file's folder, and counts the rows labeled."""

    def run(_: Any, file: tuple[Path, Any]) -> Path:
        folder = file[0].parent
        subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, check=True)
        return folder / "labels.csv"

    return Entrant(name, "subprocess", run, saved, lambda path: path.read_bytes().count(b"\n"))


def jobs() -> Iterator[Job]:
    """Yield the jobs. Unlike its peers, `read_table` also finds the layout, dates and gap codes."""
    ours = Entrant("veche", "veche.table", lambda m, file: m.read_table(file[0]), saved)
    peers = [
        Entrant(f"pandas, {e}", "pandas", lambda m, file, e=e: m.read_csv(file[0], engine=e), saved)
        for e in ("c", "pyarrow")
    ]
    for n, d, is_mixed in (150, 4, False), (100_000, 20, False), (50_000, 6, True):
        name, data = f"read_table {n}x{d}{' mixed' * is_mixed}", partial(table, n, d, is_mixed)
        yield Job(name, 1, data, ours, peers, lambda _, frame: frame["x0"].sum(), close(1e-12))

    ours = program("veche", "-m", "veche", "analyze", "in.csv", "-k", "5", "-o", ".")
    peers = [program("pandas, k-means", "-c", RECIPE)]
    for n, d in (150, 4), (100_000, 20):
        data = partial(table, n, d, False)
        yield Job(f"command analyze {n}x{d}", 1, data, ours, peers, lambda _, lines: lines, eq)
