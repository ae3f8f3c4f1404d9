"""Reading a file's bytes within limits, and the binary formats: workbooks, Parquet and .npy."""

import io
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veche.table._cells import spell
from veche.table._records import END, UNIT, Records
from veche.table._table import listed

MAX_BYTES = 2**31  # of a file, and of a workbook once unpacked
MAX_CELLS = 500_000_000  # of a Parquet file
MAX_SHEET_CELLS = 50_000_000
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"
NPY = b"\x93NUMPY"


def read_bytes(path: str) -> bytes:
    """Read a file, or standard input for "-"."""
    too_large = f"the file is larger than the limit of {MAX_BYTES >> 30} GiB; pass a sample"
    if path != "-" and Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(too_large)
    data = io.BytesIO()
    with Path(path).open("rb") if path != "-" else nullcontext(sys.stdin.buffer) as stream:
        while piece := stream.read(2**22):  # a pipe has no size to check first
            data.write(piece)
            if data.tell() > MAX_BYTES:
                raise ValueError(too_large)
    if not data.tell():
        raise ValueError("the file is empty")
    return data.getvalue()


def read_npy(data: bytes) -> Any:
    """Read an array, never a pickle."""
    with _reading("a .npy file of numbers or text"):
        return np.load(io.BytesIO(data), allow_pickle=False)


def read_parquet(data: bytes) -> pd.DataFrame:
    """Read a Parquet file. A named index becomes a column."""
    try:
        from pyarrow import parquet  # type: ignore[import-untyped]
    except ImportError:
        raise ValueError('Parquet needs an extra: pip install "veche[parquet]"') from None
    with _reading("Parquet"):
        file = parquet.ParquetFile(io.BytesIO(data))
    if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
        raise ValueError(f"the file has more than the limit of {MAX_CELLS:,} cells; pass a sample")
    with _reading("Parquet"):
        frame: pd.DataFrame = file.read().to_pandas()
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def read_sheet(data: bytes, sheet: str | int | None, skip: int, notes: list[str]) -> Records:
    """Read one sheet of a workbook: by default, the first that is not dwarfed by another."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with _reading("a workbook"):
        is_small = not data.startswith(b"PK") or _is_small(data)
    if not is_small:
        raise ValueError(
            f"the workbook unpacks to more than {MAX_BYTES >> 30} GiB, or a sheet spans more than "
            f"{MAX_SHEET_CELLS:,} cells; delete far-off cells, or save the table as CSV"
        )
    with _reading("a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = book.sheet_names
    if sheet is None:
        usual = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        wanted = [s.name for s in book.sheets_metadata if (s.typ, s.visible) == usual]
    else:
        wanted = [name for name in names if name.casefold() == str(sheet).casefold()]
        wanted = wanted or [name for i, name in enumerate(names) if str(i) == str(sheet)]
        if not wanted:
            raise ValueError(f"there is no sheet {sheet!r}; the sheets are {listed(names)}")
    with _reading("a workbook"):
        pages = [book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted]
        most = max(page.height * page.width for page in pages)
        page = next(page for page in pages if 4 * page.height * page.width >= most)
        cells = page.to_python(skip_empty_area=False)
    if len(names) > 1:
        notes.append(f"Sheet {page.name!r} was read, out of {listed(names)}.")
    rows = [UNIT.join(map(_sheet_cell, row)) for row in cells[skip:]]
    return Records(rows, np.arange(len(rows)) + skip + 1)


def _sheet_cell(value: Any) -> str:
    return spell(value).replace(UNIT, " ").replace(END, " ").replace("\0", "")


def _is_small(data: bytes) -> bool:
    """Check a workbook's size. A sheet is read as a full rectangle, out to its farthest cell."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            return False
        for name in archive.namelist():
            height = width = 0
            with archive.open(name) as stream:
                while "worksheets/" in name and (piece := stream.read(2**22) + stream.readline(99)):
                    for letters in set(re.findall(rb' r="([A-Z]{1,3})\d', piece)):
                        place = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
                        width = max(width, place)
                    height = max([height, *map(int, re.findall(rb'row r="(\d+)"', piece))])
            if height * width > MAX_SHEET_CELLS:
                return False
    return True


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """Give one kind of error for the many that a damaged file draws from the libraries."""
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"the file cannot be read as {what} ({cause}); save it again") from error
