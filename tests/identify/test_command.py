import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from veche import identify, load

pytestmark = pytest.mark.any_cpu


def record(n=300):
    rng = np.random.default_rng(0)
    valve, speed = rng.uniform(-1, 1, (2, n))
    flow = 3 * np.abs(valve) + speed + 0.05 * rng.standard_normal(n)
    return pd.DataFrame({"valve": valve, "<b>speed": speed, "flow": flow}).round(4)


def identified(veche, frame, *arguments, **writing):
    frame.to_csv("plant.csv", index=False, **writing)
    status, out, err = veche("identify", "plant.csv", "--json", *arguments)
    assert status == 0, err
    return json.loads(out, parse_constant=pytest.fail), pd.read_csv("plant-model/predictions.csv")


def test_identify_then_predict(veche):
    frame = record().assign(shift=["day", "night"] * 150)
    frame.loc[4, "valve"] = frame.loc[9, "flow"] = np.nan
    result, rows = identified(veche, frame, "--target", "FLOW", "--degree", 1)
    assert result["rmse"]["test"]["clustered"] < result["rmse"]["test"]["global"] / 3
    assert result["left_out"] == {"shift": "categorical: 2 levels; they do not lower the error"}
    assert "2 rows" in result["warnings"][0]
    pd.testing.assert_frame_equal(rows.iloc[:, :4], frame)
    assert (rows.index[rows.split == "skipped"].tolist(), rows["flags"][4]) == ([4, 9], "missing")
    held = rows.residual[rows.split == "test"]
    assert_allclose(np.sqrt(np.mean(held**2)), result["rmse"]["test"]["clustered"])
    page = Path("plant-model/report.html").read_text(encoding="utf-8")
    assert ("&lt;b&gt;speed" in page, "<b>speed" in page, "nan" in page) == (True, False, False)

    assert_allclose(load("plant-model/model.veche").predict(frame), rows.predicted)
    frame[["<b>speed", "valve"]].to_csv("new.csv", index=False, sep=";", decimal=",")
    assert veche("predict", "plant-model/model.veche", "new.csv", "-o", "out.csv")[0] == 0
    assert_allclose(pd.read_csv("out.csv").predicted, rows.predicted)


def test_categories_are_inputs(veche):
    frame = record().assign(mode=["busy", "idle", "wash", None] * 75)
    is_idle = frame["mode"] == "idle"
    frame["flow"] = frame.valve * (2 + is_idle) + 5 * is_idle - frame["mode"].isna()
    frame.loc[8, "mode"] = "Ann's trial"
    result, rows = identified(veche, frame, "--target", "flow", "--ignore", "<b>speed")
    (cluster,) = result["clusters"]
    assert cluster["equation"] == "flow = 2*valve + 5*`mode=idle` - `mode=?` + valve*`mode=idle`"
    assert (result["inputs"], len(result["warnings"])) == (["valve", "mode"], 1)
    assert (rows.split[8], rows["flags"][8]) == ("skipped", "unseen")
    assert "Ann" not in load("plant-model/model.veche")._schema

    Path("new.csv").write_text("mode,valve\nIDLE,0.5\nbusy,0.5\n,0.5\nnew,0.5\n")
    assert veche("predict", "plant-model/model.veche", "new.csv", "-o", "out.csv")[0] == 0
    assert_allclose(pd.read_csv("out.csv").predicted, [6.5, 1, 0, np.nan], atol=1e-9)
    assert pd.read_csv("out.csv")["flags"].fillna("").tolist() == ["", "", "", "unseen"]


@pytest.mark.parametrize("arguments", [[], ["--lags", 1], ["--ignore", "valve", "<b>speed"]])
def test_a_category_lowers_the_error_and_draws_no_warning(veche, arguments):
    grade = np.random.default_rng(1).integers(3, size=900)
    frame = record(900).assign(grade=np.array(["A", "B", "C"])[grade])
    frame["flow"] += 10.0 * (grade == 1)
    result, _ = identified(veche, frame, "--target", "flow", *arguments)
    assert (result["inputs"][-1], result["warnings"]) == ("grade", [])
    assert result["rmse"]["test"]["clustered"] < (1.2 if "--ignore" in arguments else 0.3)


