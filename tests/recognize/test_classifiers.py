"""What holds for all four: the inputs that they take, and their files."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import veche
from support import three_in_a_row
from veche.recognize import ensemble, etalons, rules, splitting_etalons

pytestmark = pytest.mark.any_cpu

X, Y = three_in_a_row()
SINGLE = [etalons, splitting_etalons, rules]
every = pytest.mark.parametrize("fit", [*SINGLE, partial(ensemble, members=["etalons"])])


@every
@pytest.mark.parametrize(
    "names",
    [
        np.array([-1, 1, 0]),
        np.array(["b", "a", "ё"]),
        np.array([0.5, -1, 1e300]),
        np.array([2**62 + 1, 2**62, 3], np.uint64),
        np.array([-1, "x", 2.5], object),
        np.array([True, False, True]),
        np.array(["2020", "2021", "2022"], "datetime64[D]"),
    ],
    ids=lambda names: str(names.dtype),
)
def test_any_labels_come_back_as_given(fit, names, tmp_path):
    rows, labels = (X[:100], names[Y[:100]]) if names.dtype == bool else (X, names[Y])
    fit(rows, labels).save(tmp_path / "m")
    assert_array_equal(veche.load(tmp_path / "m").predict(rows), labels, strict=True)


@every
def test_rows_without_a_class_are_left_out(fit):
    labels = pd.Series(["a", "b", "c"], dtype="category")[Y].mask(np.arange(150) < 4)
    with pytest.warns(veche.VecheWarning, match="4 of 150 rows have no class"):
        assert fit(X, labels).predict(X[:4]).tolist() == ["a"] * 4
    with pytest.raises(ValueError, match="y has no value"):
        fit(X, [None] * 150)


@every
def test_a_clustering_serves_as_labels(fit):
    partition = veche.cluster.kmeans(X, 3)
    assert_array_equal(fit(X, partition).predict(X), partition.labels)


@pytest.mark.parametrize("fit", SINGLE)
def test_one_class_and_classes_of_one_row(fit):
    assert fit([[1, 2]], ["only"]).predict(X[:2]).tolist() == ["only"] * 2
    assert fit([[0], [5], [9]], list("abc")).predict([[0], [5], [9]]).tolist() == list("abc")


@every
def test_bad_input(fit):
    model, broken = fit(X, Y), np.where(np.arange(150)[:, None] == 7, np.inf, X)
    assert model.predict(X[:0]).shape == (0,)
    for call, message in [
        (lambda: fit(broken, Y), "infinite value at row 7"),
        (lambda: model.predict(broken), "infinite value at row 7"),
        (lambda: model.predict(X[:, :1]), "fitted on 2"),
        (lambda: fit(X, Y[1:]), "one label per row"),
        (lambda: fit(X[:0], []), "no rows"),
        (lambda: fit(X[:, :0], Y), "no columns"),
        (lambda: fit({"a": [1.5, 2], "y": [0, 1]}, "z"), "no column 'z'"),
        (lambda: fit({"a": [1, 1], "y": [0, 1]}, "y"), "no column to recognize by"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_column_of_classes_is_read_as_people_type_it():
    table = pd.DataFrame({"x": [0, 0.1, 0.2, 5, 5.1], "y": ["Yes", "yes ", "Yes", "no", "no"]})
    assert etalons(table, "y").classes.tolist() == ["Yes", "no"]
    with pytest.warns(veche.VecheWarning):
        model = etalons(table.assign(y=[-1, -1, None, 1, 1]), "y")
    assert_array_equal(model.classes, np.array([-1, 1]), strict=True)


@pytest.mark.parametrize(
    "names",
    [["1", "2", "3"], [0.0, 1.0, 2.0], [True, False, "?!"], pd.to_timedelta([1, 2, 3], "D")],
    ids=["digits", "floats", "mixed", "durations"],
)
def test_a_named_column_comes_back_as_given(names):
    table = pd.DataFrame(X).assign(y=pd.Series(names).to_numpy()[Y])
    assert_array_equal(etalons(table, "y").predict(table), table.y.to_numpy(), strict=True)


def test_dates_in_nanoseconds_stay_dates():
    dates = np.array(["2020", "2021", "2022"], "datetime64[ns]")
    assert str(rules(X, dates[Y]).rules[0]).startswith("2020-01-01 00:00:00 if")
    for labels in dates[Y], dates[Y] + np.timedelta64(1, "ns"):
        answers = splitting_etalons(X, labels, reject=True).predict(X)
        assert [*map(pd.Timestamp, answers)] == [*map(pd.Timestamp, labels)]
        assert not isinstance(answers[0], int)


@every
def test_a_series_of_labels_is_neither_misaligned_nor_learned_from(fit):
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=Y)
    assert_array_equal(fit(table, table.y).predict(table[["a", "b"]]), Y)
    with pytest.raises(ValueError, match="index of X in another order"):
        fit(table[["a", "b"]][::-1], table.y)
    renumbered = table[["a", "b"]].set_axis(table.index + 1)
    assert_array_equal(fit(renumbered, table.y).predict(X), Y)


@every
def test_a_measurement_is_no_class(fit):
    with pytest.raises(ValueError, match="150 classes in 150 rows"):
        fit(X, X[:, 0])


def test_identifiers_serve_as_classes_of_etalons_but_not_of_rules():
    rows, names = np.arange(300.0)[:, None], np.arange(300)
    assert_array_equal(etalons(rows, names).predict(rows), names)
    with pytest.raises(ValueError, match="300 classes in 300 rows"):
        rules(rows, names)


def test_an_array_has_columns_by_position():
    model = rules(np.c_[X, Y], np.int64(2))
    assert_array_equal(model.predict(X), Y)
    model = rules(X, Y)
    assert model.explain({"x1": X[0, 0], "x2": X[0, 1]}) == model.explain(X[0]) != []


@pytest.fixture(params=[*SINGLE, None])
def model(request, loans, committee):
    return request.param(loans, "verdict") if request.param else committee


def test_new_rows_may_differ_in_order_gaps_and_levels(model, loans):
    expected = model.predict(loans)
    assert np.mean(expected == loans.verdict) > 0.8
    new = loans.drop(columns=["name", "note", "verdict"]).iloc[:, ::-1]
    assert_array_equal(model.predict(new), expected)
    odd = new[:3].assign(pet=["cat", "lynx", None])
    odd.loc[2, ["income", "home", "age"]] = None
    assert model.assign(odd).flags.tolist() == ["", "unseen_category", "mostly_missing"]
    assert_array_equal(model.predict(odd), model.predict(odd.assign(pet=["cat", None, None])))


def test_saved_and_pickled_models_agree_and_hold_no_names(model, loans, tmp_path):
    model.save(tmp_path / "m")
    for copy in veche.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert (type(copy), copy.keeps_rows) == (type(model), model.keeps_rows)
        for got, expected in zip(copy.assign(loans), model.assign(loans), strict=True):
            assert_array_equal(got, expected)
    with zipfile.ZipFile(tmp_path / "m") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"person-" not in content
    assert b"matter" not in content


@pytest.mark.parametrize("metric", ["gower", "mahalanobis", "cosine", "dice"])
def test_a_metric_is_saved_with_its_scales(metric, loans, tmp_path):
    model = etalons(loans, "verdict", metric=metric)
    model.save(tmp_path / "m")
    assert_array_equal(veche.load(tmp_path / "m").distances(loans), model.distances(loans))


def test_what_cannot_be_saved(tmp_path):
    with pytest.raises(ValueError, match="function cannot be saved"):
        etalons(X, Y, metric=lambda a, b: 0).save(tmp_path / "m")
    with pytest.raises(ValueError, match=r"class \(0, 1\) cannot be saved"):
        etalons(X, pd.Series([(c, 1) for c in Y.tolist()])).save(tmp_path / "m")


def rewrite(path, where, change):
    """Change the array at a place in a saved model's parts."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    part = json.loads(entries["model.json"])["content"]["parts"]
    for key in where.split("."):
        part = part[key]
    buffer = io.BytesIO()
    np.save(buffer, change(np.load(io.BytesIO(entries[part["$array"]]))))
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (entries | {part["$array"]: buffer.getvalue()}).items():
            archive.writestr(name, data)


