"""What every estimator owes to scikit-learn and to the function that it calls."""

import pickle
import warnings
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import exceptions
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, nan_euclidean_distances, silhouette_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import veche
from support import blobs, layouts, three_in_a_row
from veche import cluster, estimators
from veche.distance import cdist

pytestmark = pytest.mark.any_cpu

CLUSTERERS = {
    "AgglomerativeClustering": cluster.agglomerative,
    "BallCover": cluster.ball_cover,
    "DensityPeaks": cluster.density_peaks,
    "DynamicClustering": cluster.dynamic,
    "ExactClustering": cluster.exact,
    "Forel": cluster.forel,
    "FuzzyCMeans": cluster.fuzzy_cmeans,
    "GaussianMixture": cluster.gaussian_mixture,
    "Genie": cluster.genie,
    "KEtalons": cluster.k_etalons,
    "KMeans": cluster.kmeans,
    "KMedoids": cluster.kmedoids,
    "Krab": cluster.krab,
    "MutualAbsorption": cluster.mutual_absorption,
    "SequentialClustering": cluster.sequential,
    "SpectralClustering": cluster.spectral,
    "UnascertainedMeans": cluster.unascertained_means,
}
each_clusterer = pytest.mark.parametrize("name", CLUSTERERS)

# scikit-learn excuses its KMeans from these: starts and numbers follow the order of the rows.
LIKE_KMEANS = ("KMeans", "KMedoids", "FuzzyCMeans", "UnascertainedMeans")
EXCUSES = {
    f"check_sample_weight_equivalence_on_{form}_data": "the rows' order decides the start"
    for form in ("dense", "sparse")
}
QUICKER = {
    "ExactClustering": {"budget": 1e6},
    "EnsembleClassifier": {"members": ["etalons", "linear"]},
}
VARIANTS = [
    *((name, QUICKER.get(name, {})) for name in estimators.__all__),
    ("KMeans", {"init": "random", "metric": "cityblock"}),
    ("GaussianMixture", {"covariance_type": "diag", "init_params": "random"}),
    ("AgglomerativeClustering", {"linkage": "average", "metric": "manhattan"}),
    ("DynamicClustering", {"kernel": "mean"}),
    ("DynamicClustering", {"kernel": "gaussian"}),
    ("LocalRegression", {"n_clusters": 2, "degree": 1}),
]


def make(name, *count, **parameters):
    return getattr(estimators, name)(*count, **parameters)


@pytest.mark.filterwarnings("ignore::veche.VecheWarning")
@pytest.mark.parametrize(("name", "parameters"), VARIANTS)
def test_scikit_learns_checks_pass(name, parameters):
    estimator = make(name, **parameters)
    excuses = EXCUSES if name in LIKE_KMEANS else None
    estimator_checks.check_estimator(estimator, expected_failed_checks=excuses, on_skip=None)
    estimator_checks.check_dataframe_column_names_consistency(name, estimator)
    if hasattr(estimator, "transform"):
        estimator_checks.check_transformer_get_feature_names_out_pandas(name, estimator)
        with warnings.catch_warnings(action="ignore"):  # it mixes arrays and frames on purpose
            estimator_checks.check_set_output_transform_pandas(name, estimator)


def test_every_method_has_an_estimator():
    methods = {name for name in cluster.__all__ if name.islower()} - {"count_partitions"}
    assert methods == {function.__name__ for function in CLUSTERERS.values()}


@each_clusterer
def test_the_result_and_the_defaults_are_the_functions(name):
    X, _ = blobs(60, 3)
    estimator, partition = make(name, 3).fit(X), CLUSTERERS[name](X, 3)
    assert_array_equal(estimator.labels_, partition.labels)
    assert_array_equal(estimator.predict(X + 0.5), partition.predict(X + 0.5))
    assert getattr(estimator, "objective_", None) == partition.objective
    defaults = make(name).get_params()
    for key, parameter in signature(CLUSTERERS[name]).parameters.items():
        if key in defaults and key != "n_clusters" and defaults[key] != "auto":
            assert defaults[key] == parameter.default


