"""Reading a file's bytes, and the binary formats: compressed files, workbooks, Parquet and .npy."""

import io
import os
import pickle
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veche.table._cells import spell
from veche.table._limits import MAX_BYTES, check_bytes, check_shape
from veche.table._records import END, UNIT, Records, Rows
from veche.table._table import listed

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"
NPY = b"\x93NUMPY"
_PACKED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<lzma>\xfd7zXZ\0)")


def read_bytes(path: str) -> bytes:
    """Read a file, or standard input for "-"."""
    if path != "-":
        check_bytes(Path(path).stat().st_size)
    data = io.BytesIO()
    with Path(path).open("rb") if path != "-" else nullcontext(sys.stdin.buffer) as stream:
        while piece := stream.read(2**22):  # a pipe has no size to check first
            data.write(piece)
            check_bytes(data.tell())
    if not data.tell():
        raise ValueError("the file is empty")
    return data.getvalue()


def unpacked(data: bytes) -> bytes:
    """Undo gzip, bzip2 or xz."""
    if not (packed := _PACKED.match(data)):
        return data
    with import_module(str(packed.lastgroup)).open(io.BytesIO(data)) as stream:
        size = 0
        with _reading("a compressed file"):
            while size <= MAX_BYTES and (piece := stream.read(2**22)):  # counted, not yet kept
                size += len(piece)
        check_bytes(size)
        stream.seek(0)
        return bytes(stream.read())


def read_npy(data: bytes) -> Any:
    """Read an array, never a pickle."""
    with _reading("a .npy file of numbers or text"):
        return np.atleast_1d(np.load(io.BytesIO(data), allow_pickle=False))


def read_parquet(data: bytes) -> pd.DataFrame:
    """Read a Parquet file. A named index becomes a column."""
    try:
        from pyarrow import parquet  # type: ignore[import-untyped]
    except ImportError:
        raise ValueError("Parquet needs another package: pip install pyarrow") from None
    with _reading("Parquet"):
        file = parquet.ParquetFile(io.BytesIO(data))
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    check_bytes(sum(group.total_byte_size for group in groups))
    check_shape(sum(group.num_rows for group in groups), file.metadata.num_columns)
    with _reading("Parquet"):
        size = sum(_repeated_bytes(data, file))
    check_bytes(size)
    with _reading("Parquet"):
        table = file.read()
        table.validate(full=True)  # or text that is not UTF-8 would fail when first used
        frame: pd.DataFrame = table.to_pandas()
        return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def _repeated_bytes(data: bytes, file: Any) -> Iterator[int]:
    """Measure the texts that Parquet stores once, as if spelled out wherever they are used."""
    from pyarrow import DictionaryArray, StructArray, compute, parquet

    paths = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
    coded = parquet.ParquetFile(io.BytesIO(data), metadata=file.metadata, read_dictionary=paths)
    for i, (j, column) in product(range(file.num_row_groups), enumerate(file.schema)):
        part = file.metadata.row_group(i).column(j)
        # Arrow cannot keep the dictionary of a part that goes on in a delta encoding.
        is_coded = part.has_dictionary_page and "DELTA" not in "".join(part.encodings)
        if column.physical_type == "FIXED_LEN_BYTE_ARRAY":
            yield part.num_values * column.length
        elif column.physical_type == "BYTE_ARRAY" and is_coded:
            for array in coded.read_row_group(i, [column.path]).column(0).chunks:
                while array.type.num_fields:  # down through lists and records
                    array = array.field(0) if isinstance(array, StructArray) else array.values
                if isinstance(array, DictionaryArray):
                    lengths = compute.binary_length(array.dictionary).take(array.indices)
                    yield compute.sum(lengths, min_count=0).as_py()


def read_sheet(data: bytes, sheet: str | int | None, skip: int, notes: list[str]) -> Records:
    """Read one sheet of a workbook: by default, the first that is not dwarfed by another."""
    size = len(data)
    if data.startswith(b"PK"):
        with _reading("a workbook"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    check_bytes(size)
    memory, seconds = 2**30 + 40 * size, 20 + size // 10**6  # many times what a full sheet takes
    reply = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("_workbook.py")],
        input=pickle.dumps((data, None if sheet is None else str(sheet), memory, seconds)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        capture_output=True,
    )
    if reply.returncode:
        cause = f"it takes over the limit of {memory / 2**30:.1f} GiB or {seconds} s for its size"
        if reply.returncode > 0:
            cause = reply.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise _unreadable("a workbook", cause, "delete far-off cells, or save the table as CSV")
    names, name, first, cells = pickle.loads(reply.stdout)
    if name is None:
        wanted = "visible sheet" if sheet is None else f"sheet {sheet!r}"
        raise ValueError(f"there is no {wanted}; the sheets are {listed(names)}")
    if len(names) > 1:
        notes.append(f"Sheet {name!r} was read, out of {listed(names)}.")
    start = max(skip + 1 - first, 0)
    rows = Rows.of(UNIT.join(map(_sheet_cell, row)) for row in cells[start:])
    return Records(rows, np.arange(len(rows)) + first + start)


def _sheet_cell(value: Any) -> str:
    if isinstance(value, str):
        return value.replace(UNIT, " ").replace(END, " ").replace("\0", "")
    return spell(value)


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """Give one kind of error for the many that a damaged file draws from the libraries."""
    try:
        yield
    except Exception as error:
        raise _unreadable(what, str(error), "save it again") from error


def _unreadable(what: str, cause: str, remedy: str) -> ValueError:
    cause = " ".join(cause.split())[:200]
    return ValueError(f"the file cannot be read as {what} ({cause}); {remedy}")
