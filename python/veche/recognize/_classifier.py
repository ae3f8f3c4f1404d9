"""What the classifiers share: predicting, flagging doubtful rows, and saving."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from veche._typing import Floats, Integers, Reals
from veche.recognize._precedents import Labels, Layout

if TYPE_CHECKING:
    from veche.table import Column

_FLAGS = np.array(
    ["", "unseen_category", "mostly_missing", "unseen_category;mostly_missing"], object
)


class Recognition(NamedTuple):
    """What a classifier says of each row.

    Attributes
    ----------
    labels : ndarray
        The classes, as from ``predict``.
    confidence : ndarray of float or None
        The probability of that class, from a classifier that has probabilities.
    flags : ndarray of str
        ``unseen_category`` and ``mostly_missing``, joined by ``;``; empty if neither applies.
    """

    labels: Labels
    confidence: Floats | None
    flags: Labels

    def as_columns(self) -> dict[str, Any]:
        """Return the columns that ``veche predict`` adds."""
        sure = {} if self.confidence is None else {"confidence": self.confidence.round(3)}
        return {"predicted": self.labels, **sure, "flags": self.flags}


class Classifier(ABC):
    """A fitted classifier.

    Attributes
    ----------
    classes : ndarray
        The labels, sorted if they can be. A tie goes to the first.
    """

    _method: ClassVar[str]  # its name in a saved file

    def __init__(self, layout: Layout, classes: Labels) -> None:
        self._layout, self.classes = layout, classes

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.classes)} classes, {self._layout.width} columns>"

    @property
    def columns(self) -> list[Column]:
        """Every column's ``name``, its ``kind``, and the ``reason`` for that."""
        layout = self._layout
        return (
            layout.schema.columns if layout.schema else [*map(layout.column, range(layout.width))]
        )

    @property
    def keeps_rows(self) -> bool:
        """Whether training rows can be read back from the classifier, or from its file."""
        return False

    def predict(self, X: Any, *, n_threads: int | None = None) -> Labels:
        """Return each row's class.

        Parameters
        ----------
        X : array, data frame or path
            Columns are matched by name, or by position if either table has no names. A level that
            the fit did not see counts as a gap.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        ndarray of shape (n,)
            Labels of the type that the fit was given.
        """
        return self._named(self._recognize(self._layout.read(X), n_threads))

    def assign(self, X: Any, *, n_threads: int | None = None) -> Recognition:
        """Return each row's class, with the reasons to doubt it.

        Parameters
        ----------
        X, n_threads
            As in `predict`.

        Returns
        -------
        Recognition
            ``labels``, ``confidence`` and ``flags``.
        """
        from veche.table._schema import UNSEEN

        layout, rows = self._layout, self._layout.read(X)
        n_unseen = (rows[:, layout.n_numeric :] == UNSEEN).sum(axis=1)
        is_sparse = layout.gaps(rows).sum(axis=1) - n_unseen > layout.width / 2
        codes, confidence = self._weigh(rows, n_threads)
        return Recognition(self._named(codes), confidence, _FLAGS[(n_unseen > 0) + 2 * is_sparse])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier as arrays, for `veche.load`. See `keeps_rows` before sharing it.

        Parameters
        ----------
        path : str or path
            The file, by convention ``model.veche``. It appears whole or not at all.
        """
        from veche import storage

        classes: Any = self.classes
        if classes.dtype.kind in "OT":
            classes = [c.item() if isinstance(c, np.generic) else c for c in classes]
            if odd := [c for c in classes if not isinstance(c, str | int | float)]:
                raise ValueError(f"the class {odd[0]!r} cannot be saved; use text or numbers")
        schema = self._layout.schema
        content = {
            "method": self._method,
            "columns": schema.to_json() if schema else self._layout.n_numeric,
            "classes": classes,
            "parts": self._parts(),
        }
        storage.write(path, "recognition", storage.as_plain(content))

    def _named(self, codes: Integers) -> Labels:
        return self.classes.take(codes)

    def _weigh(self, rows: Reals, n_threads: int | None) -> tuple[Integers, Floats | None]:
        return self._recognize(rows, n_threads), None

    @abstractmethod
    def _recognize(self, rows: Reals, n_threads: int | None) -> Integers:
        """Return each row's position in `classes`."""

    @abstractmethod
    def _parts(self) -> dict[str, Any]:
        """Return what `_restore` needs."""

    @classmethod
    @abstractmethod
    def _restore(cls, layout: Layout, classes: Labels, parts: dict[str, Any]) -> Self:
        """Rebuild a saved classifier."""


class Probabilistic(Classifier):
    """A classifier that takes the most probable class."""

    def predict_proba(self, X: Any, *, n_threads: int | None = None) -> Floats:
        """Return the probability of each class.

        Parameters
        ----------
        X, n_threads
            As in `predict`.

        Returns
        -------
        ndarray of shape (n, len(classes))
            Each row sums to 1.
        """
        return self._probabilities(self._layout.read(X), n_threads)

    def _recognize(self, rows: Reals, n_threads: int | None) -> Integers:
        return self._weigh(rows, n_threads)[0]

    def _weigh(self, rows: Reals, n_threads: int | None) -> tuple[Integers, Floats]:
        probabilities = self._probabilities(rows, n_threads)
        return probabilities.argmax(axis=1), probabilities.max(axis=1)

    @abstractmethod
    def _probabilities(self, rows: Reals, n_threads: int | None) -> Floats:
        """Return `predict_proba` of rows that have been read."""


def log_softmax(scores: Floats) -> Floats:
    """Turn each row's scores into the logarithms of probabilities."""
    shifted: Floats = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


def require(condition: Any) -> None:
    """Refuse a saved classifier unless this holds."""
    if not condition:
        raise ValueError("its parts do not fit together")
