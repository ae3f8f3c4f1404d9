"""Damaged tables and models are read, or refused by a ValueError. Nothing else may come of them.

The draws are seeded. FUZZ_CASES and FUZZ_SEED ask for more of them, or for others.
"""

import gzip
import io
import json
import os
import random
import re
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import veche
from veche import storage
from veche.cli import main
from veche.table import Schema, load, write_csv

pytestmark = pytest.mark.any_cpu

CASES, SEED = int(os.environ.get("FUZZ_CASES", 40)), int(os.environ.get("FUZZ_SEED", 0))
WORDS = [
    *"\"',;\t |\n\r\0\x1f#-+=%{}\\",
    *["", "\n\n", "NA", "-9999", "inf", "1e999", "1e-999", "9" * 30, "9" * 400, "1,234", "007"],
    *["²", "٣", "€", "\ufeff", "\u2028", "Total", "true", "sep=;\n", "@data\n", "1 days 00:00:00"],
    *["01/02/2024", "0001-01-01", "9999-12-31 23:59", "2024-01-01T00:00+99", "31 Feb 2020"],
    *["0", "-1", "1048576", "4294967295", "XFD"],
]
VALUES = [None, True, -1, 0, 1, 7, 2**31, 10**30, 10**400, 0.5, 1e308, np.nan, "", "x", [], [0], {}]


def rows():
    rng, group = np.random.default_rng(0), np.arange(40) % 2
    table = {name: (9 * group + rng.random(40)).round(2) for name in "xyz"}
    days = pd.date_range("2024-01-13", periods=40)
    frame = pd.DataFrame(table | {"n": group, "day": days, "kind": np.array(["a", "b, c"])[group]})
    return frame.mask(rng.random(frame.shape) < 0.03)


def written(write, **options):
    write(stream := io.BytesIO(), **options)
    return stream.getvalue()


def with_bytes_changed(data, draw):
    data = bytearray(data)
    for _ in range(draw.randint(1, 4)):
        place = draw.randrange(len(data))
        data[place] = draw.choice([0, 127, 255, data[place] ^ 1 << draw.randrange(8)])
    return bytes(data[: draw.randrange(len(data))] if draw.random() < 0.1 else data)


def with_words_changed(data, draw):
    words = re.findall(rb"[A-Za-z]+|[\d.]+|.", data, re.DOTALL)
    for _ in range(draw.choice([1, 2, 5, 40])):
        place = int(len(words) * draw.random() ** 2)
        new = draw.choice([*words[-9:], *(word.encode() for word in WORDS)])
        words[place : place + draw.choice([0, 1, 1, 1, 9])] = [new]
    return b"".join(words)


def with_an_entry_changed(data, draw, change):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    (name,) = draw.choices(
        list(entries), [9 if re.search("json|sheet1", e) else 1 for e in entries]
    )
    entries[name] = change(entries[name], draw)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return stream.getvalue()


def with_a_value_changed(value, draw):
    if isinstance(value, str) and value.startswith("{"):
        return json.dumps(with_a_value_changed(json.loads(value), draw))
    if not (isinstance(value, dict | list) and value) or draw.random() < 0.05:
        return draw.choice(VALUES)
    key = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    key = "content" if "content" in value and draw.random() < 0.95 else key
    value[key] = with_a_value_changed(value[key], draw)
    if draw.random() < 0.03:
        del value[key]
    return value


def with_a_part_changed(data, draw):
    if data.startswith(b"{"):
        return json.dumps(with_a_value_changed(json.loads(data), draw))
    array = np.load(io.BytesIO(data))
    with np.errstate(all="ignore"):
        odd = np.array(draw.choice([-1, 0, 99, 2**40, 1e-320, 1e308, np.nan])).astype(array.dtype)
        spot = np.arange(array.size).reshape(array.shape) == draw.randrange(array.size + 1)
        others = [array.astype(kind) for kind in ("i1", "f4", ">f8", "c16", "?", "U3", "u8")]
    others += [array[:0], array[:1], array[..., :1], array[None], array.T, array.ravel()]
    others += [np.r_[array, array], np.full_like(array, odd), *[np.where(spot, odd, array)] * 5]
    return written(np.save, arr=draw.choice(others))


