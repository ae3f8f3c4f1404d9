import pickle

import numpy as np
import pytest

from support import blobs, column, three_in_a_row
from veche import DegenerateWarning, cluster
from veche.distance import pdist
from veche.validity import dunn, silhouette, sweep

CRISP = ["silhouette", "calinski_harabasz", "davies_bouldin", "dunn"]


@pytest.mark.parametrize(
    ("method", "own"),
    [
        ("kmeans", []),
        (cluster.agglomerative, []),
        (lambda X, k: [f"c{label}" for label in cluster.kmeans(X, k).labels], []),
        ("fuzzy_cmeans", ["xie_beni", "kwon", "tang_sun_sun", "fuzzy_silhouette"]),
        ("gaussian_mixture", ["bic", "icl"]),
    ],
)
def test_every_index_finds_three_groups(method, own):
    X, _ = three_in_a_row()
    result = sweep(X, method, range(2, 5))
    assert result.best == dict.fromkeys(own + CRISP, 3)
    assert result.scores["silhouette"][2] == silhouette(X, result.partitions[4])
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_the_table_and_undefined_values():
    result = sweep(column(0, 1, 5, 7), "kmeans", [5, 2, 1, 3], indices=["dunn", "scatter"])
    assert str(result).splitlines() == [
        "   k  dunn   scatter",
        "   1     -     32.75",
        "   2     2*      2.5",
        "   3     2       0.5*",
        "   5     -         -",
        "best     2         3",
        "dunn at k = 1: there is only one cluster, and the index needs at least two",
        "dunn, scatter at k = 5: n_clusters is 5; it must be between 1 and the number of rows, 4",
    ]


def test_an_undefined_index_stops_no_other():
    X, _ = three_in_a_row()
    indices = ["scatter_determinant", "bic", dunn]
    result = sweep(np.c_[X, X.sum(axis=1)], n_clusters=[2, 3], indices=indices)
    assert result.best == {"dunn": 3}
    assert "linear combination" in result.notes["scatter_determinant", 2]
    assert "needs a likelihood" in result.notes["bic", 3]


def test_rows_with_gaps_are_scored_by_what_they_have():
    X, _ = three_in_a_row()
    X[7, 1] = np.nan
    result = sweep(X, "kmeans", range(2, 5))
    assert result.best["silhouette"] == 3
    assert len(result.partitions[3].labels) == 150
    assert "gap (NaN) at row 7" in result.notes["davies_bouldin", 3]


def test_collapsed_and_short_fits_are_not_chosen():
    X = np.r_[np.random.default_rng(0).normal(size=(100, 2)), np.full((5, 2), 9)]
    with pytest.warns(DegenerateWarning):
        result = sweep(X, "gaussian_mixture", [1, 2])
    assert result.scores["bic"].argmin() == 1
    assert result.best["bic"] == result.best["icl"] == 1
    assert "collapsed" in result.notes["bic", 2]
    with pytest.warns(DegenerateWarning):
        assert sweep(column(0, 0, 1, 1), "kmeans", [3, 4]).best == {}


def test_options_reach_the_method_and_the_indices():
    X, _ = blobs(90, 3)
    shares = []
    result = sweep(X, "genie", [3], metric="minkowski", p=1, sample_size=30, progress=shares.append)
    expected = silhouette(X, result.partitions[3], metric="cityblock", sample_size=30)
    assert result.scores["silhouette"][0] == expected
    assert list(result.scores) == CRISP[:3]
    assert shares == [0.5, 1]
    result = sweep(pdist(X), "genie", [2, 3, 4], metric="precomputed")
    assert list(result.best) == ["silhouette", "dunn"]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"method": "Partition"}, ValueError, "choose one of"),
        ({"n_clusters": 3}, TypeError, "a range or a list"),
        ({"n_clusters": []}, ValueError, "empty"),
        ({"indices": ["elbow"]}, ValueError, "choose one of silhouette"),
        ({"indices": [max]}, TypeError, "higher_is_better"),
        ({"tol": -1}, ValueError, "tol"),
    ],
)
def test_refusals(options, error, words):
    with pytest.raises(error, match=words):
        sweep(column(0, 1, 2), **options)


def test_fuzzy_fits_are_compared_at_one_fuzzifier():
    result = sweep(blobs(300, 10, 3)[0], "fuzzy_cmeans", range(2, 7))
    assert {fit.m for fit in result.partitions.values()} == {1.2}
    assert result.best["xie_beni"] == 3
