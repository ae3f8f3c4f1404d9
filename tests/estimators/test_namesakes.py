"""The three estimators that stand in for scikit-learn's, run beside them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn import cluster, mixture
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import cosine_distances
from sklearn.neighbors import kneighbors_graph

from support import blobs, by_first_appearance
from veche.estimators import AgglomerativeClustering, GaussianMixture, KMeans, SpectralClustering

X = blobs(240, 3, 4, spread=3)[0]
each_type = pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
unconverged = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def both(theirs, ours, rows=X, **parameters):
    return ours(**parameters).fit(rows), theirs(**parameters).fit(rows)


def assert_same(ours, theirs, attributes, methods=""):
    for name in attributes.split():
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9, err_msg=name)
    for name in methods.split():
        expected = getattr(theirs, name)(X + 0.3)
        assert_allclose(getattr(ours, name)(X + 0.3), expected, atol=1e-9, err_msg=name)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (KMeans, cluster.KMeans),
        (GaussianMixture, mixture.GaussianMixture),
        (AgglomerativeClustering, cluster.AgglomerativeClustering),
    ],
)
def test_the_namesakes_parameters_are_all_taken(ours, theirs):
    assert len(ours(**theirs().get_params()).fit_predict(X)) == len(X)


@pytest.mark.parametrize(
    "parameters",
    [
        {"init": X[:4], "algorithm": "elkan", "copy_x": False},
        {"init": "random", "n_init": 1, "random_state": 3},
        {"init": lambda X, k, random_state: X[random_state.permutation(len(X))[:k]], "n_init": 1},
    ],
)
def test_kmeans_matches_from_the_same_start(parameters):
    parameters = {"n_clusters": 4, "tol": 0, "random_state": 0} | parameters
    ours, theirs = both(cluster.KMeans, KMeans, **parameters)
    assert_same(ours, theirs, "labels_ cluster_centers_ inertia_", "predict transform score")
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_kmeans_keeps_the_best_of_ten_random_starts():
    ours, theirs = both(cluster.KMeans, KMeans, n_clusters=9, init="random", tol=0, random_state=1)
    assert_allclose(ours.inertia_, theirs.inertia_)
    assert ours.inertia_ < clone(ours).set_params(n_init=1).fit(X).inertia_


@pytest.mark.parametrize("seed", range(6))
def test_of_random_starts_that_end_alike_the_first_numbers_the_clusters(seed):
    rows = load_iris().data
    ours, theirs = (kind(3, init="random", random_state=seed) for kind in (KMeans, cluster.KMeans))
    assert_array_equal(ours.fit_predict(rows), theirs.fit_predict(rows))


@pytest.mark.parametrize("seed", [np.random.RandomState(0), np.random.default_rng(0), None])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_kmeans_takes_any_source_of_randomness(seed, init):
    assert KMeans(3, init=init, random_state=seed).fit(X).n_clusters_ == 3


def test_kmeans_follows_centers_that_are_replaced():
    fit = KMeans(4).fit(X)
    fit.cluster_centers_ = fit.cluster_centers_[::-1]
    assert_array_equal(fit.predict(X), 3 - fit.labels_)


def test_kmeans_has_as_many_centers_as_were_asked_for():
    with pytest.warns(UserWarning, match="only 2 of 3"):
        fit = KMeans(3).fit([[1], [1], [5], [5]])
    assert fit.cluster_centers_.tolist() == [[1], [5], [1]]
    assert fit.predict([[0], [9]]).tolist() == [0, 1]


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_kmeans_measures_rows_with_gaps_as_it_fits_them(metric):
    rows = np.ma.masked_array(X, np.arange(X.size).reshape(X.shape) % 7 == 0)
    fit = KMeans(4, metric=metric, init="random").fit(rows)
    assert_array_equal(fit.transform(rows).argmin(axis=1), fit.labels_)
    assert_allclose(fit.score(rows), -fit.inertia_)


def test_kmeans_takes_sparse_rows_and_gives_frames():
    rows = np.maximum(X, 0)
    assert KMeans(4).fit(sparse.csc_array(rows)).inertia_ == KMeans(4).fit(rows).inertia_
    frame = pd.DataFrame(X, np.arange(240) + 5, ["a", "b", "c"])
    distances = KMeans(2).set_output(transform="pandas").fit_transform(frame)
    assert (list(distances), distances.index[0]) == (["kmeans0", "kmeans1"], 5)
    with pytest.raises(MemoryError, match="TruncatedSVD"):
        KMeans().fit(sparse.coo_array((10**7, 10**7)))


def start_of(kind):
    spread = np.array([[2, 0.5, 0], [0.5, 1, 0], [0, 0, 3]])
    precisions = {"full": [spread, 2 * spread], "tied": spread, "diag": spread[:2] + 1}
    return {
        "n_components": 2,
        "covariance_type": kind,
        "weights_init": [0.3, 0.7],
        "means_init": X[:2],
        "precisions_init": precisions.get(kind, [1, 2]),
        "reg_covar": 1e-4,
        "tol": 0,
    }


@unconverged
@each_type
@pytest.mark.parametrize("max_iter", [1, 6])
def test_mixture_matches_from_the_same_start(kind, max_iter):
    fits = both(mixture.GaussianMixture, GaussianMixture, max_iter=max_iter, **start_of(kind))
    attributes = "weights_ means_ covariances_ precisions_ precisions_cholesky_ n_iter_ converged_"
    for _ in range(2):
        assert_same(*fits, attributes, "predict predict_proba score score_samples bic aic")
        assert_allclose(fits[0].lower_bound_, fits[0].score(X))
        fits = [fit.set_params(warm_start=True).fit(X) for fit in fits]


@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random", "random_from_data"])
def test_every_start_reaches_the_mixture(start):
    rows, groups = blobs(200, 1, 2, spread=20)
    fit = GaussianMixture(2, init_params=start, n_init=5, tol=1e-9, max_iter=5000).fit(rows)
    assert_array_equal(by_first_appearance(fit.labels_), groups)


@each_type
def test_mixture_follows_parameters_that_are_set_by_hand(kind):
    theirs = mixture.GaussianMixture(3, covariance_type=kind, random_state=0).fit(X)
    unfitted = GaussianMixture(3, covariance_type=kind)
    for ours in (unfitted, clone(unfitted).fit(X)):
        for name in ("weights_", "means_", "covariances_"):
            setattr(ours, name, getattr(theirs, name))
        assert_same(ours, theirs, "precisions_", "predict score_samples bic")


@each_type
def test_samples_have_the_mixtures_moments(kind):
    fit = GaussianMixture(2, covariance_type=kind).fit(X)
    rows, labels = fit.sample(40_000)
    again = GaussianMixture(2, covariance_type=kind, means_init=fit.means_).fit(rows)
    assert_allclose(np.bincount(labels) / len(labels), fit.weights_, atol=0.01)
    assert_allclose(rows[labels == 1].mean(axis=0), fit.means_[1], atol=0.1)
    assert_allclose(again.covariances_, fit.covariances_, atol=0.1, rtol=0.1)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_clusters": 4, "compute_distances": True},
        {"linkage": "single"},
        {"linkage": "average", "metric": "l1"},
        {"linkage": "complete", "metric": cosine_distances, "distance_threshold": 0.5},
        {"connectivity": kneighbors_graph(X, 12)},
        {"connectivity": lambda X: kneighbors_graph(X, 12), "linkage": "average"},
    ],
)
def test_agglomerative_matches(parameters):
    if "n_clusters" not in parameters:
        parameters = {"n_clusters": None, "distance_threshold": 1.5} | parameters
    ours, theirs = both(cluster.AgglomerativeClustering, AgglomerativeClustering, **parameters)
    assert_same(ours, theirs, "distances_ n_clusters_ n_leaves_ n_connected_components_")
    assert_array_equal(ours.children_, np.sort(theirs.children_))
    assert_array_equal(ours.labels_, by_first_appearance(theirs.labels_))
    assert is_valid_linkage(ours.linkage_matrix_)
    if not callable(ours.metric):
        assert_array_equal(ours.predict(X), ours.labels_)


def test_a_merge_at_the_threshold_is_undone():
    tree = AgglomerativeClustering(None, linkage="single", distance_threshold=2)
    assert tree.fit_predict([[0], [1], [3]]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (KMeans(algorithm="full"), "algorithm is 'full'"),
        (KMeans(init="first"), "choose one of k-means\\+\\+, random"),
        (KMeans(init="random", n_init=0), "n_init is 0"),
        (KMeans(999, init="random"), "only 240 rows"),
        (GaussianMixture(0), "n_components is 0"),
        (GaussianMixture(999), "n_components is 999"),
        (GaussianMixture(2, means_init=X[:3]), "means_init must have the shape"),
        (GaussianMixture(2, weights_init=[1]), "weights_init must have the shape"),
        (GaussianMixture(2, precisions_init=np.eye(3)), "precisions_init must have the shape"),
        (GaussianMixture(2, precisions_init=np.ones((2, 3))), "precisions_init must be square"),
        (GaussianMixture(init_params="none"), "init_params is 'none'"),
        (GaussianMixture(precisions_init=[-np.eye(3)]), "positive definite"),
        (GaussianMixture(precisions_init=[np.tri(3) + np.eye(3)]), "symmetric"),
        (AgglomerativeClustering(distance_threshold=1), "Exactly one"),
        (AgglomerativeClustering(None, distance_threshold=np.nan), "distance_threshold is nan"),
        (AgglomerativeClustering(metric="cosine"), "Euclidean"),
        (SpectralClustering(affinity="rbf"), "affinity is 'rbf'"),
    ],
)
def test_what_cannot_be_honored_is_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X)


def test_a_warm_start_with_another_number_of_components_starts_afresh():
    mixture = GaussianMixture(3, warm_start=True).fit(X).set_params(n_components=2)
    assert_array_equal(mixture.fit(X).means_, GaussianMixture(2).fit(X).means_)
