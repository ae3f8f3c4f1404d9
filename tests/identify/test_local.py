import io
import json
import pickle
import runpy
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import PolynomialFeatures

import veche
from veche import DegenerateWarning, VecheWarning
from veche.identify import NeighborhoodModel, fit


def kinked(n=600, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    X = rng.uniform([-1, 100], [1, 900], (n, 2))
    return X, 4 * np.abs(X[:, 0]) + X[:, 1] / 500 + noise * rng.standard_normal(n)


@pytest.mark.parametrize(("degree", "k"), [(0, 3), (1, 1), (2, 1), (2, 4), (3, 2)])
def test_each_cluster_gets_the_least_squares_polynomial_of_its_rows(degree, k):
    X, y = kinked()
    model = fit(X, y, degree=degree, n_clusters=k)
    labels = (((X[:, None] - model.equation.centers) / X.std(axis=0)) ** 2).sum(axis=2).argmin(1)
    design = PolynomialFeatures(degree).fit_transform(X)
    scale = np.abs(design).max(axis=0)
    assert isinstance(model, NeighborhoodModel)
    assert_array_equal(model.assess(X).clusters["y"], labels)
    assert_array_equal(model.equation.sizes, np.bincount(labels))
    for c in range(k):
        A, b = design[labels == c], y[labels == c]
        coef = np.linalg.lstsq(A / scale, b)[0] / scale
        assert_allclose(model.coef[c], coef, rtol=1e-7)
        assert_allclose(model.predict(X[labels == c]), A @ coef, atol=1e-9)
        assert_allclose(model.rmse[c], np.sqrt(np.mean((A @ coef - b) ** 2)))


def test_the_example_reproduces_table_4_of_sedykh_and_makarov():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "local_models.py"))
    published = np.array(list(example["PUBLISHED"].values()))
    table = np.array([example["errors"](seed) for seed in range(example["N_DRAWS"])])
    assert (np.abs(table[0] - published) < [1, 1, 1, 0.7]).all()
    assert_allclose(table.mean(axis=0), published, atol=0.3)


def test_frames_are_matched_by_name_and_print_in_their_units():
    X = pd.DataFrame(kinked()[0], columns=["valve", "speed"])
    frame = X.assign(flow=3 - 2 * X.valve * X.speed + X.speed**2)
    for model in fit(frame, "flow"), fit(X, frame.flow):
        assert model.terms == ["1", "valve", "speed", "valve^2", "valve*speed", "speed^2"]
        assert repr(model).startswith("flow = 3 - 2*valve*speed + speed^2\n    (600 rows, RMSE")
        for rows in frame[["speed", "valve"]].assign(note="text"), X.to_numpy():
            assert_allclose(model.predict(rows), frame.flow)
    with pytest.raises(ValueError, match="no column 'speed'"):
        model.predict(X[["valve"]])
    with pytest.raises(ValueError, match=r"needs 2 columns \(valve, speed\)"):
        model.predict(frame.to_numpy())
    assert fit(X.valve, frame.flow, degree=1).terms == ["1", "valve"]
    assert_allclose(fit(X.to_numpy(), frame.flow).predict(X), frame.flow)


def test_badly_scaled_columns_lose_no_term():
    X = [[0, 0], [1e5, 0], [0, 1e-4], [1e5, 1e-4]]
    assert_allclose(fit(X, [0, 1, 1, 2], degree=1).coef[0, 1:], [1e-5, 1e4])
    seconds = np.arange(20.0)
    assert_allclose(fit(1.7e9 + seconds, 2 * seconds, degree=1).coef[0, 1], 2)


def test_printed_equations_keep_the_digits_that_a_far_offset_cancels():
    x = 1e4 + np.linspace(0, 1, 30)
    model = fit(x, np.sin(x))
    right_side = model.equation.formulas()[0][0].removeprefix("y = ").replace("^", "**")
    assert_allclose(eval(right_side, {"x1": x}), model.predict(x), atol=1e-4)


def test_too_few_rows_warn_and_a_ridge_helps():
    X, y = [[1, 2], [3, 5]], [1, 2]
    with pytest.warns(DegenerateWarning, match="only 2 of the 3 terms.*ridge"):
        model = fit(X, y, degree=1)
    assert_allclose(model.coef[0], np.linalg.pinv(np.c_[[1, 1], X]) @ y)
    assert fit(X, y, degree=1, ridge=0.1).predict([[2, 3.5]]) == pytest.approx(1.5)


def test_a_small_cluster_takes_the_global_model():
    x = np.r_[np.linspace(0, 1, 40), 50, 51]
    with pytest.warns(DegenerateWarning, match="all the rows serves in cluster 1"):
        model = fit(x, np.sqrt(x), n_clusters=2)
    assert_allclose(model.coef[1], fit(x, np.sqrt(x)).coef[0])


