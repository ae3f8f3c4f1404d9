"""Matching a new data frame's columns to those of a fit, by name."""

from typing import Any

Names = tuple[str, ...] | None


def column_names(X: Any) -> Names:
    """Return a data frame's column names, if they are words that tell its columns apart."""
    if not hasattr(X, "columns"):
        return None
    names = tuple(X.columns)
    are_words = all(isinstance(name, str) for name in names)
    return names if are_words and len(set(names)) == len(names) else None


def in_order(X: Any, fitted: Names) -> Any:
    """Return the columns that were fitted, in their order. Unnamed columns go by position."""
    names = fitted and column_names(X)
    if not fitted or not names or names == fitted:
        return X
    if missing := set(fitted).difference(names):
        raise ValueError(
            f"X lacks the column {min(missing, key=fitted.index)!r}, which the fit had; "
            "to match columns by position, pass an array"
        )
    return X[list(fitted)]
