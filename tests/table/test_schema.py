import json

import numpy as np
import pandas as pd
import pytest

from veche.table import Schema, load

N = 60
RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 70, N).tolist()
DISTINCT = RANDOM.permutation(5000)[:N]


def column_of(values, name="v", **options):
    return Schema.fit({name: values}, **options).columns[0]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("v", RANDOM.normal(size=N), "numeric"),
        ("v", [0, 1] * 30, "numeric"),
        ("v", [1, 2, 3] * 20, "numeric"),
        ("salary", DISTINCT, "numeric"),
        ("salary", np.sort(DISTINCT), "numeric"),
        ("price index", DISTINCT, "numeric"),
        ("paid", DISTINCT, "numeric"),
        ("year", range(1960, 2020), "numeric"),
        ("v", pd.array([1, None, 3], dtype="Int64"), "numeric"),
        ("v", ["12%", "7.5%", "-"], "numeric"),
        ("v", pd.to_timedelta([1, 5, 3], unit="h"), "numeric"),
        ("v", np.array([1.234, 2.345, None]), "numeric"),
        ("v", ["1.234", "2.345"], "numeric"),
        ("v", [f"+4915100{i:04}" for i in DISTINCT], "identifier"),
        ("v", range(1, N), "identifier"),
        ("v", range(1001, 1100), "identifier"),
        ("Unnamed: 0", DISTINCT, "identifier"),
        ("CustomerID", DISTINCT, "identifier"),
        ("order no.", DISTINCT, "identifier"),
        ("v", DISTINCT + 10**17, "identifier"),
        ("v", [f"{i:05}" for i in DISTINCT], "identifier"),
        ("v", [f"A-{i}" for i in DISTINCT], "identifier"),
        ("v", [f"it took {i} days to come" for i in DISTINCT], "text"),
        ("store_id", [11, 52, 30] * 20, "categorical"),
        ("v", [True, False, True], "categorical"),
        ("v", pd.Categorical([1, 2, 1]), "categorical"),
        ("doors", ["2", "3", "4", "more"] * 15, "categorical"),
        ("v", ["2024-01-31", "2024-02-01T10:00:00+02:00", None], "date"),
        ("v", pd.date_range("2024", periods=3, tz="Asia/Tokyo"), "date"),
        ("v", [2.5, 2.5, None], "constant"),
        ("v", ["a", "A "], "constant"),
        ("v", [None, None], "constant"),
    ],
)
def test_kind(name, values, kind):
    assert column_of(values, name).kind == kind


def test_overruling():
    table = {"Zip": ["01", "02", "01"], "size": [1, 2, 10], "v": ["1", "2", "oops"]}
    schema = Schema.fit(table, ignore=["V"], types={"zip": "numeric", "size": "categorical"})
    assert [column.kind for column in schema.columns] == ["numeric", "categorical", "ignored"]
    assert schema.categorical[0].levels == ("1", "2", "10")
    assert schema.encode(table).numbers.tolist() == [[1], [2], [1]]
    with pytest.raises(ValueError, match="must be one of"):
        Schema.fit(table, types={"size": "number"})


def test_levels():
    assert column_of(["b", " B", "b", "é", "e\u0301", "é", "NA", "?"]).levels == ("b", "é")
    assert column_of(["none", "-", "some"] * 2).levels == ("-", "none", "some")
    assert column_of(["EU", "NA", "AS", "AF"] * 2).n_gaps == 0


def test_rare_levels_are_pooled_and_differ_from_unseen_ones():
    schema = Schema.fit({"v": [f"c{i}" for i in range(49)] * 5 + ["r1", "r2", "r3"]})
    assert schema.categorical[0].levels[-2:] == ("c48", "(other)")
    assert schema.encode({"v": ["c2", "r3", "r4", None]}).codes.ravel().tolist() == [2, 49, -2, -1]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("twelve", "'twelve' is not a number"), ("12²", "not a number"), ("inf", "inf is not finite")],
)
def test_a_stray_cell_stops_with_its_place_and_the_fix(save, cell, message):
    path = save(f"u,v\n1,1.5\n2,2.5\n3,{cell}\n4,4.5\n")
    with pytest.raises(ValueError, match=rf"t.csv, line 4, column 'v': .*{message}.*gaps=\["):
        Schema.fit(path)
    assert Schema.fit(load(path, gaps=[cell])).columns[1].n_gaps == 1


@pytest.mark.parametrize(
    "values", [[1.5, 2, "x", 4], ["$1", "$2", "€3"], ["2024-01-01"] * 2 + ["?!"]]
)
def test_a_stray_cell_in_a_frame(values):
    with pytest.raises(ValueError, match="table, row 2, column 'v'"):
        column_of(values)