def put(*place, value):
    def change(array):
        array[place] = value
        return array

    return change


@pytest.mark.parametrize(
    ("where", "change"),
    [
        ("voters.forest.nodes", put(0, 1, value=0)),  # a loop
        ("voters.forest.nodes", put(0, 2, value=10**9)),
        ("voters.forest.nodes", put(0, 0, value=99)),
        ("voters.forest.nodes", put(-1, 1, value=3)),
        ("voters.forest.roots", put(5, value=-1)),
        ("voters.forest.nodes", np.float64),
        ("view.means", put(0, value=np.nan)),
        ("view.gappy", put(0, value=99)),
        ("rules.vote.classes", put(0, value=3)),
        ("confusion", np.ravel),
        ("spheres.branches", put(-1, 1, value=0)),  # a loop
        ("spheres.branches", put(-1, 1, value=-4)),
        ("spheres.nodes", put(-1, 1, value=2**62)),
        ("spheres.nodes", put(-1, 4, value=2**63 - 1)),
        ("spheres.classes", put(-1, value=3)),
        ("spheres.radii", lambda radii: radii[1:]),
    ],
)
def test_damage_is_refused_on_loading(where, change, committee, loans, tmp_path):
    model = splitting_etalons(loans, "verdict") if "spheres" in where else committee
    model.save(tmp_path / "m")
    rewrite(tmp_path / "m", where, change)
    with pytest.raises(ValueError, match="is damaged"):
        veche.load(tmp_path / "m")


def test_a_saved_committee_predicts_without_scikit_learn():
    path = Path(__file__).parents[1] / "models" / "recognition-1.veche"
    code = "import sys, veche; veche.load(sys.argv[1]).predict([[1] * 13]); print(*sys.modules)"
    assert b"sklearn" not in subprocess.check_output([sys.executable, "-c", code, path]).split()
