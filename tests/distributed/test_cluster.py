"""Executors, and fits on real worker processes."""

import multiprocessing
import os
import pickle
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import veche
from veche import distributed
from veche._executor import spread
from veche.committee import resampled_members

pytestmark = pytest.mark.any_cpu

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12_000, 3)) + 4 * np.eye(3)[RNG.integers(3, size=12_000)]


@pytest.fixture(scope="module")
def client():
    """The manual's client: two worker processes, with every port on the loopback address."""
    page, names = (Path(__file__).parents[2] / "docs/dask.md").read_text("utf-8"), {}
    exec(re.search(r"^```py\n(.*?)^```", page, re.S | re.M)[1], names)
    with names["client"] as connected:
        yield connected


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(params=["threads", "processes", "client", "client's executor"])
def executor(request):
    if request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    elif request.param == "processes":
        yield request.getfixturevalue("processes")
    else:
        client = request.getfixturevalue("client")
        yield client if request.param == "client" else client.get_executor()


def test_the_cluster_listens_on_loopback_alone(client):
    pids = [os.getpid(), *client.run(os.getpid).values()]
    assert len(set(pids)) == 3
    sockets = [one for pid in pids for one in psutil.Process(pid).net_connections()]
    assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "options", [{}, {"n_clusters": 3}, {"members": ["kmeans", "genie"]}], ids=str
)
def test_an_analysis_does_not_depend_on_the_executor(executor, options):
    local, remote = (
        veche.analyze(X[:120], **options),
        veche.analyze(X[:120], executor=executor, **options),
    )
    assert_array_equal(remote.confidence, local.confidence)
    assert remote.to_dict() == local.to_dict()
    assert pickle.loads(pickle.dumps(remote)).at(2).to_dict() == local.at(2).to_dict()


def test_resampled_members_and_their_warnings_do_not_depend_on_the_executor(executor):
    results = []
    for where in None, executor:
        with pytest.warns(veche.VecheWarning) as caught:
            members = resampled_members(
                X[:60].round(-1), [2, 40, 99], n_resamples=3, feature_share=0.7, executor=where
            )
        warnings = [(one.category, str(one.message)) for one in caught]
        results.append((np.array(members).tolist(), members.sources, members.failures, warnings))
    assert results[0] == results[1]
    assert len(members.failures) == 3
    assert len(warnings) > 1


class Counted:
    """Turns into `abs` when it is sent, and counts how often that is."""

    n_sent = 0

    def __call__(self, item):
        return abs(item)

    def __reduce__(self):
        self.n_sent += 1
        return partial, (abs,)


def test_the_data_is_sent_once(executor):
    work = Counted()
    with spread(work, executor) as run:
        assert [*run(range(-9, 0)), *run([-20])] == [9, 8, 7, 6, 5, 4, 3, 2, 1, 20]
        with pytest.raises(TypeError, match="bad operand"):
            list(run(["a word"]))
    assert work.n_sent == (0 if isinstance(executor, ThreadPoolExecutor) else 1)


def test_members_run_on_the_workers(client):
    here = os.getpid()

    def elsewhere(rows, n_clusters):
        return (rows[:, 0] > 0) & (os.getpid() != here)

    assert veche.analyze(X[:120], 2, members=[elsewhere], executor=client).n_clusters == 2
    assert resampled_members(X[:120], 2, elsewhere, n_resamples=1, executor=client)[0].max() == 1


def test_a_canceled_call_leaves_no_file(processes, tmp_path, monkeypatch):
    def cancel(fraction):
        if fraction > 0:
            assert len(list(tmp_path.iterdir())) == 1
            raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        resampled_members(X[:120], 2, executor=processes, progress=cancel)
    assert not list(tmp_path.iterdir())


def test_a_bad_executor_or_an_unsendable_member_is_named(processes):
    with pytest.raises(TypeError, match="executor must be"):
        veche.analyze(X[:120], executor=2)
    with pytest.raises(TypeError, match="executor must be"):
        resampled_members(X[:120], 2, executor=ThreadPoolExecutor)
    with pytest.raises(TypeError, match="top of a module"):
        resampled_members(X[:120], 2, lambda rows, k: rows[:, 0] > 0, executor=processes)


@pytest.mark.parametrize("name", ["kmeans", "fuzzy_cmeans", "gaussian_mixture"])
def test_fits_match_the_local_ones(client, name):
    local = getattr(veche.cluster, name)(X, 3, init=X[:3], tol=1e-2)
    merged = getattr(distributed, name)(da.from_array(X, (3500, 2)), 3, init=X[:3], tol=1e-2)
    assert_array_equal(merged.labels.compute(), local.labels)
    assert_allclose(merged.centers, local.centers, rtol=0, atol=1e-10)


def test_local_models_and_frames(client):
    chunks = da.from_array(X, (3500, 3))
    merged = distributed.local_models(chunks[:, :2], chunks[:, 2].rechunk(5000), n_clusters=2)
    assert_allclose(
        merged.coef, veche.identify.fit(X[:, :2], X[:, 2], n_clusters=2).coef, atol=1e-10
    )
    frame = dd.from_array(X, 3500, columns=["a", "b", "c"])
    assert_allclose(
        distributed.local_models(frame, "c", n_clusters=2).coef, merged.coef, atol=1e-10
    )
    result = distributed.analyze(frame, 3, sample_size=200, executor=client)
    assert_array_equal(result.labels.compute(), result.sample.predict(X))


def test_chunks_are_made_once_and_stay_on_the_workers(client, tmp_path):
    def read(i):
        with (tmp_path / "reads").open("a") as log:
            print(os.getpid(), file=log)
        return np.random.default_rng(i).random((5000, 2))

    chunks = [da.from_delayed(dask.delayed(read)(i), (5000, 2), float) for i in range(4)]
    distributed.kmeans(da.vstack(chunks), 3, max_iter=3, tol=0)
    readers = (tmp_path / "reads").read_text().split()
    assert len(readers) == 4
    assert str(os.getpid()) not in readers


def test_a_fit_survives_the_loss_of_a_worker(client):
    lost = []

    def lose_a_worker(fraction):
        if 0 < fraction < 1 and not lost:
            holder = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            lost.append(psutil.Process(client.run(os.getpid)[holder]))
            lost[0].kill()

    start = {"init": X[:6], "tol": 0, "max_iter": 15}
    local = veche.cluster.kmeans(X, 6, **start)
    merged = distributed.kmeans(da.from_array(X, (2000, 3)), 6, progress=lose_a_worker, **start)
    assert not lost[0].is_running()
    assert_array_equal(merged.labels.compute(), local.labels)
    assert_allclose(merged.centers, local.centers, rtol=0, atol=1e-10)
    client.wait_for_workers(2, timeout=30)  # its replacement
