import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import veche
from veche import ConvergenceWarning, VecheWarning
from veche.identify import Link, NeighborhoodModel, Node, fit


def tank_record(seed=0, n=60, pole=0.5):
    pump, levels = np.random.default_rng(seed).uniform(0, 4, n), np.zeros((n, 2))
    for t in range(n - 1):
        levels[t + 1] = [[pole, 0], [0.25, 0.5]] @ levels[t] + [pump[t], 0]
    h1, h2 = levels.T
    return pd.DataFrame({"pump": pump, "h1": h1, "h2": h2, "flow": 2 * h2 + 1})


def tanks(record=None):
    nodes = {"lower": Node(states="h2"), "upper": Node("pump", "h1"), "drain": Node(outputs="flow")}
    links = [Link("upper", "lower", "states"), Link("lower", "drain", "states")]
    return NeighborhoodModel(nodes, links).fit(tank_record() if record is None else record)


def ring(seed, n_nodes=6, dtype=float, n_clusters=1):
    """Return a model of y[i] = a + b v[i] + c v[i] y[i - 1] + d y[i - 1]^2, and its record."""
    rng = np.random.default_rng(seed)

    def draw(*shape):
        real, imaginary = rng.uniform(-1, 1, (2, *shape))
        return real if dtype is float else (real + 1j * imaginary) / 1.5

    (a, b, c, d), v = draw(4, n_nodes) * [[0.2], [0.3], [0.2], [0.1]], draw(200, n_nodes)
    y = 0 * v
    for _ in range(100):
        before = np.roll(y, 1, axis=1)
        y = a + (b + 0.5) * v + c * v * before + d * before**2
    record = pd.DataFrame(np.c_[v, y], columns=[f"{s}{i}" for s in "vy" for i in range(n_nodes)])
    nodes = {i: Node(f"v{i}", outputs=f"y{i}") for i in range(n_nodes)}
    links = [Link((i - 1) % n_nodes, i, "outputs") for i in range(n_nodes)]
    return NeighborhoodModel(nodes, links, degree=2, n_clusters=n_clusters).fit(record), record


def test_states_are_predicted_and_simulated():
    model, new = tanks([tank_record(0), tank_record(1)]), tank_record(2).set_axis(range(5, 65))
    truth = new[["h2", "h1", "flow"]]
    assert_allclose(model.spectral_radius, 0.5, atol=1e-6)
    pd.testing.assert_frame_equal(model.predict(new)[1:], truth[1:], atol=1e-9)
    assert model.assess(new).flags[0] == "missing"
    scrambled = new.assign(h1=np.r_[0, np.ones(59)])
    for run in model.simulate(scrambled), model.simulate(new[["pump"]], {"h1": 0, "h2": 0}):
        pd.testing.assert_frame_equal(run.values, truth, atol=1e-9)
        assert not run.diverged
    assert not model.simulate(new.assign(pump=1e6)).diverged
    with pytest.warns(VecheWarning, match="lacks a value to read at row 4"):
        model.simulate(new.assign(pump=new.pump.mask(new.index == 8)))


def test_a_node_without_inputs_runs_from_its_start():
    model = NeighborhoodModel({"a": Node(states="x")}).fit({"x": 0.5 ** np.arange(9)})
    assert_allclose(model.simulate(pd.DataFrame(index=range(3)), {"x": 4}).values.x, [4, 2, 1])


def test_divergence_is_flagged():
    model = tanks(tank_record(n=12, pole=1.2))
    assert_allclose(model.spectral_radius, 1.2)
    with pytest.warns(ConvergenceWarning, match="diverged at row"):
        run = model.simulate({"pump": np.ones(5000)}, {"h1": 0, "h2": 0})
    assert run.diverged
    assert (run.values.h1.isna() == (run.flags == "diverged")).all()


