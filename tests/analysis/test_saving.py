import io
import json
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import veche
from support import blobs

pytestmark = pytest.mark.any_cpu


@pytest.fixture
def saved(analysis, tmp_path):
    analysis.save(tmp_path / "model.veche")
    return tmp_path / "model.veche"


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, changes):
    contents = entries(path) | changes
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)


def as_npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_a_model_opens_whole(analysis, customers, saved, tmp_path):
    model = veche.load(saved)
    for ours, theirs in zip(model.assign(customers), analysis.assignment, strict=True):
        assert_array_equal(ours, theirs)
    for name in ("n_clusters", "columns", "profiles", "rules", "importance", "alternatives"):
        assert getattr(model, name) == getattr(analysis, name)
    model.save(tmp_path / "again.veche")
    assert (tmp_path / "again.veche").read_bytes() == saved.read_bytes()


def test_a_model_holds_no_row_and_no_unused_cell(analysis, saved):
    text = b"".join(entries(saved).values())
    assert not any(word in text for word in (b"C00001", b"secret", b"retired"))
    classifier, study = analysis._classifier, analysis._study
    rows = classifier.features.views(study.coded).plain
    assert len(classifier.prototypes) <= len(rows) / 3
    assert veche.distance.cdist(rows, classifier.prototypes).min() > 0


def test_a_model_does_not_grow_with_the_table(tmp_path):
    veche.analyze(blobs(50_000, 4)[0], 3).save(tmp_path / "large.veche")
    assert (tmp_path / "large.veche").stat().st_size < 100_000


def test_damage_anywhere_is_reported_or_harmless(analysis, customers, saved):
    whole = saved.read_bytes()
    for place in range(0, len(whole), 97):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            outcome = veche.load(saved).profiles == analysis.profiles
        except ValueError as error:
            outcome = "model.veche" in str(error)
        assert outcome
    for cut in (0, 10, len(whole) // 2):
        saved.write_bytes(whole[:cut])
        with pytest.raises(ValueError, match="damaged, or is not a Veche model"):
            veche.load(saved)


@pytest.mark.parametrize("array", [np.zeros((7, 5, 3)), np.array([print]), np.array(["a"])])
def test_a_wrong_array_is_refused_at_once(saved, array):
    whole = saved.read_bytes()
    for name in entries(saved).keys() - {"model.json"}:
        saved.write_bytes(whole)
        rewrite(saved, {name: as_npy(array)})
        with pytest.raises(ValueError, match="damaged"):
            veche.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    document = json.loads(entries(saved)["model.json"])
    rewrite(saved, {"model.json": json.dumps(document | {"version": 99})})
    with pytest.raises(ValueError, match="newer Veche; upgrade"):
        veche.load(saved)


def test_a_model_recognizes_rare_levels_without_naming_them(tmp_path):
    rows = np.arange(300)
    table = {
        "dose": np.where(rows < 297, rows % 3 * 9 + rows / 300, 40 + rows / 300),
        "doctor": [f"Ward {i % 3}" if i < 200 else f"Ann Secret{i}" for i in rows],
        "owner": [f"Firm {i % 3}" if i < 290 else f"Bob Secret{i}" for i in rows],
    }
    analysis = veche.analyze(table, 4)
    assert "Secret" not in str(
        veche.analyze({k: v[268:291] for k, v in table.items()}, 23).profiles
    )
    analysis.save(tmp_path / "model.veche")
    assert b"secret" not in entries(tmp_path / "model.veche")["model.json"].lower()
    model = veche.load(tmp_path / "model.veche")
    table["doctor"] = [name.upper() for name in table["doctor"]]
    for ours, theirs in zip(model.assign(table), analysis.assignment, strict=True):
        assert_array_equal(ours, theirs)
    assert "unseen" in model.assign({"dose": [0], "doctor": ["Eve"], "owner": ["Eve"]}).flags[0]


def test_a_model_never_replaces_its_table(tmp_path):
    np.save(tmp_path / "rows.npy", blobs(40, 2)[0])
    with pytest.raises(ValueError, match="would overwrite the input"):
        veche.analyze(tmp_path / "rows.npy", 2).save(tmp_path / "rows.npy")
