"""How large a table may be. Each limit is checked before the memory is spent."""

MAX_BYTES = 2**31  # of a file, also once unpacked
MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_CELL = 10_000_000  # characters
MAX_PADDING = 20_000_000  # cells that short rows lack, which cost memory but no bytes of the file


def check_bytes(size: int) -> None:
    """Refuse a file that is too large."""
    if size > MAX_BYTES:
        raise ValueError(
            f"the file, or what it unpacks to, is over the limit of {MAX_BYTES / 2**30:g} GiB; "
            "pass a sample"
        )


def check_shape(n_rows: int, width: int) -> None:
    """Refuse a table that is too large."""
    for size, most, noun in (
        (n_rows, MAX_ROWS, "rows"),
        (width, MAX_COLUMNS, "columns"),
        (n_rows * width, MAX_CELLS, "cells"),
    ):
        if size > most:
            raise ValueError(f"the table is over the limit of {most:,} {noun}; pass a part of it")