def test_a_bilinear_node_with_states_and_outputs():
    v, x = np.random.default_rng(0).random(40), np.ones(40)
    for t in range(39):
        x[t + 1] = 0.5 * x[t] - 0.25 * x[t] * v[t] + v[t]
    model = NeighborhoodModel({"a": Node("v", "x", "y")}, degree="bilinear")
    model.fit({"v": v, "x": x, "y": x * v + 2})
    assert [equation.formulas()[0][0] for equation in model.equations] == [
        "x[t] = v[t-1] + 0.5*x[t-1] - 0.25*v[t-1]*x[t-1]",
        "y[t] = 2 + v[t]*x[t]",
    ]
    assert model.spectral_radius is None
    plan = model.control({"y": [2.5, 2.5, 2.5]}, horizon=3, initial={"x": 1})
    assert_allclose(model.simulate({"v": plan.values["v"]}, {"x": 1}).values.y, 2.5)


@pytest.mark.parametrize(("dtype", "n_clusters"), [(float, 1), (complex, 1), (float, 3)])
def test_cycles_are_solved_jointly(dtype, n_clusters, tmp_path):
    model, record = ring(0, 3, dtype, n_clusters)
    model.save(tmp_path / "ring.veche")
    inputs, outputs = record.iloc[:, :3], record.iloc[:, 3:]
    assert_allclose(veche.load(tmp_path / "ring.veche").predict(inputs), outputs, atol=1e-9)
    fixed = record.iloc[0][["v0", "y1", "y2"]]
    answer = model.control(fixed)
    assert answer.feasible
    assert_allclose(model.predict(answer.values)[["y1", "y2"]].iloc[0], fixed[1:], atol=1e-8)


def test_a_cycle_without_a_solution_is_flagged():
    model, record = ring(0, 2)
    same = NeighborhoodModel(
        {"a": Node("v0", outputs="y0"), "b": Node(outputs="y1")},
        [Link("a", "b", "outputs"), Link("b", "a", "outputs")],
    ).fit(record.assign(y0=record.y1))
    with pytest.warns(ConvergenceWarning, match="no single solution in 200"):
        assert set(same.assess(record).flags) == {"unsolved"}
    assert model.assess({"v0": [np.nan, 0], "v1": 0}).flags.tolist() == ["missing", ""]


def test_control_takes_the_solution_nearest_the_preferred_values():
    model = fit([[1, 1], [1, -1], [-1, 1], [-1, -1]], [3, 1, -1, -3], degree=1)
    answer = model.control({"y": 5})
    assert answer.values == pytest.approx({"x1": 2, "x2": 1, "y": 5})
    assert (answer.feasible, answer.freedom, answer.extrapolated) == (True, 1, True)
    assert model.control({"y": 5}, preferred={"x2": 5}).values["x1"] == pytest.approx(0, abs=1e-7)
    bounded = model.control({"y": 5}, bounds={"x1": (None, 1)})
    assert (bounded.values["x2"], bounded.at_bounds) == (pytest.approx(3), ["x1"])
    assert not model.control({"x1": 0, "x2": 0, "y": 5}).feasible
    assert model.control({"x1": 1, "x2": 7}).values["y"] == pytest.approx(9)


def test_soft_targets_yield_to_the_equations():
    model = fit([-1, 1], [-1, 1], degree=1)
    answer = model.control(targets={"x1": 0, "y": 4}, weights={"y": 3})
    assert answer.feasible
    assert answer.values == pytest.approx({"x1": 3, "y": 3})
    curve = fit(np.arange(11), np.arange(11) ** 2 + 1)
    assert curve.control(targets={"y": 5}).values["x1"] == pytest.approx(2, abs=1e-5)
    near = curve.control(targets={"y": 5}, bounds={"x1": (0, 1.5)})
    assert (near.feasible, near.values["y"]) == (True, pytest.approx(3.25))


def test_steady_state_and_horizon():
    model, rest = tanks(), {"h1": 0, "h2": 0}
    assert model.control({"h2": 3}).values == pytest.approx(
        {"pump": 3, "h1": 6, "h2": 3, "flow": 7}
    )
    goal = {"h1": [None, 1], "h2": [None, 1]}
    plan = model.control(goal, horizon=2, initial=rest)
    assert (plan.feasible, plan.freedom) == (True, 0)
    assert_allclose(plan.values["pump"], [4, -1])
    limited = model.control(goal, horizon=2, initial=rest, bounds={"pump": (0, 10)})
    assert (limited.feasible, limited.at_bounds) == (False, ["pump"])
    run = model.simulate({"pump": [*limited.values["pump"], 0]}, rest)
    assert_allclose(limited.achieved["h2"], run.values.h2[1:], atol=1e-9)
    tracking = model.control(targets={"h2": 3}, bounds={"pump": (0, 5)}, horizon=40, initial=rest)
    assert tracking.feasible
    assert_allclose(tracking.values["pump"][0], 5)
    assert_allclose(tracking.values["h2"][10:], 3, atol=1e-4)


