"""The saved-model file: one zip of a JSON document and ``.npy`` arrays, with no pickle."""

import io
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from veche._files import replacing

FORMAT_VERSION = 1
LARGEST_MODEL = 500_000_000  # bytes, unpacked
MOST_VALUES = 5_000_000  # outside arrays, where two bytes of JSON can take a hundred of memory

_DOCUMENT = "model.json"
_ARRAY = "$array"
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others without a bound

Model = TypeVar("Model")


class _RefusedError(Exception):
    """The file is whole, but not one that this version can open."""


def as_plain(value: Any) -> Any:
    """Turn named tuples, at any depth, into dictionaries."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: as_plain(item) for key, item in value.items()}
    return [as_plain(item) for item in value] if isinstance(value, list | tuple) else value


def write(path: str | os.PathLike[str], kind: str, content: Mapping[str, Any]) -> None:
    """Save JSON values and NumPy arrays, nested in any way. Equal content gives equal bytes."""
    entries: dict[str, bytes] = {}

    def set_aside(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        name, buffer = f"{len(entries)}.npy", io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        entries[name] = buffer.getvalue()
        return {_ARRAY: name}

    document = {"format": "veche", "version": FORMAT_VERSION, "kind": kind, "content": content}
    text = json.dumps(document, default=set_aside, allow_nan=False)
    if _count_values(text) > MOST_VALUES:
        raise ValueError(f"the model is over the limit of {MOST_VALUES:,} names and settings")
    if len(text) + sum(map(len, entries.values())) > LARGEST_MODEL:
        raise ValueError(f"the model is over the limit of {LARGEST_MODEL // 10**6} MB")
    with replacing(path) as (draft,), zipfile.ZipFile(draft, "w") as archive:
        for name, data in {_DOCUMENT: text.encode(), **entries}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def read(path: str | os.PathLike[str], builders: Mapping[str, Callable[[Any], Model]]) -> Model:
    """Open a model with the builder for its kind. Any error of the builder's counts as damage."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _build(archive, builders)
        except _RefusedError as refusal:
            raise ValueError(f"{path} {refusal}") from None
        except Exception as error:  # damage draws a dozen kinds from zipfile, json and NumPy
            raise ValueError(f"{path} is damaged, or is not a Veche model ({error})") from None


def _count_values(text: str) -> int:
    """Bound the values in JSON, and in JSON within its strings, where a mark may be escaped."""
    return sum(map(text.count, (",", "[", "{", r"\u00")))


def _build(archive: zipfile.ZipFile, builders: Mapping[str, Callable[[Any], Model]]) -> Model:
    if sum(entry.file_size for entry in archive.infolist()) > LARGEST_MODEL:
        raise _RefusedError(f"unpacks to over the limit of {LARGEST_MODEL // 10**6} MB")
    unread = {e.filename: e for e in archive.infolist() if e.compress_type in _PACKINGS}

    def take(name: str) -> bytes:
        """Read an entry once, and only as far as its stated size, which bounds the memory."""
        entry = unread.pop(name)
        with archive.open(entry) as stream:
            return stream.read(entry.file_size)

    text = take(_DOCUMENT).decode()
    if _count_values(text) > MOST_VALUES:
        raise _RefusedError(f"is over the limit of {MOST_VALUES:,} names and settings")
    header = json.loads(text) | {"content": None}  # which is read below, with its arrays
    if header["format"] != "veche" or header["version"] < 1:
        raise ValueError("its format is unknown")
    if header["version"] > FORMAT_VERSION or header["kind"] not in builders:
        raise _RefusedError("was saved by a newer Veche; upgrade to open it")

    def restore(value: dict[str, Any]) -> Any:
        if _ARRAY not in value:
            return value
        return np.lib.format.read_array(io.BytesIO(take(value[_ARRAY])), allow_pickle=False)

    return builders[header["kind"]](json.loads(text, object_hook=restore)["content"])
