"""Past each documented limit the refusal is quick and clear; below it, costs stay in step."""

import gzip
import io
import re
import resource
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import veche
from support import blobs, forked
from veche.table import Schema, load, write_csv

pytestmark = [
    pytest.mark.any_cpu,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory"),
]

MB = 2**20
X = blobs(300, 60)[0]


def capped(work):
    """Return what `work` raises, if anything, given 10 s of CPU time and 400 MB more memory."""

    def watched():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, [mapped + 4096 * MB] * 2)  # Arrow reserves a lot
        resource.setrlimit(resource.RLIMIT_CPU, [10, 10])
        try:
            work()
        except (ValueError, MemoryError) as error:
            print(error, file=sys.stderr)
        assert (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 < 400 * MB

    status, message = forked(watched)
    assert status == 0, message
    assert message.count("\n") <= 1
    return message


def workbook(**cells):
    book = openpyxl.Workbook()
    for row in ["x", "y"], *X[:9, :2].tolist():
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def zip_said_to_hold(size):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("model.json", "{}")
        archive.infolist()[0].file_size = size
    return stream.getvalue()


def npy_of_nothing(*shape):
    header = {"descr": "|V0", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue()


def parquet_of_gaps(n_rows, width):
    import pyarrow as pa
    from pyarrow import parquet

    table = pa.table({str(j): pa.nulls(n_rows) for j in range(width)})
    parquet.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


def parquet_of_one_text(is_nested):
    """Return 100 GB as one text of 1 MB, used in every row."""
    import pyarrow as pa
    from pyarrow import parquet

    texts = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["x" * MB])
    if is_nested:
        texts = pa.ListArray.from_arrays([0, len(texts)], texts)
    parquet.write_table(pa.table({"a": texts}), stream := io.BytesIO(), store_schema=False)
    return stream.getvalue()


TOO_LARGE = {
    "workbook": (lambda: zip_said_to_hold(2**31 + 1), "limit of 2 GiB"),
    "rows": (lambda: b"1\n" * 50_000_002, "50,000,000 rows"),
    "rows of parquet": (lambda: parquet_of_gaps(50_000_001, 1), "50,000,000 rows"),
    "repeated text": (lambda: parquet_of_one_text(is_nested=False), "limit of 2 GiB"),
    "repeated text in a list": (lambda: parquet_of_one_text(is_nested=True), "limit of 2 GiB"),
    "columns": (lambda: b"1," * 100_001, "100,000 columns"),
    "columns of one row": (lambda: b"1,2\n" * 998 + b"1," * 10**6 + b"\n1,2", "100,000 columns"),
    "cells": (lambda: npy_of_nothing(10**5, 10**4), "500,000,000 cells"),
    "cell": (lambda: b"a,b\n1," + b"x" * 10_000_001, "line 2 has .*10,000,000 characters"),
    "short rows": (lambda: b"a," * 9999 + b"a\n" + b"1,2\n" * 9999, "line 2.*20,000,000 cells"),
    "far cell": (lambda: workbook(XFD6000="stray"), "limit of 1.0 GiB.*far-off cells"),
    "farthest cell": (lambda: workbook(XFD1048576="stray"), "limit.*far-off cells"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_table_past_a_limit_is_refused(tmp_path, name):
    content, words = TOO_LARGE[name]
    (path := tmp_path / "t").write_bytes(content())
    assert re.search(words, capped(lambda: load(path, header=True)))
    path.unlink()


def test_a_file_past_the_limit_is_not_opened(tmp_path):
    with (tmp_path / "t").open("wb") as file:
        file.truncate(2**31 + 1)
    assert "limit of 2 GiB" in capped(lambda: load(tmp_path / "t"))


def test_a_compressed_file_is_measured_before_it_is_kept(tmp_path, monkeypatch):
    for module in "_files", "_limits":  # still more than the cap, and quicker to reach
        monkeypatch.setattr(f"veche.table.{module}.MAX_BYTES", 512 * MB)
    (tmp_path / "t").write_bytes(gzip.compress(bytes(8 * MB)) * 500)
    assert "limit of 0.5 GiB" in capped(lambda: load(tmp_path / "t"))


def test_a_model_past_the_limit_is_neither_read_nor_written(tmp_path, monkeypatch):
    (path := tmp_path / "model.veche").write_bytes(zip_said_to_hold(500_000_001))
    assert "limit of 500 MB" in capped(lambda: veche.load(path))
    monkeypatch.setattr("veche.storage.LARGEST_MODEL", 100)
    assert "over the limit" in capped(lambda: veche.identify.fit(X[:, :2], X[:, 2]).save(path))


@pytest.mark.parametrize("item", ["[],", r"\u005b\u005d\u002c"])
def test_a_model_of_countless_small_values_is_not_parsed(tmp_path, item):
    with zipfile.ZipFile(tmp_path / "m", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("model.json", f"[{item * (50 * MB // len(item))}0]")
    assert "limit of 5,000,000" in capped(lambda: veche.load(tmp_path / "m"))


@pytest.mark.parametrize("horizon", [334, 10**9, 10**30])
def test_a_control_problem_past_the_limit_is_refused(horizon):
    model = veche.identify.fit(X[:, :2], X[:, 2], degree=1)
    assert "1000 values" in capped(lambda: model.control({"y": 0}, horizon=horizon))


def test_a_control_problem_at_the_limit_is_solved_within_the_cap():
    def work():
        assert (
            veche.identify.fit(X[:, :2], X[:, 2], degree=1).control({"y": 0}, horizon=333).feasible
        )

    assert capped(work) == ""


def test_a_model_is_unpacked_no_further_than_it_claims(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("model.json", "w") as entry:
            entry.writelines([bytes(10 * MB)] * 45)
        archive.infolist()[0].file_size = 100
    assert "damaged" in capped(lambda: veche.load(tmp_path / "m"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: veche.analyze(X, 201), "limit of 200"),
        (lambda: veche.recognize.ensemble(np.r_[X, X], np.arange(600) % 201), "201 classes"),
        (lambda: veche.identify.fit(X, X[:, 0], degree=50), "limit of 1000"),
        (lambda: veche.identify.fit(X[:, :1], X[:, 1], degree=101), "limit is 100"),
        (lambda: veche.identify.fit(X[:, :1], X[:, 1], lags=10**9), "limit is 1000"),
        (lambda: veche.cluster.exact(blobs(5001, 2)[0], 3), "5000"),
        (lambda: veche.cluster.exact(X[:25], 3, algorithm="subsets"), "24"),
        (lambda: veche.distance.pdist(np.ones((3 * 10**6, 1))), "GB"),
        (lambda: veche.hierarchy.linkage(np.arange(2e6)[:, None], "average"), "GB"),
    ],
)
def test_a_call_past_a_limit_is_refused(call, words):
    assert words in capped(call)


def text(header, *rows):
    return "\n".join(",".join(map(str, row)) for row in (header, *rows)).encode()


WIDE = range(1000)
AWKWARD = {
    "columns of codes": lambda: text(
        [f"q{j} code" for j in WIDE], *np.add.outer([1, 2, 3] * 9, WIDE)
    ),
    "a false total": lambda: text(["a", *WIDE], *[["b", *WIDE]] * 300, ["Total", *WIDE]),
    "many categories": lambda: text(
        ["a"], *[[f"k{i % 30_000 * (i % 3 > 0)}"] for i in range(10**5)]
    ),
    "long cells": lambda: text(["a", "b"], *[[i, "word " * 10**6 * (i < 2)] for i in range(9)]),
    "long digits": lambda: text(["a", "b"], *[[i, str(i) * 10**5 + "x"] for i in range(9)]),
    "a far cell": lambda: workbook(A200000="stray"),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_table_is_read_within_the_cap(tmp_path, name):
    def work():
        table = load(path, header=True)
        Schema.fit(table).encode(table)
        write_csv(table, {}, io.StringIO())

    (path := tmp_path / "t").write_bytes(AWKWARD[name]())
    assert capped(work) == ""


def test_one_name_for_every_column():
    assert capped(lambda: load(pd.DataFrame(np.ones((1, 15_000)), columns=["a"] * 15_000))) == ""
