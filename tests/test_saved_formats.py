"""Models saved in each format version, from examples/wine.csv. These files are never rewritten."""

from pathlib import Path

import pandas as pd
import pytest

import veche

MODELS = Path(__file__).parent / "models"
WINE = pd.read_csv(Path(__file__).parents[1] / "examples" / "wine.csv")


def test_analysis_of_format_1():
    model = veche.load(MODELS / "analysis-1.veche")
    rows = model.assign(WINE)
    assert pd.Series(rows.labels).value_counts(sort=False).tolist() == [59, 71, 48]
    assert rows.confidence.mean() == pytest.approx(0.99578058)
    assert [profile.size for profile in model.profiles] == [59, 71, 48]
    assert str(model.rules[0]) == "class is class_0"


def test_identification_of_format_1():
    model = veche.load(MODELS / "identification-1.veche")
    assert model.predict(WINE[:2]) == pytest.approx([1157.83621534, 927.71919486])


def test_recognition_of_format_1():
    model = veche.load(MODELS / "recognition-1.veche")
    rows = model.assign(WINE)
    assert rows.labels.tolist() == WINE["class"].tolist()
    assert rows.confidence.mean() == pytest.approx(0.98448367)
    assert [member.weight > 0 for member in model.members] == [True] * 7
    assert (
        str(model.rules[0]) == "class_0 if proline > 730 and flavanoids > 2.15 and magnesium <= 133"
    )
