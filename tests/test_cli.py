import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

WINE = Path(__file__).parents[1] / "examples" / "wine.csv"
COMMAND = [sys.executable, "-m", "veche"]

pytestmark = pytest.mark.any_cpu


def test_analyze_then_predict(veche):
    status, out, _ = veche("analyze", WINE, "--truth", "class")
    assert status == 0
    assert out.startswith("3 clusters in 178 rows")
    folder = Path("wine-clusters")
    assert {path.name for path in folder.iterdir()} == {"labels.csv", "model.veche", "report.html"}
    labels = pd.read_csv(folder / "labels.csv")
    pd.testing.assert_frame_equal(labels.iloc[:, :-4], pd.read_csv(WINE))
    assert list(labels)[-4:] == ["cluster", "confidence", "runner_up", "flags"]
    assert veche("predict", folder / "model.veche", WINE)[1] == (folder / "labels.csv").read_text()


def test_json_and_dry_run(veche):
    result = json.loads(veche("analyze", WINE, "-k", 3, "--truth", "CLASS", "--json")[1])
    assert result["truth"]["adjusted_rand"] > 0.85
    assert sum(cluster["size"] for cluster in result["clusters"]) == result["n_rows"] == 178
    out = veche("analyze", WINE, "-o", "dry", "--dry-run", "--type", "ash=text", "--id", "hue")[1]
    kinds = dict(line.split()[:2] for line in out.splitlines()[3:])
    assert (kinds["ash"], kinds["hue"], kinds["alcohol"]) == ("text", "ignored", "numeric")
    assert not Path("dry").exists()


def test_a_spreadsheet_export_on_standard_input_gives_the_same_clusters(veche):
    veche("analyze", WINE, "-o", "clean", "--ignore", "class")
    export = "Wines, 1988\n\n" + WINE.read_text().replace(",", ";").replace(".", ",")
    command = [*COMMAND, "analyze", "-", "-o", "export", "--ignore", "class"]
    subprocess.run(command, input=export.encode("utf-16"), capture_output=True, check=True)
    clean, exported = (
        pd.read_csv(f"{name}/labels.csv").iloc[:, -4:] for name in ("clean", "export")
    )
    pd.testing.assert_frame_equal(clean, exported)


