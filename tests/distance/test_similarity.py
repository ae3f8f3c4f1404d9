import numpy as np
import pytest
from numpy.testing import assert_allclose

from veche.distance import similarity


@pytest.mark.parametrize(
    ("method", "bandwidth", "expected"),
    [
        ("inverse", None, [1, 1 / 2, 1 / 5, 0]),
        ("exponential", 2, [1, np.exp(-0.5), np.exp(-2), 0]),
        ("linear", None, [1, 0.75, 0, 0]),
        ("linear", 2, [1, 0.5, 0, 0]),
    ],
)
def test_formulas(method, bandwidth, expected):
    assert_allclose(similarity([0, 1, 4, np.inf], method, bandwidth=bandwidth), expected)


def test_keeps_shape_and_float32():
    result = similarity(np.zeros((2, 2), np.float32), "linear")
    assert result.dtype == np.float32
    assert result.tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("bad", [-1, np.nan])
def test_bad_distance_is_named(bad):
    with pytest.raises(ValueError, match=r"at \(1, 0\)"):
        similarity([[0, 1], [bad, 0]])