@each_clusterer
def test_a_later_change_to_the_rows_changes_no_prediction(name):
    X, _ = blobs(60, 3)
    queries, estimator = X.copy(), make(name, 3).fit(X)
    before = estimator.predict(queries)
    X[:] = X[::-1] + 100
    assert_array_equal(estimator.predict(queries), before)
    assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(queries), before)


@pytest.mark.parametrize("name", ["KMeans", "FuzzyCMeans", "GaussianMixture"])
def test_a_model_of_centers_keeps_no_rows(name):
    X, _ = blobs(2000, 20)
    assert len(pickle.dumps(make(name, 3).fit(X))) < X.nbytes / 4


@pytest.mark.parametrize("name", ["KMeans", "Genie", "GaussianMixture"])
def test_any_layout_gives_the_same_labels(name):
    X, _ = blobs(60, 3)
    for table in layouts(X):
        assert_array_equal(make(name, 3).fit(table).predict(table), make(name, 3).fit_predict(X))


@pytest.mark.filterwarnings("ignore::veche.VecheWarning")
@pytest.mark.parametrize("name", [*CLUSTERERS, "CommitteeClustering"])
def test_a_search_by_the_estimators_own_score_prefers_the_true_count(name):
    X = np.random.default_rng(0).permutation(three_in_a_row()[0])[:90]
    key = f"{name.lower()}__{'n_components' if name == 'GaussianMixture' else 'n_clusters'}"
    start = {"init": "k-means++"} if name == "KEtalons" else {}
    pipeline = make_pipeline(StandardScaler(with_std=False), make(name, **start))
    search = GridSearchCV(pipeline, {key: [2, 3]}, cv=KFold(2), error_score="raise").fit(X)
    assert search.best_params_ == {key: 3}


def test_scores_follow_their_definitions():
    X, _ = blobs(80, 3, spread=3)
    weights = np.arange(80) % 3
    for name in ("KMeans", "KMedoids", "FuzzyCMeans"):
        fit = make(name, 3).fit(X, sample_weight=weights)
        assert_allclose(fit.score(X, sample_weight=weights), -fit.objective_)
        assert_allclose(fit.transform(X), cdist(X, fit.cluster_centers_))
    genie = make("Genie", 3).fit(X)
    assert_allclose(genie.score(X), silhouette_score(X, genie.labels_))
    assert genie.score(X[:1]) == 0


@pytest.mark.parametrize("metric", ["cosine", "seuclidean", "mahalanobis", "gower", "sokalsneath"])
def test_medoids_are_measured_as_in_the_fit(metric):
    X = np.maximum(blobs(50, 6, spread=3)[0], [0.1, 0, 0, 0, 0, 0])
    fit = make("KMedoids", 3, metric=metric).fit(X)
    assert_allclose(fit.transform(X[:7]), cdist(X, X, metric)[:7, fit.medoid_indices_], atol=1e-12)
    assert_allclose(fit.score(X), -fit.inertia_)


@pytest.mark.parametrize("name", ["KMedoids", "AgglomerativeClustering", "Genie"])
def test_precomputed_distances_place_new_rows(name):
    X, _ = blobs(60, 2, spread=3)
    given = make(name, 3, metric="precomputed").fit(cdist(X[:40], X[:40]))
    assert_array_equal(given.predict(cdist(X, X[:40])), make(name, 3).fit(X[:40]).predict(X))


def test_a_silhouette_takes_the_gaps_that_the_fit_took():
    X, _ = blobs(60, 3)
    X[::7, 1] = np.nan
    fit = make("DynamicClustering", 3, kernel="mean").fit(X)
    distances = nan_euclidean_distances(X)
    assert_allclose(fit.score(X), silhouette_score(distances, fit.labels_, metric="precomputed"))


def test_only_the_rows_fitted_have_a_silhouette_by_precomputed_distances():
    X, _ = blobs(60, 3)
    fit = make("Genie", 3, metric="precomputed").fit(cdist(X, X))
    assert_allclose(fit.score(cdist(X, X)), silhouette_score(X, fit.labels_))
    with pytest.raises(ValueError, match="only the rows fitted"):
        fit.score(cdist(X[::2], X))