ROWS = "a,b\n" + "".join(f"{i * 1.5},{i * i % 7}.25\n" for i in range(30))


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        (None, [], "in.csv: No such file"),
        ("", [], "in.csv"),
        ("a,b\n", [], "no data rows"),
        (ROWS + "oops,1.5\n" + ROWS[4:], [], "line 32, column 'a'"),
        (ROWS + "inf,1.5\n", [], "line 32, column 'a'"),
        (ROWS, ["-k", 31], "only 30 rows"),
        (ROWS, ["-o", "in.csv"], "in.csv is a file, not a folder"),
        (ROWS, ["--truth", "c"], "no column 'c'"),
        ("a;b\n1,234;5\n2,345;7\n950;1\n", [], "--decimal"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(veche, text, arguments, words):
    if text is not None:
        Path("in.csv").write_text(text)
    status, out, err = veche("analyze", "in.csv", "-o", "new/out", *arguments)
    assert (status, out) == (1, "")
    assert err.splitlines()[-1].startswith("veche: error: ")
    assert words in err.splitlines()[-1]
    assert not Path("new").exists()


@pytest.mark.parametrize("arguments", [[], ["analyze"], ["analyze", WINE, "-k", "0"], ["cluster"]])
def test_bad_usage_exits_with_2(veche, arguments):
    assert veche(*arguments)[0] == 2


def test_inputs_are_never_overwritten(veche):
    veche("analyze", WINE, "-o", ".", "-k", 2)
    Path("link.csv").symlink_to("labels.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for arguments in [
        ("analyze", "link.csv", "-o", "."),
        ("predict", "model.veche", "labels.csv", "-o", "link.csv"),
        ("predict", "model.veche", WINE, "-o", "model.veche"),
    ]:
        status, _, err = veche(*arguments)
        assert status == 1
        assert "would overwrite the input" in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_cells_cannot_steer_the_terminal_or_a_spreadsheet(veche):
    kinds = ["=cmd()", "\x1b[2Jwipe"]
    rows = "".join(f"{i % 2 * 9 + i / 50},{kinds[i % 2]}\n" for i in range(40))
    Path("in.csv").write_text("@x\x1b[0m,kind\n" + rows)
    _, out, err = veche("analyze", "in.csv", "-o", ".", "-k", 2)
    assert "\x1b" not in out + err
    assert pd.read_csv("labels.csv")["kind"][0] == "'=cmd()"


def test_consensus(veche):
    Path("in.csv").write_text(
        "sample,ward_id,pam,dbscan\ns1,1,b,0\ns2,1,b,0\ns3,1,a,-1\ns4,2,a,1\ns5,2,a,1\ns6,2,,1\n"
    )
    status, out, err = veche("consensus", "in.csv", "-o", "out.csv")
    assert status == 0
    assert out.startswith("2 clusters in 6 rows")
    assert "'sample'" in err
    assert pd.read_csv("out.csv").cluster.tolist()[::5] == [0, 1]
    assert veche("consensus", "in.csv")[1] == Path("out.csv").read_text()
    assert "line 2, column 'alcohol'" in veche("consensus", WINE)[2]


def test_a_constant_column_has_no_vote(veche):
    Path("in.csv").write_text("a,b,remark\n" + "0,x,checked\n1,y,checked\n" * 5)
    _, out, err = veche("consensus", "in.csv")
    assert "all equal: 'remark'" in err
    assert out.splitlines()[1:3] == ["0,x,checked,0,1,-1", "1,y,checked,1,1,-1"]


def test_labels_csv_can_be_placed_again(veche):
    rows = [f"{i % 2 * 9 + i / 50},{i % 2 + i / 99 if i else '-'},{'+@'[i % 2]}" for i in range(40)]
    Path("in.csv").write_text("\n".join(["+/-,b,sign", *rows]))
    veche("analyze", "in.csv", "-o", ".", "-k", 2)
    first, again = Path("labels.csv").read_text(), veche("predict", "model.veche", "labels.csv")[1]
    assert first.startswith("'+/-,b,sign,cluster")
    for old, new in zip(first.splitlines()[1:], again.splitlines()[1:], strict=True):
        assert new == f"{old},{old.split(',', 3)[3]}"


@pytest.mark.parametrize("index", [False, True])
def test_consensus_of_an_array_saved_by_pandas(veche, index):
    labels = [0, 1, 2] * 10
    pd.DataFrame(dict(enumerate([labels] * 4 + [-1]))).to_csv("in.csv", index=index)
    out = veche("consensus", "in.csv", "-o", "out.csv")[1]
    assert pd.read_csv("out.csv").cluster.tolist() == labels
    assert "nan" not in out


def test_notes_suggest_flags(veche):
    Path("in.csv").write_text(ROWS + "-9999,1.25\n")
    assert "--gaps alone keeps it" in veche("analyze", "in.csv", "--dry-run")[2]


def test_the_bar_lasts_until_the_files_are_written(veche, monkeypatch):
    shown = {}
    monkeypatch.setattr(
        "veche.cli._commands.as_callback",
        lambda _: lambda share: shown.update({share: Path("labels.csv").exists()}),
    )
    veche("analyze", WINE, "-o", ".")
    assert list(shown) == sorted(shown)
    assert [share for share, is_written in shown.items() if is_written] == [1]


def test_the_usage_puts_the_file_before_any_list(veche):
    status, _, messages = veche("analyze", "--ignore", "id", "table.csv")
    assert status == 2
    assert messages.startswith("usage: veche analyze FILE [options]\n")
