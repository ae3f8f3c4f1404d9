from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import veche
from support import blobs
from veche.committee import consensus, resampled_members

X, GROUPS = blobs(90, 4)


@pytest.mark.parametrize(
    "method",
    [
        "kmeans",
        partial(veche.cluster.agglomerative, method="average"),
        AgglomerativeClustering(),
        GaussianMixture,
        make_pipeline(PCA(2), KMeans()),
        ["genie", "fuzzy_cmeans"],
    ],
)
def test_any_method_recovers_the_groups(method):
    members = resampled_members(X, 3, method, n_resamples=8)
    assert all((labels >= 0).sum() == 72 for labels in members)
    assert_array_equal(consensus(members).labels, GROUPS)
    assert_array_equal(resampled_members(X, 3, method, n_resamples=8), members)


def test_the_true_count_is_the_most_stable():
    members = resampled_members(X, range(3, 7), n_resamples=10)
    assert [source.n_clusters for source in members.sources[:5]] == [3, 4, 5, 6, 3]
    assert max(range(3, 7), key=lambda k: consensus(members.at(k), k).stability.min()) == 3


def test_features_are_subsampled():
    seen = []
    resampled_members(
        np.tile(np.arange(4), (6, 1)),
        1,
        lambda rows, _: seen.append(tuple(rows[0])) or [0] * len(rows),
        feature_share=0.5,
    )
    assert {len(columns) for columns in seen} == {2}
    assert len(set(seen)) > 3


def test_a_member_that_raises_is_reported_and_left_out():
    with pytest.warns(veche.VecheWarning, match="2 fits failed.*kmeans at n_clusters=80"):
        members = resampled_members(X, [3, 80], n_resamples=2)
    assert (len(members), [failure.resample for failure in members.failures]) == (2, [0, 1])
    with pytest.raises(ValueError, match="every fit failed"):
        resampled_members(X, 80)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"row_share": 1.5}, "row_share is 1.5"), ({"method": "kmaens"}, "choose one of")],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        resampled_members(X, 3, **arguments)