@pytest.mark.parametrize("n", [60, 600])
def test_dummies_and_nullable_columns_are_numbers(n):
    X = np.c_[blobs(n, 2)[0], np.arange(n) % 2]
    X[5, 0] = np.nan
    frame = pd.DataFrame(X).astype({0: "Float64", 2: bool})
    assert make("KMeans", 3).fit(frame).inertia_ == make("KMeans", 3).fit(X).inertia_
    frame.insert(3, 3, "word")
    with pytest.raises(ValueError, match="'word' at row 0, column 3"):
        make("KMeans", 3).fit(frame)


def mixed_table():
    X, groups = three_in_a_row()
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "color": np.array(["r", "g", "b"])[groups]})
    table.loc[::17, "y"] = np.nan
    return table, groups


@pytest.mark.parametrize(
    "estimator", [make("CommitteeClustering"), make("KMedoids", 3, metric="gower")], ids=repr
)
def test_mixed_tables_with_gaps_need_no_preparing(estimator):
    table, groups = mixed_table()
    fit = clone(estimator).fit(table)
    assert adjusted_rand_score(groups, fit.labels_) == 1
    assert fit.feature_names_in_.tolist() == ["x", "y", "color"]
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(table), fit.labels_)
    assert_array_equal(clone(estimator).fit_predict(table.to_numpy().tolist()), fit.labels_)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert_array_equal(fit.predict(table.to_numpy()), fit.labels_)


def test_the_committee_is_the_analysis():
    X, _ = three_in_a_row()
    analysis, queries = veche.analyze(X), X.copy()
    fit = make("CommitteeClustering").fit(X)
    X[:] = 0
    assert_array_equal(fit.confidence_, analysis.confidence)
    assert_array_equal(fit.assign(queries).flags, analysis.flags)
    assert fit.analysis_._repr_html_() == analysis._repr_html_()
    with pytest.warns(UserWarning, match="fitted without feature names"):
        assert_array_equal(fit.predict(pd.DataFrame(queries, columns=["a", "b"])), fit.labels_)


def test_local_regression_is_the_local_model_under_the_columns_names():
    X = pd.DataFrame({"speed": np.linspace(-3, 3, 60)})
    y = np.abs(X["speed"].to_numpy())
    search = GridSearchCV(
        make("LocalRegression", degree=1),
        {"n_clusters": [1, 2]},
        cv=KFold(3, shuffle=True, random_state=0),
    )
    best = search.fit(X, y).best_estimator_
    assert_array_equal(best.coef_, veche.identify.fit(X, y, degree=1, n_clusters=2).coef)
    assert (best.n_clusters_, best.model_.terms) == (2, ["1", "speed"])
    assert_allclose(best.predict(X), y)


@pytest.mark.parametrize(
    ("ours", "estimator"),
    [
        (veche.ConvergenceWarning, make("GaussianMixture", 2, max_iter=1)),
        (veche.ConvergenceWarning, make("FuzzyCMeans", 2, max_iter=1)),
        (veche.DegenerateWarning, make("KMeans", 40)),
    ],
)
def test_a_warning_is_of_both_libraries_and_points_at_the_caller(ours, estimator):
    X = np.repeat(blobs(30, 2, spread=1)[0], 2, axis=0)
    with pytest.warns(exceptions.ConvergenceWarning) as caught:
        estimator.fit(X)
    assert [(issubclass(w.category, ours), w.filename) for w in caught] == [(True, __file__)]


def test_none_draws_from_numpys_global_state():
    X, _ = blobs(200, 2, spread=0)
    inertias = []
    for seed in (1, 1, 2):
        np.random.seed(seed)  # noqa: NPY002
        inertias.append(make("KMeans", 12, random_state=None).fit(X).inertia_)
    assert inertias[0] == inertias[1] != inertias[2]


def test_a_refit_leaves_nothing_of_the_last_fit():
    X, _ = blobs(30, 2)
    fit = make("KMedoids", 3).fit(pd.DataFrame(X, columns=["a", "b"]))
    fit.set_params(metric="precomputed").fit(cdist(X, X))
    assert not {"cluster_centers_", "feature_names_in_"} & vars(fit).keys()