def test_auto_clusters_only_when_held_out_rows_gain():
    X, y = kinked()
    model = fit(X, y, degree=1, n_clusters="auto")
    choice, (new, truth) = model.choice, kinked(seed=1)
    assert model.n_clusters == choice.chosen > 1
    assert np.std(model.predict(new) - truth) < np.std(fit(X, y, degree=1).predict(new) - truth) / 3
    four = veche.cluster.fuzzy_cmeans(scaled := (X - X.mean(0)) / X.std(0), 4)
    for name, scores in choice.indices.items():
        assert_allclose(scores[3], getattr(veche.validity, name)(scaled, four), rtol=0.01)
    assert repr(choice).count("*") == 5
    for seed in range(10):
        noise = np.random.default_rng(seed + 1).standard_t(3, len(X))
        assert fit(X, X[:, 0] ** 2 + noise * (seed > 0), n_clusters="auto").n_clusters == 1


def test_auto_finds_a_kink_in_sorted_rows():
    x = np.linspace(-1, 1, 200)
    assert fit(x, np.abs(x), degree=1, n_clusters="auto").n_clusters == 2


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(
    ("name", "lags"), [("power_plant", 0), ("daisy_heat_exchanger", 2), ("cascaded_tanks_train", 2)]
)
def test_auto_is_no_worse_on_plant_records(public_data, name, lags, degree):
    frame = pd.read_csv(public_data / "ident" / f"{name}.csv")
    cut, target = len(frame) * 4 // 5, frame.columns[-1]
    models = (fit(frame[:cut], target, degree=degree, lags=lags, n_clusters=k) for k in (1, "auto"))
    one, auto = (np.linalg.norm((m.predict(frame) - frame[target])[cut:]) for m in models)
    assert auto <= 1.02 * one


@pytest.mark.filterwarnings("ignore::veche.DegenerateWarning")
@pytest.mark.parametrize("n", [1, 2, 5, 13, 40])
def test_tiny_and_constant_records(n):
    for x in np.arange(n), np.ones(n), np.arange(n) % 2:
        assert_allclose(fit(x, 2 * x, n_clusters="auto").predict(x), 2 * x, atol=1e-9)
    assert fit(np.ones(n), np.ones(n), n_clusters=n).n_clusters == 1


@pytest.mark.parametrize("factor", [1e-150, 1e150])
def test_units_and_threads_change_nothing(factor):
    X, y = kinked()
    expected = fit(X, y, n_clusters="auto", n_threads=1).predict(X)
    assert_array_equal(fit(X, y, n_clusters="auto", n_threads=3).predict(X), expected)
    scaled = fit(X * [factor, 1], y / factor, n_clusters="auto").predict(X * [factor, 1])
    assert_allclose(scaled * factor, expected)


def test_gaps_are_counted_and_flagged():
    X, y = kinked()
    X[3, 0] = y[7] = np.nan
    with pytest.warns(VecheWarning, match="2 of 600 rows have gaps"):
        model = fit(X, y, n_clusters=3)
    assert model.n_skipped == 2
    assert np.flatnonzero(np.isnan(model.predict(X))).tolist() == [3]
    flags = model.assess([X[0], X[3], [0, 2000], [1e300, 0]]).flags
    assert flags.tolist() == ["", "missing", "extrapolated", "extrapolated"]
    assert not model.extrapolates(X).any()
    assert model.predict(X[:0]).shape == (0,)


def test_complex_data_and_several_outputs():
    z = np.random.default_rng(0).standard_normal((300, 2)) @ [1, 1j]
    Y = np.c_[1j + (2 - 1j) * z**2, z]
    model = fit(z, Y, n_clusters=3)
    assert_allclose(model.coef, np.tile([[1j, 0], [0, 1], [2 - 1j, 0]], (3, 1, 1)), atol=1e-12)
    assert_allclose(model.predict(z), Y)
    assert_allclose(fit(z.real, 1j * z.real, degree=1).predict([2]), [2j])


def test_lags_read_the_past_of_inputs_and_outputs():
    u, y = np.random.default_rng(0).random(50), np.zeros(50)
    for t in range(1, 50):
        y[t] = 0.8 * y[t - 1] + u[t] - 0.5 * u[t - 1]
    model = fit({"u": u, "y": y}, "y", degree=1, lags=1)
    assert model.equation.formulas() == [["y[t] = u[t] - 0.5*u[t-1] + 0.8*y[t-1]"]]
    assert_allclose(model.predict(np.c_[u, y]), np.r_[np.nan, y[1:]])
    assert_allclose(model.simulate({"u": u[1:]}, {"u": u[0], "y": 0}).values.y, y[1:])


