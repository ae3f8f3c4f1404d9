"""Files as people save them must read as the clean file does, or be refused with the cause."""

import bz2
import csv
import gzip
import hashlib
import io
import lzma
import subprocess
import sys
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import veche
from veche.table import Schema, load, write_csv

NAMES = ["city", "joined", "income", "score"]
ROWS = [
    ["Zürich", "2024-01-15", "52340.5", "0.125"],
    ["São Paulo", "2024-02-03", "1200", "-1.5"],
    ["Málaga", "2023-12-28", "", "2.75"],
    ["Zürich", "2024-03-09", "1250000", "-0.25"],
    ["Besançon", "2022-07-04", "870", "3.2"],
]
EXPECTED = pd.DataFrame(
    {
        "city": [row[0] for row in ROWS],
        "joined": np.array([row[1] for row in ROWS], dtype="datetime64[us]"),
        "income": [52340.5, 1200, np.nan, 1250000, 870],
        "score": [0.125, -1.5, 2.75, -0.25, 3.2],
    }
)


def text(separator=",", number=str, day=None, gap="", **options):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n", **options)
    writer.writerow(NAMES)
    for city, joined, *values in ROWS:
        joined = date.fromisoformat(joined).strftime(day) if day else joined
        writer.writerow([city, joined, *(number(value) if value else gap for value in values)])
    return stream.getvalue()


def grouped(thousands, decimal):
    return lambda value: f"{float(value):,}".translate({44: thousands, 46: decimal})


def negative(form):
    return lambda value: form.format(value[1:]) if value[0] == "-" else value


CLEAN = text()
HEADER, BODY = CLEAN.split("\n", 1)
VARIANTS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    **{packer.__name__: packer.compress(CLEAN.encode()) for packer in (gzip, bz2, lzma)},
    "bars": text("|"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "padded": CLEAN.replace(",", ", "),
    "sep line": "sep=;\n" + text(";"),
    "decimal commas": text(";", grouped("", ",")),
    "quoted decimal commas": text(",", grouped("", ",")),
    "thousands commas": text(",", grouped(",", ".")),
    "thousands points": text(";", grouped(".", ",")),
    "thousands spaces": text(";", grouped("\xa0", ",")),
    "exponents": text(number=lambda value: f"{float(value):E}"),
    "currency": text(number=lambda value: f"{value} €"),
    "brackets": text(number=negative("({})")),
    "trailing minus": text(number=negative("{}-")),
    "typographic minus": text(number=negative("\u2212{}")),
    **{f"gap {gap}": text(gap=gap) for gap in ("NA", "n/a", "?", "-", "***", "#DIV/0!", "-9999")},
    **{day: text(day=day) for day in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y")},
    "title": "Customers, by city\n\n" + CLEAN,
    "padded title": "Customers,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-06-01\nRows,5\n\n" + CLEAN,
    "comments": "# made on Monday\n# by hand\n" + CLEAN,
    "group names": "who,,how much,\n" + CLEAN,
    "units": f"{HEADER}\n,,EUR,points\n{BODY}",
    "no units": f"{HEADER}\n,,-,-\n{BODY}",
    "footer": CLEAN + "\nSource: a survey\nAll rights reserved\n",
    "total": CLEAN + "Total,,1304410.5,4.325\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty lines": CLEAN.replace("\n", "\n\n") + ",,,\n  \n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "aligned": EXPECTED.to_string(index=False, na_rep=""),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_reads_as_the_clean_file(save, name):
    pd.testing.assert_frame_equal(veche.read_table(save(VARIANTS[name])), EXPECTED)


def test_a_clean_file_has_no_notes(save):
    table = load(save(CLEAN))
    assert (table.name, table.notes) == ("t.csv", [])
    assert table.checksum == hashlib.sha256(CLEAN.encode()).hexdigest()


def test_notes_and_places_account_for_every_line(save):
    table = load(save('Title\n\na;b;c\n1,5;"x\ny";2\n\n2,5;z;3\n3,5;z;4\n\nSource: us\n'))
    assert [table.place(row) for row in range(3)] == ["line 4", "line 7", "line 8"]
    assert table.notes == [
        "Cells are separated by semicolons.",
        "Quoted text runs over several lines in 1 row.",
        "Skipped 3 empty lines.",
        "Skipped 1 line above the table, from line 1: 'Title'.",
        "Skipped 1 line below the table, from line 10: 'Source: us'.",
        "The decimal mark is a comma.",
    ]


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("1,2,3\n4,5,6\n7,8,9\n", ["x1", "x2", "x3"], 3),
        ("0,1\n0.5,1.5\n2.5,3.5\n", ["x1", "x2"], 3),
        ("1.5,a\n", ["x1", "x2"], 1),
        ("# u v\n1.5  2\n3.5  4\n", ["u", "v"], 2),
        ("a,u\nb,v\na,v\nb,u\n", ["x1", "x2"], 4),
        ("cap,odor\nb,v\na,v\n", ["cap", "odor"], 2),
        ("body mass\n1.5\n2.5\n3\n", ["body mass"], 3),
        ('"u" "v"\n"1" 2.5 3\n"2" 4.5 1\n', ["x1", "u", "v"], 2),
        ("land,2019,2020\nA,1.5,2\nB,3,4\n", ["land", "2019", "2020"], 2),
        ("0,1,2\n" + "0.5,1.5,2.5\n" * 9, ["0", "1", "2"], 9),
        ("a,a,a_2,\n1,2,3,4\n", ["a", "a_3", "a_2", "x4"], 1),
        ("1\t2\t3\n4\t\t5\t6\n7\t8\t9\n1\t1\t1\n", ["x1", "x2", "x3"], 4),
        ("u,v,w\n" + "a b,1,\"\"\">x y>\"\nc d,2,x='y'</b>\ne f,3,=a|' /b c'!\n" * 9, [*"uvw"], 27),
        # Rows that only look like titles, units or footers stay.
        ("who,u,v\nAnn,,\nBob,1,2\nCat,3,4\nDan,5,6\nEve,,\n", ["who", "u", "v"], 5),
        ("who,u,v\nBP,1,2\nEni,3,4\nShell,5,6\nTotal,2,3\n", ["who", "u", "v"], 4),
        ("u,v,w\n1,2,3\n4,5,6\n7,8,9\n1,2,3\n4\n", ["u", "v", "w"], 5),
        ("u,v\n-,-\n1,-\n2,3\n4,-\n", ["u", "v"], 4),
    ],
)
def test_header_and_rows(save, content, names, n_rows):
    frame = veche.read_table(save(content))
    assert (list(frame), len(frame)) == (names, n_rows)


