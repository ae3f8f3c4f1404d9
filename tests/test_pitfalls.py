"""Faults that cluster-analysis packages are known for, where no one area's tests would see them."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import veche
from support import blobs, by_first_appearance, column, forked, three_in_a_row
from veche import assignment, cluster, committee, distance, hierarchy

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def test_six_numbers_meant_as_points_are_read_as_scipy_does_or_as_a_column():
    values = [1, 2, 10, 11, 20, 21]
    assert len(hierarchy.linkage(values)) == 3
    assert hierarchy.linkage(column(*values))[:, 2].tolist() == [1, 1, 1, 8, 9]


def test_a_tie_joins_the_first_rows_whatever_their_values():
    for rows in column(0, 1, 2), column(2, 1, 0):
        assert hierarchy.linkage(rows, "complete")[0, :2].tolist() == [0, 1]


def test_a_mixture_leaves_the_plateau_of_random_memberships():
    X, groups = three_in_a_row()
    plateau, best = (cluster.gaussian_mixture(X, k).objective for k in (1, 3))
    ends = []
    for shares in np.random.default_rng(0).random((20, 3, len(X))):
        shares /= shares.sum(axis=0)
        start = {
            "init": [np.average(X, axis=0, weights=share) for share in shares],
            "init_covariances": [np.cov(X.T, aweights=share, ddof=0) for share in shares],
            "init_weights": shares.mean(axis=1),
        }
        # The start is a trap: with a loose tolerance, it passes for converged.
        assert cluster.gaussian_mixture(X, 3, tol=1e-3, **start).objective > plateau - 5
        result = cluster.gaussian_mixture(X, 3, **start)
        ends.append(result.objective)
        # EM is local, so a start may leave two of the groups mixed, but never all three.
        shared = np.bincount(3 * groups + result.labels, minlength=9).reshape(3, 3)
        assert (shared / (50 + shared.sum(axis=0) - shared)).max() > 0.9  # Jaccard's index
    assert np.median(ends) == pytest.approx(best, abs=0.01)


@on_linux
@pytest.mark.any_cpu
def test_a_cost_matrix_may_have_more_cells_than_32_bits_count():
    try:
        costs = np.zeros((2049, 2**20))  # pages that are only read take no memory
    except MemoryError:
        pytest.skip("17 GB of addresses were refused")
    costs[0, -1], costs[-2, 7], costs[-1, -1] = -1, -2, -2
    assert assignment.linear_sum_assignment(costs)[1][-2:].tolist() == [7, 2**20 - 1]


@pytest.mark.parametrize(("shape", "stretch"), [((200, 2), 1), ((300, 6), 3)])
def test_one_gaussian_has_no_clusters(shape, stretch):
    X = np.random.default_rng(0).standard_normal(shape)
    X[:, 0] *= stretch
    assert veche.analyze(X).n_clusters == 1


@on_linux
@pytest.mark.any_cpu
@pytest.mark.parametrize("method", ["synthesis", "kmeans", "coassociation", "bipartite"])
def test_consensus_needs_no_matrix_of_pairs_no_program_and_no_file(tmp_path, method):
    rng, groups = np.random.default_rng(0), np.arange(50_000) % 4
    members = np.where(rng.random((50, 50_000)) < 0.1, rng.integers(4, size=(50, 50_000)), groups)

    def work():
        os.chdir(tmp_path)
        os.environ["PATH"] = ""
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        labels = committee.consensus(list(members), 4, method=method).labels
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 500_000  # kB
        assert_array_equal(labels, by_first_appearance(groups))

    assert forked(work) == (0, "")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "call",
    [
        lambda: distance.pdist(np.ones((6000, 1)) * np.arange(1000), "minkowski", p=2.5),
        lambda: hierarchy.linkage(blobs(12_000, 400)[0], "average", "canberra"),
        lambda: assignment.linear_sum_assignment(np.outer(np.arange(4000.0), np.arange(4000))),
    ],
)
@pytest.mark.any_cpu
def test_a_real_signal_stops_a_long_call(call):
    def work():
        signal.signal(signal.SIGPROF, signal.default_int_handler)
        signal.setitimer(
            signal.ITIMER_PROF, 0.2
        )  # of CPU time, which a busy machine cannot stretch
        with pytest.raises(KeyboardInterrupt):
            call()
        assert time.process_time() < 1

    assert forked(work) == (0, "")


@on_linux
@pytest.mark.any_cpu
def test_no_openmp_runtime_is_loaded_and_threads_follow_the_affinity():
    code = """if True:
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import veche
        from veche import assignment, cluster, committee, distance, hierarchy, identify, validity
        veche.show_config()
        print(open("/proc/self/maps").read())
    """
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert re.search(r"threads: +1\n", shown)
    assert not re.search("lib[gi]?omp", shown)


@on_linux
def test_no_thread_outlives_a_call():
    X = blobs(20_000, 4)[0]

    def work():
        cluster.kmeans(X, 3, n_threads=4)
        assert len(list(Path("/proc/self/task").iterdir())) == 1

    assert forked(work) == (0, "")


@pytest.mark.parametrize("method", ["kmeans", "gaussian_mixture", "fuzzy_cmeans", "agglomerative"])
def test_eight_threads_predict_with_one_model(method):
    X = blobs(2000, 4)[0]
    model = getattr(cluster, method)(X, 3)
    with ThreadPoolExecutor(8) as pool:
        for labels in pool.map(model.predict, [X] * 16):
            assert_array_equal(labels, model.labels)


def test_no_requirement_has_an_upper_pin():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    assert not re.search("<|==|~=", " ".join(project["project"]["dependencies"]))
    assert "numpy" not in " ".join(project["build-system"]["requires"])
