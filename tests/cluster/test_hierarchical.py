import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import AgglomerativeClustering

from support import blobs, by_first_appearance, column, three_in_a_row
from veche import VecheWarning
from veche.cluster import agglomerative, genie
from veche.hierarchy import cut, linkage


@pytest.mark.parametrize(
    ("method", "metric"),
    [("ward", "euclidean"), ("complete", "cosine"), ("average", "cityblock"), ("single", "l2")],
)
def test_agglomerative_equals_scikit_learn(method, metric):
    X = blobs(200, 4, spread=2)[0]
    expected = AgglomerativeClustering(5, linkage=method, metric=metric).fit_predict(X)
    found = agglomerative(X, 5, method=method, metric=metric)
    assert_array_equal(found.labels, by_first_appearance(expected))
    assert_array_equal(cut(found.linkage, 5), found.labels)
    assert found.n_clusters == 5


def naive_genie(X, threshold):
    """Yield the labels after each merge."""
    tree = minimum_spanning_tree(squareform(pdist(X))).tocoo()
    edges = np.transpose([tree.row, tree.col])[np.argsort(tree.data)].tolist()
    labels = np.arange(len(X))
    while edges:
        sizes = np.bincount(labels)
        gini = abs(sizes - sizes[:, None]).sum() / 2 / ((len(sizes) - 1) * len(X))
        edge = next(e for e in edges if gini <= threshold or sizes[labels[e]].min() == sizes.min())
        edges.remove(edge)
        labels = by_first_appearance(np.where(labels == labels[edge[0]], labels[edge[1]], labels))
        yield labels


@pytest.mark.filterwarnings("ignore:no height gives")
@pytest.mark.parametrize("threshold", [0, 0.1, 0.3, 0.7])
@pytest.mark.parametrize("d", [2, 20])
def test_genie_equals_the_definition(threshold, d):
    X = np.random.default_rng(d).standard_t(3, (150, d))
    Z = genie(X, 2, gini_threshold=threshold).linkage
    for labels in naive_genie(X, threshold):
        assert_array_equal(cut(Z, labels.max() + 1), labels)


def test_genie_withstands_the_outliers_that_single_linkage_isolates():
    X, groups = three_in_a_row()
    X = np.vstack([X, [[0, 30], [20, -40]]])
    assert_array_equal(genie(X, 3).labels[:150], groups)
    assert_array_equal(genie(X, 3, gini_threshold=1).linkage, linkage(X))


@pytest.mark.parametrize("fit", [agglomerative, genie])
class TestBoth:
    def test_precomputed(self, fit):
        X, groups = three_in_a_row()
        for distances in (pdist(X), squareform(pdist(X))):
            found = fit(distances, 3, metric="precomputed")
            assert_array_equal(found.labels, groups)
            with pytest.raises(ValueError, match="cannot place new rows"):
                found.predict(X)

    def test_predict_after_pickling(self, fit):
        found = pickle.loads(pickle.dumps(fit(three_in_a_row()[0], 3, metric="euclidean")))
        assert found.predict([[19, 1], [-3, 0], [11, 0]]).tolist() == [2, 0, 1]

    def test_predict_under_a_metric_of_scipy(self, fit):
        X = np.random.default_rng(0).random((60, 4))
        queries = np.random.default_rng(1).random((20_000, 4))  # more than one batch
        options = {"method": "average"} if fit is agglomerative else {}
        found = pickle.loads(pickle.dumps(fit(X, 3, metric="jensenshannon", **options)))
        nearest = cdist(queries, X, "jensenshannon").argmin(axis=1)
        assert_array_equal(found.predict(queries), found.labels[nearest])

    def test_extreme_counts(self, fit):
        assert fit(column(5), 1).labels.tolist() == [0]
        assert fit(column(5, 1, 2), 3).labels.tolist() == [0, 1, 2]
        with pytest.raises(ValueError, match="n_clusters is 4"):
            fit(column(5, 1, 2), 4)

    def test_copies_part_last_and_with_a_warning(self, fit):
        X = column(*[0] * 30, 1, 5)
        assert fit(X, 3).sizes.tolist() == [30, 1, 1]
        with pytest.warns(VecheWarning):
            assert fit(X, 4).n_clusters == 4

    def test_a_flat_list_is_not_taken_for_distances(self, fit):
        with pytest.raises(ValueError, match="reshape"):
            fit([1, 2, 10, 11, 20, 21], 2)