@pytest.mark.parametrize(
    ("content", "message", "options", "first"),
    [
        ('a,b\n"1,234",1\n"2,500",2\n', "line 2, column 'a'.*decimal=", {"decimal": "."}, 1234),
        ("a;b\n1.234;1\n2.500;2\n", "'1.234'.*decimal=", {"decimal": "."}, 1.234),
        ("a,b\n01/02/2024,1\n", "day_first=", {"day_first": True}, pd.Timestamp("2024-02-01")),
        ("a\n" + "1,5\n-2,25\n" * 9, "line 2.*separator=", {"separator": ""}, 1.5),
        ("Ann,,\nBob,1,2\nCat,3,4\n", "line 1.*header=", {"header": False}, "Ann"),
        ("7,a\n1,2\n3,4\n", "line 1.*header=", {"header": True}, 1),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(save, content, message, options, first):
    with pytest.raises(ValueError, match=message):
        veche.read_table(save(content))
    assert veche.read_table(save(content), **options).iloc[0, 0] == first


def test_options_override_guesses(save):
    path = save("x:y\nимя:v\nщи:1\nдым:none of it\nлыжи:2\nмышь:3\n".encode("koi8-r"))
    options = {"separator": ":", "encoding": "koi8-r", "skip_rows": 1, "skip_footer": 1}
    frame = veche.read_table(path, gaps=["none of it"], **options)
    assert frame["имя"].tolist() == ["щи", "дым", "лыжи"]
    np.testing.assert_array_equal(frame["v"], [1, np.nan, 2])
    assert len(veche.read_table(save("a,b\nc,d\n"), header=False)) == 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n \n", {}, "no data rows"),
        ("a,b\n", {}, "no data rows"),
        ("a,b\n1,2\n", {"skip_rows": 9}, "no data rows"),
        ("a,b\n1,2\n", {"skip_footer": 9}, "no data rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", {}, "line 3 has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', {}, "line 3 has a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', {"separator": ","}, "line 2 has a quote"),
        (bytes(range(256)), {}, "not text"),
        ('[{"a": 1}]', {}, "JSON"),
        (b"PK\x03\x04 broken", {}, "cannot be read as a workbook"),
        (b"PAR1\0 broken", {}, "cannot be read as Parquet"),
        (b"a,b\n\xff,1\n", {"encoding": "utf-8"}, "line 2 is not utf-8"),
        ("a,b\n1,2\n", {"encoding": "klingon"}, "not a known"),
        ("a,b\n1,2\n", {"separator": "::"}, "one character"),
        ("a,b\n1,2\n", {"decimal": ";"}, "decimal must be"),
        ("@relation r\n@attribute a real\n@data\n{0 1}\n", {}, "sparse"),
    ],
)
def test_refusal_names_the_cause(save, content, options, message):
    with pytest.raises(ValueError, match=message):
        load(save(content), **options)


def test_a_stray_word_is_kept_with_a_warning(save):
    with pytest.warns(veche.VecheWarning, match="line 3, column 'a': 'oops'"):
        frame = veche.read_table(save("a,b\n1,1\noops,2\n3,3\n4,4\n"))
    assert frame["a"].tolist() == ["1", "oops", "3", "4"]


def test_a_long_file_is_read_exactly_past_the_sample(save):
    values = np.random.default_rng(0).normal(size=(30_000, 20)).round(9)
    cells = values.astype(object)
    values[29_998, 3], cells[29_998, 3] = 1234.5, "1 234.5"
    frame = veche.read_table(save("\n".join(",".join(map(str, row)) for row in cells)))
    np.testing.assert_array_equal(frame, values)


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [None, "Customers"], [], [None, *NAMES]:
        sheet.append(row)
    for row in EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy():
        sheet.append([None, *row])
    book.create_sheet("More").append([1.5, 2.5])
    book.save(path := tmp_path / "t.xlsx")
    table = load(path)
    pd.testing.assert_frame_equal(table.frame, EXPECTED)
    assert table.place(0) == "line 4"
    assert load(path, sheet="more").frame.shape == load(path, sheet=2).frame.shape == (1, 2)
    with pytest.raises(ValueError, match=r"no sheet 'Sums'.*'Data'"):
        load(path, sheet="Sums")


def test_parquet(tmp_path):
    EXPECTED.set_index("city").to_parquet(tmp_path / "t")
    pd.testing.assert_frame_equal(veche.read_table(tmp_path / "t"), EXPECTED)


def test_npy(tmp_path):
    np.save(path := tmp_path / "t.npy", np.array([[1.5, 2], [3, 4]], dtype=">f4"))
    assert veche.read_table(path).to_dict("list") == {"x1": [1.5, 3], "x2": [2, 4]}
    np.save(path, np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="cannot be read"):
        load(path)


def test_arff(save):
    head = (
        "% note\n@RELATION r\n@attribute 'the size' real\n@attribute g{0,1}\n@attribute s string\n"
    )
    table = load(save(head + "@data\n1.5,0,'a, b'\n% note\n?, 1, 'it\\'s'\n2,?,c\n"))
    np.testing.assert_array_equal(table.frame["the size"], [1.5, np.nan, 2])
    assert table.frame["s"].tolist() == ["a, b", "it's", "c"]
    assert Schema.fit(table).categorical[0].levels == ("0", "1")
    assert table.place(1) == "line 9"


def test_standard_input_loads_no_reader_that_it_does_not_need():
    code = "import sys, veche; print(veche.read_table('-').shape, *sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], input=CLEAN.encode(), capture_output=True)
    assert result.stdout.startswith(b"(5, 4)")
    assert not {b"python_calamine", b"scipy", b"pyarrow.parquet"} & set(result.stdout.split())


@given(st.lists(st.text('ab1.-,;"\n\t =é', max_size=12), max_size=8))
def test_any_text_is_read_or_refused(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    try:
        table = load(path)
    except ValueError as error:
        assert str(error).startswith("any.csv: ")  # noqa: PT017
        return
    write_csv(table, {"n": range(len(table.frame))}, stream := io.StringIO())
    assert len(list(csv.reader(io.StringIO(stream.getvalue())))) == len(table.frame) + 1


@pytest.mark.parametrize(
    ("name", "shape", "n_numeric", "n_categorical", "n_gaps", "cell"),
    [
        ("protein_semicolon_comma.csv", (25, 10), 9, 0, 0, ("RedMeat", 0, 10.1)),
        ("ru_regions_cp1251.csv", (92, 10), 7, 1, 15, ("FO", 1, "ЦФО")),
        ("towns_1959_cp1251.csv", (1004, 3), 1, 0, 0, ("номер", 1003, 1004)),
        ("temperatures_cp1252.csv", (35, 18), 16, 1, 0, ("Février", 0, 2.5)),
        ("albuquerque_9999.txt", (117, 8), 8, 0, 59, ("AGE", 0, 13)),
        ("giss_title_row.csv", (143, 19), 19, 0, 19, ("Jan", 0, -0.17)),
        ("seeds_no_header.txt", (210, 8), 8, 0, 0, ("x1", 0, 15.26)),
        ("power_plant_bom.csv", (9568, 5), 5, 0, 0, ("Ambient Temperature", 0, 14.96)),
        ("air_quality_resaved.csv", (9357, 15), 14, 1, 16701, ("AH", 1, 0.7255)),
        ("tanks_trailing_comma.csv", (1024, 5), 4, 0, 1023, ("Ts", 0, 4)),
        ("cpu_vendor.arff", (209, 8), 7, 1, 0, ("vendor", 1, "amdahl")),
        ("un_energy_title_footer.xlsx", (227, 5), 3, 0, 10, ("Energy Supply", 226, 480)),
    ],
)
def test_real_files(public_data, name, shape, n_numeric, n_categorical, n_gaps, cell):
    table = load(public_data / "messy" / name)
    schema = Schema.fit(table)
    column, row, value = cell
    assert table.frame.shape == shape
    assert (len(schema.numeric), len(schema.categorical)) == (n_numeric, n_categorical)
    assert table.frame.isna().sum().sum() == n_gaps
    assert table.frame[column][row] == value


def test_a_binary_file_is_refused_and_nothing_is_logged(save, capsys, monkeypatch):
    monkeypatch.setattr("logging.root.handlers", [])
    with pytest.raises(ValueError, match="not text"):
        load(save(np.random.default_rng(0).bytes(999)))
    assert capsys.readouterr().err == ""