def test_memory_beyond_the_labels_does_not_grow_with_the_rows():
    X, y = kinked(1_000_000)
    tracemalloc.start()
    fit(X, y, n_clusters=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) + 4e6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"degree": 60}, "1,891 terms, over the limit of 1000"),
        ({"degree": 10**30}, "over the limit"),
        ({"degree": "cubic"}, "whole number or 'bilinear'"),
        ({"n_clusters": 601}, "only 600 complete rows"),
        ({"n_clusters": 0}, "at least 1"),
        ({"lags": 700, "degree": 0}, "no row has 'y'"),
        ({"y": [1, 2]}, "600 rows and y has 2"),
        ({"y": np.r_[np.inf, np.ones(599)]}, "'y' is infinite at row 0"),
        ({"y": "flow"}, "y is 'flow'"),
        ({"X": np.empty((0, 2)), "y": []}, "no row has 'y'"),
        ({"X": np.empty((600, 0))}, "reads nothing"),
        ({"ridge": -1}, "ridge"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        fit(**dict(zip("Xy", kinked(), strict=True)) | change)


def test_saving_keeps_the_model_and_no_rows(tmp_path):
    X, y = kinked(5000)
    model = fit(X, y, n_clusters="auto")
    model.save(tmp_path / "model.veche")
    assert (tmp_path / "model.veche").stat().st_size < 12_000
    for copy in veche.load(tmp_path / "model.veche"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict(X), model.predict(X), strict=True)
        assert (repr(copy), repr(copy.choice)) == (repr(model), repr(model.choice))


def test_damage_to_any_entry_is_reported_at_loading(tmp_path):
    path = tmp_path / "model.veche"
    fit(*kinked(), n_clusters=3).save(path)
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    document, wrong = json.loads(entries["model.json"]), io.BytesIO()
    document["content"]["nodes"]["y"]["degree"] = 3
    np.save(wrong, np.ones(2))
    for name in entries:
        with zipfile.ZipFile(path, "w") as archive:
            damage = json.dumps(document) if name == "model.json" else wrong.getvalue()
            for entry, data in (entries | {name: damage}).items():
                archive.writestr(entry, data)
        with pytest.raises(ValueError, match="is damaged"):
            veche.load(path)


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize(
    ("offset", "unit"), [(1.7e9, 1), (-1.7e9, 1e-3), (1e3, 1e-3), (0, 1e200), (0, 1e-200)]
)
def test_printed_equations_predict_at_any_offset_and_unit(degree, offset, unit):
    steps = np.random.default_rng(0).uniform(0, 10, (200, 2))
    X = offset + unit * steps
    model = fit(X, np.sin(steps[:, 0]) + steps[:, 1], degree=degree)
    right_side = model.equation.formulas()[0][0].removeprefix("y = ").replace("^", "**")
    assert_allclose(eval(right_side, {"x1": X[:, 0], "x2": X[:, 1]}), model.predict(X), atol=1e-2)


def test_names_that_would_read_as_arithmetic_are_quoted():
    a, b = np.random.default_rng(0).uniform(0, 10, (2, 50))
    model = fit({1: a, "in-out": b}, {"net flow": 2 + 3 * a + b**2})
    assert model.equation.formulas() == [["`net flow` = 2 + 3*`1` + `in-out`^2"]]
    assert model.equation.reads == ["1", "in-out"]


def test_frames_with_unnamed_columns():
    X, y = kinked()
    model = fit(pd.DataFrame(X), pd.DataFrame(y))
    assert_allclose(model.predict(pd.DataFrame(X))[:, 0], fit(X, y).predict(X))


def test_a_row_so_far_out_that_it_overflows_is_extrapolated():
    model = fit(*kinked())
    rows = [[1e300, 1e300], [1e300, -1e300], [np.nan, 500], [0, 500]]
    assert model.assess(rows).flags.tolist() == ["extrapolated", "extrapolated", "missing", ""]


def test_a_degree_past_the_limit_is_named():
    with pytest.raises(ValueError, match="degree is 101; the limit is 100"):
        fit([1, 2], [1, 2], degree=101)


def test_an_output_named_like_an_input():
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "b"])
    whole = frame.assign(c=frame.a + frame.b)
    assert fit(whole, whole.c, degree=1).equation.formulas() == [["c = a + b"]]
    derived = fit(frame, 2 * frame.a, degree=1)
    assert derived.equation.formulas() == [["a_out = 2*a"]]
    assert_allclose(derived.predict(frame), 2 * frame.a)
    assert fit(frame.a, 2 * frame.a, degree=1).equation.formulas() == [["a_out = 2*a"]]


@pytest.mark.parametrize("factor", [1, 1 + 0.5j])
def test_a_free_run_is_its_own_prediction(factor):
    rng = np.random.default_rng(0)
    u, y = factor * rng.uniform(-1, 1, 400), np.zeros((400, 2), type(factor * 1.0))
    for t in range(1, 400):
        y[t] = 0.3 * np.sin(y[t - 1, ::-1]) + [u[t], abs(u[t - 1])]
    model = fit({"u": u}, y, lags=1, n_clusters=3)
    run = model.simulate({"u": u, "y1": y[:, 0], "y2": y[:, 1]})
    record = run.values.assign(u=u)
    assert_allclose(model.predict(record)[1:], run.values[1:], atol=1e-12)
    Z = np.c_[u[1:], u[:-1], run.values[:-1]]
    labels = model.equation.place(Z)
    assert_array_equal(run.clusters.y1, [-1, *labels])
    assert_array_equal(run.flags[1:] == "extrapolated", model.equation.is_outside(Z, labels))
