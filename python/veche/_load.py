"""Opening a saved model of any kind. Only the package for that kind is imported."""

import os
from functools import partial
from importlib import import_module
from typing import Any

from veche import storage

_HOMES = {
    "analysis": "veche.analysis._model",
    "identification": "veche.identify._saving",
    "recognition": "veche.recognize._saving",
}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved model. Nothing in the file is ever run as code.

    Parameters
    ----------
    path : str or path
        A file written by a model's ``save``, or by a command.

    Returns
    -------
    ClusterModel, LocalModel, NeighborhoodModel or Classifier
        The kind that was saved. Each has ``predict``.

    Raises
    ------
    ValueError
        If the file is damaged, or comes from a newer Veche.
    """
    return storage.read(path, {kind: partial(_restore, home) for kind, home in _HOMES.items()})


def _restore(home: str, content: Any) -> Any:
    return import_module(home).restore(content)
