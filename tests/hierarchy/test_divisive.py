import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, is_monotonic, is_valid_linkage
from scipy.spatial.distance import pdist, squareform

from support import assert_cancels, blobs, column, tied_tables
from veche.hierarchy import cut, divisive


def naive_cophenetic(distances):
    """For each pair, the diameter of the cluster whose split parts it."""
    D = squareform(distances)
    parted = np.zeros_like(D)
    clusters = [list(range(len(D)))]
    while clusters:
        whole = clusters.pop()
        rest = whole.copy()
        splinter = [rest.pop(D[np.ix_(rest, rest)].sum(axis=1).argmax())]
        while len(rest) > 1:
            gains = D[np.ix_(rest, rest)].sum(axis=1) * len(splinter)
            gains -= D[np.ix_(rest, splinter)].sum(axis=1) * (len(rest) - 1)
            if gains.max() <= 0:
                break
            splinter.append(rest.pop(gains.argmax()))
        parted[np.ix_(rest, splinter)] = D[np.ix_(whole, whole)].max()
        clusters += [sorted(part) for part in (rest, splinter) if len(part) > 1]
    return squareform(parted + parted.T)


@pytest.mark.parametrize(
    "X",
    [
        blobs(120, 3)[0],
        blobs(60, 80, k=1)[0],
        np.vstack([blobs(40, 2)[0], [[1e18, 0], [0, -1e40]]]),
    ],
    ids=["groups", "wide", "far outliers"],
)
def test_equals_the_definition(X):
    Z = divisive(X)
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    assert_allclose(cophenet(Z), naive_cophenetic(pdist(X)), rtol=1e-12)


@given(tied_tables(min_rows=2))
def test_ties_go_to_the_lowest_object(X):
    distances = pdist(X, "cityblock")
    assert_array_equal(cophenet(divisive(distances)), naive_cophenetic(distances))


def test_example_of_kaufman_and_rousseeuw():
    distances = np.array([2, 6, 10, 9, 5, 9, 8, 4, 5, 3.0])
    for scale in (1, 2.0**1020):
        Z = divisive(squareform(distances * scale), "precomputed")
        assert_array_equal(Z[:, 2] / scale, [2, 3, 5, 10])
        assert cut(Z, 3).tolist() == [0, 0, 1, 2, 2]


def test_degenerate_input():
    assert divisive(column(4)).shape == (0, 4)
    assert not divisive(np.ones((1500, 2)))[:, 2].any()
    with pytest.raises(ValueError, match="objects 0 and 2"):
        divisive([2, -1, 3])


def test_cancel():
    X = blobs(6000, 2)[0]
    assert_cancels(lambda progress: divisive(X, progress=progress))
