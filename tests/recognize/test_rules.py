import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import blobs
from veche.recognize import rules

pytestmark = pytest.mark.any_cpu


def meeting(rule, frame):
    met = np.ones(len(frame), bool)
    for name, low, high, levels, _ in rule.conditions:
        values = frame[name]
        if name == "since":
            values = (values - np.datetime64(0, "s")).dt.days
        met &= values.isin(levels) if levels else values.notna()
        met &= (low is None or values > low) & (high is None or values <= high)
    return met.to_numpy()


def test_the_planted_rules_are_found(loans):
    model = rules(loans, "verdict")
    firsts = {rule.label: rule for rule in reversed(model.rules)}
    assert {c.column for c in firsts["grant"].conditions} == {"income"}
    assert {c.column for c in firsts["review"].conditions} == {"income", "home"}
    assert "home is own" in str(firsts["review"])
    assert np.mean(model.predict(loans) == loans.verdict) > 0.98


def test_rules_state_their_true_figures_and_explain_the_vote(loans):
    noisy = loans.assign(verdict=np.r_[loans.verdict[:60][::-1], loans.verdict[60:]])
    model = rules(noisy, "verdict")
    met = np.array([meeting(rule, noisy) for rule in model.rules])
    for rule, rows in zip(model.rules, met, strict=True):
        inside = (noisy.verdict == rule.label).to_numpy()
        assert_allclose([rule.precision, rule.coverage], [inside[rows].mean(), rows[inside].mean()])
        assert 1 <= len(rule.conditions) <= 3
        assert rule.weight > 0
    votes = np.array([(model.classes == rule.label) * rule.weight for rule in model.rules])
    rest = np.log(model.predict_proba(noisy)) - met.T @ votes
    assert np.ptp(rest - rest[:, :1], axis=0).max() < 1e-9  # only the biases are left
    for i in range(5):
        fired = {str(rule) for rule, meets in zip(model.rules, met[:, i], strict=True) if meets}
        row = noisy.iloc[i]
        for form in row, row.to_dict(), noisy.iloc[[i]], row.tolist():
            assert set(map(str, model.explain(form))) == fired
    with pytest.raises(ValueError, match="one row, not 2"):
        model.explain(noisy[:2])


@pytest.mark.parametrize("is_binary", [False, True])
def test_xor_among_other_columns(is_binary):
    X = np.random.default_rng(0).uniform(-1, 1, (4000, 5))
    X = np.sign(X) if is_binary else X
    y = (X[:, 1] > 0) ^ (X[:, 3] > 0)
    assert np.mean(rules(X[:3000], y[:3000]).predict(X[3000:]) == y[3000:]) > 0.96


def test_a_rare_class_and_the_large_one_beside_it_get_rules():
    X = np.random.default_rng(0).random((30_000, 3))
    y = (X[:, 0] > 0.9) & (X[:, 1] > 0.9)
    model = rules(X, y)
    assert {rule.label for rule in model.rules} == {False, True}
    assert np.mean(model.predict(X)[y]) > 0.8


def test_n_rules_is_per_class():
    X, y = blobs(300, 4, spread=1)
    assert [rule.label for rule in rules(X, y, n_rules=1).rules] == [0, 1, 2]
