"""Messages on standard error."""

import sys

from veche._text import printable


def tell(kind: str, message: object) -> None:
    """Print one line, such as a note, a warning or an error."""
    print(f"veche: {kind}: {printable(str(message))}", file=sys.stderr)
