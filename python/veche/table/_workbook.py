"""A script that unpacks one sheet, from a pickled request on its input to a pickled reply.

It runs as a process of its own so that its memory can be capped. The reader fills the rectangle out
to the farthest cell and copies a shared text into each cell that uses it, so a few kilobytes can
ask for gigabytes; and when it is denied them, it aborts.
"""

import io
import pickle
import sys
from contextlib import suppress
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def _read(data: bytes, sheet: str | None) -> tuple[list[str], str | None, int, list[list[Any]]]:
    """Return the sheets' names, and the name, first row number and cells of the one chosen."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = book.sheet_names
    if sheet is None:
        usual = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        wanted = [s.name for s in book.sheets_metadata if (s.typ, s.visible) == usual]
    else:
        wanted = [name for name in names if name.casefold() == sheet.casefold()]
        wanted = wanted or [name for i, name in enumerate(names) if str(i) == sheet]
    pages = [book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted]
    if not pages:
        return names, None, 0, []
    most = max(page.height * page.width for page in pages)
    page = next(page for page in pages if 4 * page.height * page.width >= most)
    rows = [row if row.count("") < len(row) else [] for row in page.to_python()]
    return names, page.name, page.start[0] + 1 if page.start else 1, rows


if __name__ == "__main__":
    data, sheet, memory, seconds = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":
        from resource import RLIMIT_AS, RLIMIT_CORE, RLIMIT_CPU, setrlimit

        for kind, most in (RLIMIT_AS, memory), (RLIMIT_CPU, seconds), (RLIMIT_CORE, 0):
            with suppress(ValueError):  # a lower limit holds already
                setrlimit(kind, (most, most))
    try:
        pickle.dump(_read(data, sheet), sys.stdout.buffer)
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
