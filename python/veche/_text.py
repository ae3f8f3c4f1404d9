"""Showing users' text on a terminal."""


def printable(text: str) -> str:
    """Escape the control characters, so that a cell cannot steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