def test_a_category_with_too_many_terms_is_left_out(veche):
    frame = record(600).assign(lot=[f"L{i % 50}" for i in range(600)])
    for degree, why in (3, "too few rows"), (6, "over 1000 terms"):
        result, _ = identified(veche, frame, "--target", "flow", "--degree", degree, "-k", 1)
        assert why in result["left_out"]["lot"]


def test_time_series_are_split_by_time(veche):
    frame = record().assign(seconds=0.5 * np.arange(300))
    frame["flow"] = frame.flow.ewm(alpha=0.3).mean()
    result, rows = identified(veche, frame, "--target", "flow", "--lags", 2, "-k", 2)
    assert rows.split.tolist() == ["skipped"] * 2 + ["train"] * 239 + ["test"] * 59
    assert result["left_out"] == {"seconds": "the time"}
    assert result["rmse"]["free_run"]["clustered"] > result["rmse"]["test"]["clustered"]
    assert veche("predict", "plant-model/model.veche", "plant.csv", "-o", "out.csv")[0] == 0
    assert_allclose(pd.read_csv("out.csv").predicted, rows.predicted)

    newest_first = record().assign(day=pd.date_range("2024-01-01", periods=300)[::-1])
    _, rows = identified(veche, newest_first, "--target", "flow")
    assert rows.split.tolist() == ["test"] * 60 + ["train"] * 240
    status, _, err = veche("identify", "plant.csv", "--target", "flow", "--lags", 1)
    assert (status, "line 3, column 'day': time runs backward" in err) == (1, True)


@pytest.mark.parametrize("frame", [record(4), record(12), record().assign(flow=0)], ids=len)
def test_tiny_and_constant_tables(veche, frame):
    assert identified(veche, frame, "--target", "x3", header=False)[0]["n_clusters"] == 1
    assert veche("identify", "plant.csv", "--target", "x3", "--lags", 1)[0] == 0


def test_predict_takes_a_model_saved_from_python(veche):
    frame = record()
    identify.fit(frame[["valve"]], frame.iloc[:, 1:]).save("two.veche")
    frame.to_csv("plant.csv", index=False)
    header = veche("predict", "two.veche", "plant.csv")[1].splitlines()[0]
    assert header.endswith("predicted_flow,cluster_<b>speed,cluster_flow,flags")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "flw"], "did you mean 'flow'"),
        (
            ["--target", "shift"],
            "'shift' holds no numbers; to predict classes, use veche recognize",
        ),
        (["--target", "flow", "--ignore", "flow"], "cannot be ignored"),
        (["--target", "flow", "--ignore", "valve", "<b>speed"], "no column to be an input"),
        (["--target", "flow", "--degree", 50], "over the limit"),
        (["--target", "flow", "--lags", 400], "no complete row"),
        (["--target", "flow", "-o", "."], "overwrite the input"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(veche, arguments, message):
    record().assign(shift=["day", "night"] * 150).to_csv("predictions.csv", index=False)
    status, out, err = veche("identify", "predictions.csv", *arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["predictions.csv"]


def test_a_column_taken_for_row_numbers_is_named(veche):
    frame = pd.DataFrame({"x": np.arange(40), "y": np.arange(40) ** 2})
    frame.to_csv("plant.csv", index=False)
    status, _, err = veche("identify", "plant.csv", "--target", "y")
    assert (status, "'x' is left out (identifier: row numbers)" in err) == (1, True)
    result, _ = identified(veche, frame, "--target", "y", "--type", "x=numeric")
    assert result["clusters"][0]["equation"] == "y = x^2"