@pytest.mark.parametrize(
    ("extra", "n_gaps"),
    [
        ([-9999], 1),
        ([-999.9, -9999, -9999], 3),
        ([-200] * 5, 5),
        ([999] * 3, 3),
        ([-99, 9999, 9999], 3),
        ([1e20] * 2, 2),
        ([0] * 30, 0),
        ([99] * 3, 0),
        ([1000] * 3, 0),
        ([-200], 0),
        ([4321, -1234], 0),
        ([999, 999, 1500], 0),
    ],
)
def test_gap_codes(extra, n_gaps):
    array = np.array(AGES + extra, dtype=float)[:, None]
    table = load(array)
    assert table.frame["x1"].isna().sum() == n_gaps
    assert bool(table.notes) == bool(n_gaps)
    assert not np.isnan(array).any()


def test_a_fitted_number_is_not_a_code_in_later_rows():
    later = {"v": [20, 30, 999, 999, -9999]}
    for fitted, expected in ([1, 1500], 999), ([1, 50], np.nan):
        numbers = Schema.fit({"v": fitted}).encode(later).numbers
        np.testing.assert_array_equal(numbers.ravel(), [20, 30, expected, expected, np.nan])


def test_prices_are_not_gap_codes():
    assert column_of([199, 249, 299, 999, 999]).n_gaps == 0


@pytest.mark.parametrize(("code", "gaps"), [(-9999, []), (-9999, [-5]), (-1, None)])
def test_a_likely_code_that_is_kept_gets_a_note(code, gaps):
    table = load({"v": AGES + [code] * 9}, gaps=gaps)
    assert table.frame["v"].min() == code
    assert table.notes[0].startswith(f"{code} in 'v' was kept as a number")


@pytest.fixture
def fitted(save):
    rows = [f"P{i};{age},5;{i % 3};{i % 28 + 1}/02/2024;{('007', '1.10', '1.1', 'x', '-')[i % 5]}"
            for i, age in enumerate(AGES)]  # fmt: skip
    path = save("\n".join(["who;age;grade;seen;tag", *rows, "P99;-9999;1;1/02/2024;x"]))
    schema = Schema.fit(path, types={"grade": "categorical", "tag": "categorical"})
    return Schema.from_json(schema.to_json())


@pytest.mark.parametrize(
    ("content", "numbers", "levels"),
    [
        ("Tag,AGE ,seen,grade\n1.10,20.5,2024-02-01,1.0\n", [20.5, 19754], ["1", "1.10"]),
        ("age;grade;seen;tag\n21,250;2;01/02/2024;007\n", [21.25, 19754], ["2", "007"]),
        ("age;grade;seen;tag\n21.250;2;01/02/2024;007\n", [21.25, 19754], ["2", "007"]),
        ("age,grade,seen,tag,more\n-9999,,,-,1\n", [np.nan, np.nan], ["missing", "-"]),
        ("P1,20,7,2024-02-01,X\n", [20, 19754], ["unseen", "x"]),
        ("20,0,2024-02-01,1.1\n", [20, 19754], ["0", "1.1"]),
    ],
)
def test_new_files_are_encoded_as_the_fitted_one(fitted, save, content, numbers, levels):
    coded = fitted.encode(save(content))
    assert (coded.numbers.dtype, coded.codes.dtype) == (np.float64, np.int32)
    np.testing.assert_array_equal(coded.numbers, [numbers])
    assert [
        c.format(code) for c, code in zip(fitted.categorical, coded.codes[0], strict=True)
    ] == levels


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ages,grade,seen,tag\n1,1,,x\n", "no column 'age'; did you mean 'ages'"),
        ("age,grade,seen,tag\nold,1,,x\n", "line 2, column 'age': 'old' is not a number"),
        ("age,grade,seen,tag\n1,1,5,x\n", "line 2, column 'seen': '5' is not a date"),
        ("age;grade;seen;tag\n1,250;2;;x\n", "'1,250' can be read in two ways"),
        ("1,2\n", "matched by position"),
    ],
)
def test_new_files_that_do_not_fit(fitted, save, content, message):
    with pytest.raises(ValueError, match=message):
        fitted.encode(save(content))


def test_arrays_and_frames_meet_by_position():
    array = np.ma.masked_equal([[1, 5], [2, 0], [4, 7]], 0)
    frame = pd.DataFrame({"u": [1, 2, 4], "v": [5, None, 7]}, index=[9, 9, 8])
    for first, second in (array, frame), (frame, array):
        np.testing.assert_array_equal(Schema.fit(first).encode(second).numbers, frame)