def test_nonlinear_control_restarts_and_reports_infeasibility():
    v = np.linspace(-10, 10, 21)
    model = fit({"v": v}, v**2 + 1)
    assert model.control({"y": 5}, bounds={"v": (0, 10)}).values["v"] == pytest.approx(2)
    assert abs(model.control({"y": 5}).values["v"]) == pytest.approx(2)
    short = model.control({"y": 5}, bounds={"v": (0, 1.5)})
    assert (short.feasible, short.at_bounds) == (False, ["v"])
    found = short.values["v"], short.residuals["y"], short.achieved["y"]
    assert found == pytest.approx((1.5, 1.75, 3.25))
    assert not model.control({"y": 401}).feasible
    assert model.control({"y": 401}, bounds={"v": (0, np.inf)}).values["v"] == pytest.approx(20)


def test_an_input_without_effect_cannot_control():
    X = np.random.default_rng(0).random((30, 2))
    answer = fit(X, X[:, 0], degree=1).control({"x1": 0.5, "y": 3})
    assert (answer.feasible, answer.values["x2"]) == (False, pytest.approx(X[:, 1].mean()))


def test_a_clustered_answer_lies_in_its_own_cluster():
    X = np.random.default_rng(0).uniform(0.1, 10, (3000, 2))
    model = fit(X, 0.5 + 10 * np.sin(X[:, 0]) ** 2 * np.log10(X[:, 1]), n_clusters=9)
    answer = model.control({"y": 5, "x2": 8})
    assert answer.feasible
    assert_allclose(model.predict([[answer.values["x1"], 8]]), 5)
    assert answer.rmse["y"] in model.rmse


@pytest.mark.parametrize("seed", range(8))
def test_solvable_rings_are_solved(seed):
    model, record = ring(seed)
    names = np.random.default_rng(seed).choice(record.columns, 5, replace=False)
    answer = model.control(record.iloc[0][names])
    assert answer.feasible
    assert answer.achieved == pytest.approx(dict(model.predict(answer.values).iloc[0]), abs=1e-7)


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([Link("a", "a", "outputs")], "own outputs at lag 0"),
        ([Link("a", "c", "outputs")], "'c'; choose one of a, b"),
        ([Link("a", "b", "states")], "states of 'a', which has none"),
        ([Link("a", "b", "output")], "choose one of inputs"),
        ([Link("a", "b", "inputs", -1)], "at least 0"),
        ([], "'b' reads nothing"),
    ],
)
def test_bad_graphs(links, message):
    with pytest.raises(ValueError, match=message):
        NeighborhoodModel({"a": Node("v", outputs="y"), "b": Node(outputs="z")}, links)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fixed": {"h3": 1}}, "fixed names 'h3'"),
        ({"fixed": {"h1": [1, 2]}}, "one per step"),
        ({"fixed": {"h1": np.inf}}, "infinite"),
        ({"bounds": {"pump": (2, 1)}}, "'pump' are reversed"),
        ({"bounds": {"pump": 2}}, "must be a pair"),
        ({"weights": {"h1": 2}}, "not among the targets"),
        ({"horizon": 3, "initial": {"h1": 0}}, "last value of 'h2'"),
        ({"initial": {"h1": 0}}, "needs a horizon"),
        ({"horizon": 10**6}, "over the limit"),
    ],
)
def test_bad_control(arguments, message):
    with pytest.raises(ValueError, match=message):
        tanks().control(**arguments)


def test_a_link_outside_a_list_is_named():
    with pytest.raises(TypeError, match="links must be a list of Link"):
        NeighborhoodModel({"a": Node("u", outputs="y")}, Link("a", "a", "outputs", 1))
