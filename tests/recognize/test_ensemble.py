import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from support import assert_cancels, blobs
from veche import VecheWarning
from veche.recognize import ensemble, etalons
from veche.recognize._committee import fit_members, prepare
from veche.recognize._precedents import gather

QUICK = ["etalons", "splitting", "linear", "kernel"]


def test_it_reports_on_itself(committee, loans):
    accuracies = {member.name: member.accuracy for member in committee.members}
    assert committee.accuracy >= max(accuracies.values()) - 0.02 > accuracies["etalons"]
    assert sum(member.weight for member in committee.members) == pytest.approx(1)
    assert list(committee.importance)[:2] == ["income", "home"]
    assert sum(list(committee.importance.values())[2:]) < 0.03
    assert committee.confusion.sum(axis=1).tolist() == [*loans.groupby("verdict").size()]
    guesses = committee.classes[committee.held_out.argmax(axis=1)]
    assert np.mean(guesses == loans.verdict) == committee.accuracy
    assert_allclose(committee.predict_proba(loans).sum(axis=1), 1)
    assert committee.explain(loans.iloc[0])[0].label == loans.verdict[0]


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_arrays_give_what_scikit_learn_would(k):
    X, y = blobs(400, 3, k, spread=1)
    lesson, _ = prepare(gather(X[:200], y[:200], (), None), 0, None)
    names = ["etalons", "linear", "network", "forest"]
    members = fit_members(lesson, names)
    scores = members.scores(X[200:], names, None)
    points = lesson.view.place(members.layout, X[200:], None)
    network = MLPClassifier([64], solver="lbfgs", alpha=1.0, max_iter=100, random_state=0)
    for name, peer in ("linear", LogisticRegression()), ("network", network):
        expected = peer.fit(lesson.points, lesson.labels).predict_proba(points)
        odds = np.exp(scores[name])
        assert_allclose(odds / odds.sum(axis=1, keepdims=True), expected, atol=1e-4)
    forest = RandomForestClassifier(random_state=0).fit(lesson.points, lesson.labels)
    assert_allclose(np.exp(scores["forest"]) - 0.5, 100 * forest.predict_proba(points), atol=1e-9)
    nearest = etalons(lesson.points, lesson.labels).predict(points)
    assert_array_equal(scores["etalons"].argmax(axis=1), nearest)


def test_random_labels_score_no_better_than_chance():
    rng = np.random.default_rng(0)
    model = ensemble(rng.normal(size=(300, 60)), rng.integers(2, size=300), members=QUICK)
    assert max(model.accuracy, *(member.accuracy for member in model.members)) < 0.58
    assert len(model.importance) <= 3


def test_copied_rows_are_warned_of_but_not_rows_that_agree_by_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 3)), rng.integers(2, size=100)
    with pytest.warns(VecheWarning, match="50% of the rows repeat another"):
        ensemble(np.tile(X, (2, 1)), np.tile(y, 2), members=["etalons"])
    ensemble(X.round(), y, members=["etalons"])


def test_the_column_that_tells_a_rare_class_is_significant():
    X, y = np.random.default_rng(0).normal(size=(4000, 4)), np.arange(4000) < 20
    X[y, 2] += 6
    assert list(ensemble(X, y, members=["linear"]).importance)[:1] == ["x3"]


def test_a_forest_grown_by_threads_is_the_same():
    X, y = blobs(2001, 1, 2)
    lessons = (prepare(gather(X, y, (), None), 0, n_threads)[0] for n_threads in (1, -1))
    assert_array_equal(*(fit_members(one, ["forest"]).voters["forest"].nodes for one in lessons))


def test_the_vote_goes_to_the_member_that_suits_the_data():
    X = np.random.default_rng(0).normal(size=(500, 2))
    y = np.hypot(*X.T) > 1.1
    model = ensemble(X[:300], y[:300], members=["linear", "kernel"])
    assert [(m.weight, m.keeps_rows) for m in model.members] == [(0, False), (1, True)]
    assert np.mean(model.predict(X[300:]) == y[300:]) > 0.95


def test_units_outliers_and_threads_do_not_matter():
    X, y = blobs(200, 3, spread=3)
    expected = ensemble(X, y, members=QUICK, n_threads=1).predict_proba(X)
    assert_array_equal(ensemble(X, y, members=QUICK, n_threads=3).predict_proba(X), expected)
    moved = X * [1e200, 1e-200, 1] + [0, 0, 1e6]
    assert_allclose(ensemble(moved, y, members=QUICK).predict_proba(moved), expected, atol=1e-3)
    moved[0, 2] = 1e15
    labels = ensemble(moved, y, members=QUICK).predict(moved)
    assert np.mean(labels == expected.argmax(axis=1)) > 0.95


def test_a_large_table_is_sampled_but_keeps_its_rare_class():
    X, y = blobs(120_000, 2, 2)
    X[-5:], y[-5:] = X[-5:] + 50, 2
    model = ensemble(X, y, members=["etalons"])
    assert np.isfinite(model.held_out[:, 0]).sum() == model.confusion.sum() < 21_000
    assert_array_equal(model.predict(X[-5:]), 2)


def test_a_class_of_one_row_is_learned_but_not_tested():
    X, y = blobs(41, 2, 2)
    X[0], y[0] = 99, 7
    with pytest.warns(VecheWarning, match="cannot be tested: 7"):
        model = ensemble(X, y, members=["etalons"])
    assert (model.predict(X[:1]), model.confusion[2].sum(), model.keeps_rows) == (7, 0, True)


@pytest.mark.parametrize("X", [[[0], [1], [8], [9]], np.ones((4, 2)), np.full((4, 1), np.nan)])
def test_the_least_that_can_be_cross_validated(X):
    model = ensemble(X, list("aabb"), members=[*QUICK, "rules", "network"])
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("y", "members", "message"),
    [
        ([5] * 30, None, "only one class, 5"),
        (np.linspace(0, 1, 30), None, "30 classes in 30 rows"),
        ([0, 1] * 15, ["oracle"], "choose one of etalons"),
        ([0, 1] * 15, [], "members is empty"),
    ],
)
def test_refusals(y, members, message):
    with pytest.raises(ValueError, match=message):
        ensemble(blobs(30, 2)[0], y, members=members)


def test_cancel():
    assert_cancels(lambda progress: ensemble(*blobs(100, 2), progress=progress))
