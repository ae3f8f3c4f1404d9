import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.any_cpu

QUICK = ("--members", "etalons", "rules")


def test_from_a_table_to_predictions(veche, loans):
    table = loans.replace({"grant": "<b>grant", "refuse": "=refuse"})
    wrong = int(table.income.argmax())
    table.loc[wrong, "verdict"], table.loc[wrong + 1, "verdict"] = "review", None
    table.to_csv("loans.csv", index=False)
    status, out, err = veche("recognize", "loans.csv", "--target", "Verdict", *QUICK)
    assert (status, "1 of 240 rows have no class" in err) == (0, True)
    assert "cross-validated on 239 rows" in out
    assert "Left out: 'note' (text: free text)" in out

    rows = pd.read_csv("loans-classes/predictions.csv")
    assert set(rows.predicted) == {"<b>grant", "'=refuse", "review"}
    assert (rows["flags"][wrong], rows.held_out[wrong]) == ("atypical", "<b>grant")
    assert rows.held_out.isna().tolist() == table.verdict.isna().tolist()
    page = Path("loans-classes/report.html").read_text("utf-8")
    assert "<b>grant" not in page
    for words in "&lt;b&gt;grant", f"line {wrong + 2}<", "home is own", "No member keeps":
        assert words in page

    table.drop(columns=["verdict", "name"]).to_csv("new.csv", index=False)
    status, out, _ = veche("predict", "loans-classes/model.veche", "new.csv")
    added = ["predicted", "confidence"]
    assert pd.read_csv(io.StringIO(out))[added].equals(rows[added])


def test_json_and_many_classes_that_mean_nothing(veche):
    rng = np.random.default_rng(0)
    pd.DataFrame({"x": rng.random(130), "y": rng.permutation(130) % 13}).to_csv("t.csv")
    status, out, _ = veche("recognize", "t.csv", "--target=y", "--json", "--members", "splitting")
    result = json.loads(out)
    assert (status, np.sum(result["confusion"]), result["members"][0]["keeps_rows"]) == (0, 130, 1)
    assert "not clearly more accurate" in result["warnings"][0]
    assert "Keeps training rows" in Path("t-classes/report.html").read_text("utf-8")


def test_a_column_that_gives_the_class_away_is_named(veche, loans):
    days = {"grant": "2020-01-01", "review": "2020-01-02", "refuse": "2020-01-03"}
    loans.assign(due=loans.verdict.map(days)).to_csv("t.csv", index=False)
    status, out, _ = veche("recognize", "t.csv", "--target", "due", "--json", *QUICK)
    assert (status, json.loads(out)["classes"]) == (0, sorted(days.values()))
    assert "without error (" in json.loads(out)["warnings"][0]
    assert "'verdict'" in json.loads(out)["warnings"][0]


@pytest.mark.parametrize(
    ("target", "message"),
    [("nothing", "no column 'nothing'"), ("age", "too many"), ("same", "only one class")],
)
def test_a_bad_target_leaves_no_files(veche, loans, target, message):
    loans.assign(same="x").to_csv("t.csv", index=False)
    status, _, err = veche("recognize", "t.csv", "--target", target, "-o", "out")
    assert (status, message in err, Path("out").exists()) == (1, True, False)
