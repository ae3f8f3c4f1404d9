"""The table of ratios in a Markdown page: reading it, and replacing the rows that were measured."""

import re
from pathlib import Path
from typing import NamedTuple

HEAD = "| Job | Fastest peer | Ratio | Target |\n|---|---|---|---|\n"
TABLE = re.compile(re.escape(HEAD) + r"((?:\|.*\n)*)")


class Row(NamedTuple):
    """The cells of one job."""

    job: str
    peer: str
    ratio: str
    target: str


def spell(ratio: float, target: float) -> str:
    """Spell a ratio to about its precision, in bold if it misses the target."""
    text = f"{ratio:.{0 if ratio >= 9.95 else 1 if ratio >= 1 else 2}f}"
    return text if ratio >= target else f"**{text}**"


def read(page: Path) -> dict[str, Row]:
    """Return the page's rows by job."""
    found = TABLE.search(page.read_text())
    rows = (Row(*line[2:-2].split(" | ")) for line in (found[1] if found else "").splitlines())
    return {row.job: row for row in rows}


def record(page: Path, row: Row) -> None:
    """Put the row in the page's table, in place of the job's earlier one."""
    page.touch()
    text, rows = page.read_text(), read(page) | {row.job: row}
    table = HEAD + "".join(f"| {' | '.join(rows[job])} |\n" for job in sorted(rows, key=_natural))
    page.write_text(TABLE.sub(lambda _: table, text) if HEAD in text else text + table)


def _natural(name: str) -> list[str | int]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