def fuzz(path, data, change, use, n_cases=CASES):
    """Use changed copies of a file. The one that fails stays at `path`."""
    for case in range(SEED, SEED + n_cases):
        path.write_bytes(change(data, random.Random(case)))
        with warnings.catch_warnings(action="ignore", category=veche.VecheWarning):
            use(path)


def use_table(path):
    try:
        table = load(path)
        write_csv(table, {}, io.StringIO())
        Schema.from_json(Schema.fit(table).to_json()).encode(table)
    except ValueError as error:
        assert str(error).startswith(path.name)  # noqa: PT017
        assert error.__class__ is ValueError  # noqa: PT017


ARFF = "@relation r\n" + "".join(f"@attribute {name} real\n" for name in "xyz") + "@data\n"
TABLES = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "semicolons": lambda frame: b"Title\n\n" + frame.to_csv(sep=";", decimal=",").encode(),
    "aligned": lambda frame: frame[:6].to_string().encode(),
    "arff": lambda frame: (ARFF + frame[[*"xyz"]].to_csv(header=False, index=False)).encode(),
    "gzip": lambda frame: gzip.compress(frame.to_csv().encode(), mtime=0),
    "parquet": lambda frame: frame.to_parquet(compression=None),
    "npy": lambda frame: written(np.save, arr=frame[[*"xyz"]][:3].to_numpy()),
}


@pytest.mark.parametrize("change", [with_bytes_changed, with_words_changed])
@pytest.mark.parametrize("form", TABLES)
def test_tables(tmp_path, form, change):
    fuzz(tmp_path / "table", TABLES[form](rows()), change, use_table, CASES // 2)


@pytest.mark.parametrize(
    ("kind", "part", "change"),
    [
        ("analysis", "classifier", lambda parts: parts | {"reach": parts["reach"] + 0j}),
        ("recognition", "classes", lambda classes: [[0], *classes[1:]]),
    ],
)
def test_what_the_fuzzer_found(tmp_path, kind, part, change):
    content = storage.read(Path(__file__).parent / "models" / f"{kind}-1.veche", {kind: dict})
    storage.write(tmp_path / "m", kind, content | {part: change(content[part])})
    with pytest.raises(ValueError, match="damaged"):
        veche.load(tmp_path / "m")


def test_a_model_that_lacks_a_level_is_refused_at_loading(tmp_path):
    veche.analyze(rows(), 2).save(tmp_path / "m")
    content = storage.read(tmp_path / "m", {"analysis": dict})
    classes = content["classifier"]["classes"]
    classes["level_shares"] = classes["level_shares"][:, :-2]
    storage.write(tmp_path / "m", "analysis", content)
    with pytest.raises(ValueError, match="damaged"):
        veche.load(tmp_path / "m")


def test_workbooks(tmp_path):
    def change(data, draw):
        if draw.random() < 0.2:
            return with_bytes_changed(data, draw)
        return with_an_entry_changed(data, draw, with_words_changed)

    fuzz(tmp_path / "book", written(rows()[:4].to_excel), change, use_table, CASES // 2)


@pytest.mark.parametrize(
    "command",
    [
        "analyze -k 2",
        "recognize --target kind",
        "identify --target z -k 2 --degree 1 --lags 1 --ignore day",
    ],
)
def test_models(tmp_path, monkeypatch, command):
    def change(data, draw):
        if draw.random() < 0.1:
            return with_bytes_changed(data, draw)
        return with_an_entry_changed(data, draw, with_a_part_changed)

    def use_model(path):
        try:
            model = veche.load(path)
        except ValueError as error:
            assert str(error).startswith(str(path))  # noqa: PT017
            return
        repr(model)
        # A model with other numbers is still a model: it may overflow, or ask for other columns.
        with np.errstate(all="ignore"), suppress(ValueError):
            assert main(["predict", str(path), "in.csv"]) in (0, 1)
            assert len(model.predict(frame)) == len(frame)

    monkeypatch.chdir(tmp_path)
    (frame := rows()).to_csv("in.csv", index=False)
    name, *options = command.split()
    assert main([name, "in.csv", "-o", ".", *options]) == 0
    fuzz(Path("changed.veche"), Path("model.veche").read_bytes(), change, use_model, 2 * CASES)