@pytest.mark.parametrize(
    ("source", "error"),
    [(None, TypeError), (np.ones((2, 2, 2)), ValueError), ([], ValueError), ([1j], ValueError)],
)
def test_what_is_not_a_table(source, error):
    with pytest.raises(error):
        load(source)


def test_find():
    table = load({"Größe é": [1], "ab": [2], "AB": [3]})
    assert table.find("GRÖSSEe\u0301") == "Größe é"
    assert table.find("AB") == "AB"
    with pytest.raises(ValueError, match="did you mean 'ab', 'AB'"):
        table.find("Ab")


def test_format(fitted):
    age, seen = fitted.numeric
    assert [age.format(v) for v in (0.1 + 0.2, 2024, 1234567.8)] == ["0.3", "2024", "1,234,568"]
    assert [seen.format(v) for v in (19754, 19754.5)] == ["2024-02-01", "2024-02-01 12:00"]


def test_json_holds_no_unused_cell(fitted):
    assert "P1" not in fitted.to_json()
    assert Schema.from_json(fitted.to_json()).columns == fitted.columns


@pytest.mark.parametrize(
    "change", [{"kind": "x"}, {"levels": [1]}, {"name": "age"}, {"gap_codes": 3}, {"new": 1}]
)
def test_damaged_json(fitted, change):
    fields = json.loads(fitted.to_json())
    fields["columns"][0] |= change
    for text in json.dumps(fields), "[]", "{", "{}":
        with pytest.raises(ValueError, match="damaged"):
            Schema.from_json(text)


@pytest.mark.parametrize("code", [float(np.finfo("f4").min), np.finfo(float).min, 9.96921e36])
def test_the_fill_values_of_rasters_are_gaps(code):
    assert load({"v": [*AGES, code]}).frame["v"].isna().tolist() == [False] * N + [True]


def test_a_single_row():
    schema = Schema.fit({"u": [1, 2, 4], "v": [5, 6, 9]})
    row = pd.Series({"v": 7, "u": 3})
    for given in row.to_dict(), [row]:
        assert schema.encode(given).numbers.tolist() == [[3, 7]]
    with pytest.raises(ValueError, match=r"single row as \[row\]"):
        schema.encode(row)


@pytest.mark.parametrize("kind", ["numeric", "categorical"])
def test_flags_may_come_as_digits_or_as_words(save, kind):
    spellings = [0, 1], [False, True], ["FALSE", "true"]
    for fitted in spellings[: 2 if kind == "numeric" else 3]:
        schema = Schema.fit({"flag": fitted * 3}, types={"flag": kind})
        for new in spellings:
            for table in {"flag": new}, save("flag\n{}\n{}\n".format(*new)):
                assert np.hstack(schema.encode(table)).tolist() == [[0], [1]]


def test_a_long_frame_is_encoded_whole_and_left_as_it_was():
    values = np.random.default_rng(0).normal(size=(20_001, 3))
    values[::50, 1], values[-1, 2] = -1, -9999
    values[:, 1] = np.where(values[:, 1] == -1, -1, abs(values[:, 1]))
    table = load(pd.DataFrame(values, copy=True))
    numbers = Schema.fit(table).encode(table).numbers
    assert np.array_equal(numbers, np.where(values == -9999, np.nan, values), equal_nan=True)
    assert np.array_equal(table.original, values)
    assert table.notes[0].startswith("-1 in '1' was kept as a number")


@pytest.mark.parametrize("unit", [" mm", "kg", " °C", " m/s²", " m2", " км/ч"])
def test_numbers_with_one_unit_are_numbers(unit):
    table = load({"v": [f"{age}.5{unit}" for age in AGES] + ["n/a"]})
    assert table.frame["v"].tolist()[:N] == [age + 0.5 for age in AGES]
    assert f"'v' was read as numbers in {unit.strip()}." in table.notes
    schema = Schema.from_json(Schema.fit(table).to_json())
    assert schema.encode({"v": [f"7{unit}", "8"]}).numbers.tolist() == [[7], [8]]
    with pytest.raises(ValueError, match=f"'7 ft' is not a number in {unit.strip()}"):
        schema.encode({"v": ["7 ft"]})


@pytest.mark.parametrize(
    "words", [["5 mm", "2 cm"], ["1st", "2nd"], ["007A", "012A"], ["A1b", "A2b"]]
)
def test_mixed_units_and_codes_are_words(words):
    assert column_of(words * 9).kind == "categorical"
