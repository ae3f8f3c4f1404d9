"""Fits to chunks against the same fits in memory."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import veche
from veche import cluster, distributed, identify

pytestmark = pytest.mark.any_cpu

N = 9000
UNEVEN = (1, 0, 6000, 2999, 0)
FITS = [
    pytest.param("kmeans", {}, id="kmeans"),
    pytest.param("fuzzy_cmeans", {"m": 1.5, "tol": 1e-3}, id="fuzzy"),
    *(
        pytest.param("gaussian_mixture", {"covariance_type": kind, "tol": 1e-3}, id=kind)
        for kind in ("full", "tied", "diag", "spherical")
    ),
]


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def blobs(n=N, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 3)) * [1, 2, 0.5] + 4 * np.eye(4, 3)[rng.integers(4, size=n)]


def chunked(X, rows=UNEVEN):
    return da.from_array(X, chunks=(rows, *X.shape[1:]))


def compare(name, X, chunks, k, atol=1e-10, rtol=1e-10, **options):
    local = getattr(cluster, name)(X, k, **options)
    merged = getattr(distributed, name)(chunks, k, **options)
    assert_array_equal(merged.labels.compute(), local.labels)
    assert_array_equal(merged.sizes, local.sizes)
    assert merged.centers.dtype == local.centers.dtype
    assert_allclose(merged.centers, local.centers, rtol=0, atol=atol)
    assert merged.objective == pytest.approx(local.objective, rel=rtol)
    assert (merged.n_iter, merged.converged) == (local.n_iter, local.converged)
    return local, merged


@pytest.mark.parametrize(("name", "options"), FITS)
def test_the_same_start_gives_the_same_fit(name, options):
    X = blobs()
    local, merged = compare(name, X, chunked(X), 4, init=X[:4], **options)
    assert repr(merged) == repr(local)
    assert_allclose(merged.memberships.compute(), local.memberships, atol=1e-9)
    assert_array_equal(merged.predict(X[:50]), local.labels[:50])
    restored = pickle.loads(pickle.dumps(merged))
    assert_array_equal(restored.predict(chunked(X + 1, 5000)).compute(), local.predict(X + 1))
    if name == "gaussian_mixture":
        for field in "weights", "covariances", "bic", "icl":
            assert_allclose(getattr(merged, field), getattr(local, field), rtol=1e-9, atol=1e-12)
        assert_allclose(merged.log_density(chunked(X)).compute(), local.log_density(X))


@pytest.mark.parametrize(("name", "options"), FITS[:3])
def test_a_small_table_is_its_own_sample_and_is_numbered_by_first_appearance(name, options):
    X = blobs(500)
    compare(name, X, chunked(X, 200), 4, n_init=2, **options)


@pytest.mark.parametrize(("name", "options"), FITS[:3])
@pytest.mark.parametrize(
    ("change", "atol", "rtol"),
    [
        pytest.param(lambda X: X.astype(np.float32), 0, 1e-10, id="float32"),
        pytest.param(lambda X: (10 * X).astype(np.int16), 1e-10, 1e-10, id="integers"),
        pytest.param(np.asfortranarray, 1e-10, 1e-10, id="fortran"),
        pytest.param(lambda X: X + 1e9, 5e-7, 1e-7, id="far"),  # four units in the last place
        pytest.param(lambda X: X * 1e120, 1e110, 1e-10, id="huge"),
        pytest.param(lambda X: X * 1e-120, 1e-130, 1e-10, id="tiny"),
    ],
)
def test_types_and_magnitudes(name, options, change, atol, rtol):
    X = change(blobs())
    compare(name, X, chunked(X, 5000), 4, atol, rtol, init=X[:4], **options)


def test_every_layout_of_chunks():
    X = blobs()
    kept, start = X[:, 0] > 0, {"init": X[:3], "tol": 0, "max_iter": 2}
    by_columns = da.from_array(X, chunks=(4000, 2))
    frame = dd.from_pandas(pd.DataFrame(X).astype({1: "Float64"}), 3)
    compare("kmeans", X, by_columns, 3, **start)
    compare("kmeans", X, chunked(X, 250), 3, **start)  # enough for a tree of merges
    compare("kmeans", X[kept], by_columns[by_columns[:, 0] > 0], 3, **start)
    compare("kmeans", X[:, :2], by_columns[:, da.arange(3) < 2], 3, **start | {"init": X[:3, :2]})
    compare("kmeans", X[kept], frame[frame[0] > 0], 3, **start)
    with dask.config.set(scheduler="threads"):
        compare("kmeans", X, by_columns, 3, **start)
    pool = ProcessPoolExecutor(1, get_context("spawn"))
    with pool, dask.config.set(scheduler="processes", pool=pool):
        compare("gaussian_mixture", X, by_columns, 3, **start)


def test_a_soft_fit_sits_on_a_committee_by_its_labels():
    fit = distributed.fuzzy_cmeans(chunked(blobs(300), 100), 4)
    assert_array_equal(veche.committee.consensus([fit, fit]).labels, fit.labels.compute())


def test_a_chunk_of_many_slabs_and_many_centers():
    X = np.random.default_rng(0).random((30_000, 12))
    compare("kmeans", X, chunked(X, 25_000), 40, init=X[:40], tol=0, max_iter=3)


@pytest.mark.parametrize("rounded", [False, True])
def test_empty_clusters_take_the_same_rows(rounded):
    X = blobs().round() if rounded else blobs()  # which ties the distances
    X[7000] = 50  # the farthest row from its center, and alone there
    init = np.vstack([X[:2], np.full((1, 3), 70), np.full((3, 3), -1e3)])
    _, merged = compare("kmeans", X, chunked(X), 6, init=init, tol=0, max_iter=4)
    assert merged.n_clusters == 6


@pytest.mark.parametrize("name", ["kmeans", "fuzzy_cmeans"])
def test_few_distinct_rows_are_all_found_and_exact(name):
    X = np.full((N, 2), 0.1)
    X[4321], X[4322] = 0.3, 1e6
    with pytest.warns(veche.DegenerateWarning, match="only 3 of 5"):
        fit = getattr(distributed, name)(chunked(X, 4000), 5)
    assert_array_equal(fit.centers[:, 0], [0.1, 0.3, 1e6])
    assert fit.sizes.tolist() == [N - 2, 1, 1]


@pytest.mark.parametrize("name", ["kmeans", "gaussian_mixture"])
def test_the_start_covers_sorted_rows_and_finds_a_tiny_far_group(name):
    sizes = [150_000, 40_000, 8, 10_000]
    truth = np.repeat(np.arange(4), sizes)
    X = np.random.default_rng(0).normal(size=(len(truth), 2)) + np.c_[[0, 30, 900, 60]][truth]
    fit = getattr(distributed, name)(chunked(X, 70_000), 4)
    assert_array_equal(fit.labels.compute(), truth)


def test_a_mixture_resumes_and_names_a_redundant_column():
    X = blobs()
    first = cluster.gaussian_mixture(X, 3)
    start = {"init_weights": first.weights, "init_covariances": first.covariances}
    compare("gaussian_mixture", X, chunked(X), 3, init=first.centers, tol=1e-2, **start)
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("abc")).assign(d=X[:, 0] * 2, e=0.1), 2)
    with pytest.warns(veche.DegenerateWarning, match="column d of X is redundant"):
        distributed.gaussian_mixture(frame, 2, tol=1e-1)


@pytest.mark.parametrize("fit", [distributed.kmeans, distributed.gaussian_mixture])
def test_bad_input_is_named(fit):
    X = blobs()
    for rows, error, words in [
        (X, TypeError, "must be a Dask array"),
        (dask.delayed(X), TypeError, "must be a Dask array"),
        (chunked(X[:, 0]), ValueError, "must be 2-D"),
        (chunked(X[:0], 1), ValueError, "has no rows"),
        (chunked(X[:1], 1), ValueError, "only 1 rows"),
        (chunked(X * 1j), TypeError, "complex"),
        (dd.from_pandas(pd.DataFrame({"a": [1], "b": ["x"]})), TypeError, "column 'b'"),
    ]:
        with pytest.raises(error, match=words):
            fit(rows, 2)
    X[7000, 2], X[8000, 0] = np.nan, np.inf
    with pytest.raises(ValueError, match=r"a gap \(NaN\) at row 7000, column 2"):
        fit(chunked(X), 2)
    with pytest.raises(ValueError, match="infinite value at row 999, column 'a'"):
        fit(dd.from_pandas(pd.DataFrame(X[7001:], columns=list("abc")), 3), 2)


def test_predictions_are_lazy_and_name_the_chunk():
    X = blobs()
    fit = distributed.kmeans(chunked(X), 2, tol=1)
    with pytest.raises(ValueError, match="2 columns"):
        fit.predict(chunked(X[:, :2]))
    X[6005, 1] = np.inf
    labels = fit.predict(chunked(X))
    with pytest.raises(ValueError, match=r"in chunk 3, .* row 4, column 1"):
        labels.compute()


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
@pytest.mark.parametrize("n_reads", [2, 5])
def test_what_a_pass_raises_reaches_the_caller(error, n_reads):
    X, reads = blobs(), iter(range(n_reads))

    def read():
        if next(reads, None) is None:
            raise error
        return X

    with pytest.raises(error):
        distributed.kmeans(da.from_delayed(dask.delayed(read)(), X.shape, float), 4, init=X[:4])


def plant(n=N):
    X = blobs(n)
    return X, np.c_[np.abs(X[:, 0] - 2) * X[:, 1], X[:, 2] ** 2] + 0.1 * blobs(n, 1)[:, :2]


def compare_models(X, y, chunks, outputs, **options):
    local, merged = (
        identify.fit(X, y, **options),
        distributed.local_models(chunks, outputs, **options),
    )
    assert_array_equal(merged.equation.sizes, local.equation.sizes)
    assert_array_equal(merged.equation.centers, local.equation.centers)
    assert_allclose(merged.rmse, local.rmse, rtol=1e-9, atol=1e-10)
    assert_allclose(merged.predict(chunks).compute(), local.predict(X), rtol=1e-9, atol=1e-9)
    assert merged.terms == local.terms
    for ours, theirs in zip(merged._system.seen, local._system.seen, strict=True):
        assert_allclose(ours, theirs, rtol=1e-7)
    return local, merged


@pytest.mark.parametrize(
    "options", [{}, {"n_clusters": 3}, {"n_clusters": 2, "ridge": 5.0, "degree": 3}], ids=str
)
def test_local_models_match(options):
    X, Y = plant()
    local, merged = compare_models(X, Y, chunked(X), chunked(Y, 2500), **options)
    assert_allclose(merged.coef, local.coef, atol=1e-10)


def test_local_models_of_many_rows_far_offsets_and_complex_values():
    X, Y = plant(60_000)
    compare_models(
        X + 1e6, Y[:, 0], chunked(X + 1e6, 25_000), chunked(Y[:, 0], 25_000), n_clusters=2
    )
    X, y = X[:900].astype(np.float32), Y[:900] @ [1, 1j]
    compare_models(X, y, chunked(X, 400), chunked(y, 400), n_clusters=2)
    compare_models(X, y.real, chunked(X, 400), chunked(y.real, 400), n_clusters="auto", degree=1)


def test_a_small_cluster_takes_the_model_of_all_the_rows():
    x = np.r_[np.linspace(0, 1, 50), 100]
    with pytest.warns(veche.DegenerateWarning, match="model of all the rows") as caught:
        compare_models(x, x**2, chunked(x, 20), chunked(x**2, 20), n_clusters=2)
    assert len(caught) == 2


def test_local_models_of_a_frame_keep_its_names_and_save(tmp_path):
    X, Y = plant(600)
    table = pd.DataFrame(X, columns=list("abc")).assign(out=Y[:, 0])
    frame = dd.from_pandas(table, 3)
    local, merged = compare_models(table, "out", frame, "out", n_clusters=2)
    assert merged.equation.formulas() == local.equation.formulas()
    assert_allclose(merged.predict(frame[["c", "b", "a"]]).compute(), local.predict(table))
    merged.save(tmp_path / "model.veche")
    assert_array_equal(veche.load(tmp_path / "model.veche").predict(table), merged.predict(table))
    with pytest.raises(ValueError, match="no column 'b'"):
        merged.predict(frame[["a", "c"]])


def test_local_models_predict_a_series():
    table = pd.DataFrame({"a": np.arange(9.0), "out": np.arange(9.0) ** 2})
    frame = dd.from_pandas(table, 2)
    model = distributed.local_models(frame.a, frame.out)
    assert_allclose(model.predict(frame.a).compute(), table.out, atol=1e-10)


@pytest.mark.parametrize("is_named", [True, False])
def test_inputs_and_outputs_stay_in_pairs_through_a_merge(is_named):
    table = pd.DataFrame(blobs(600), columns=list("abc")).eval("out = a * b")
    left = dd.from_pandas(table.assign(key=np.arange(600) % 20), 6)
    frame = left.merge(dd.from_pandas(pd.DataFrame({"key": range(20)}), 3), on="key")
    X, y = (frame, "out") if is_named else (frame[["a", "b"]], frame.out)
    assert distributed.local_models(X, y).rmse[0] < 1e-10


def test_local_models_refuse_bad_outputs():
    X, Y = plant()
    fit = partial(distributed.local_models, chunked(X))
    with pytest.raises(ValueError, match="X has 9000 rows and y has 8999"):
        fit(chunked(Y[1:], 5000))
    with pytest.raises(TypeError, match="y must be a Dask array"):
        fit(Y)
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("abc")), 2)
    with pytest.raises(ValueError, match=r"a partition has 4500 rows in X and \d+ in y"):
        distributed.local_models(frame[["a"]], frame.b[frame.c > 0])
    Y[6543, 1] = np.nan
    with pytest.raises(ValueError, match=r"y has a gap \(NaN\) at row 6543, column 1"):
        fit(chunked(Y))
