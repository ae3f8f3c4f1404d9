"""Inputs and checks that many tests share."""

import os
import signal
import sys
import traceback
import warnings

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


def blobs(n, d, k=3, spread=10, seed=0):
    """Unit Gaussian groups with random centers, and each row's group."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n) % k
    return rng.uniform(-spread, spread, (k, d))[groups] + rng.standard_normal((n, d)), groups


def three_in_a_row(seed=0):
    """150 points in the plane, 50 around each of (0, 0), (10, 0) and (20, 0), and their groups."""
    groups = np.repeat(np.arange(3), 50)
    noise = np.random.default_rng(seed).standard_normal((150, 2))
    return noise + np.outer(groups, [10, 0]), groups


def column(*values):
    return np.array(values, dtype=float)[:, None]


def by_first_appearance(labels):
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def tied_tables(min_rows=1, max_rows=25, max_cols=4):
    """Small tables of small integers, which are full of ties and duplicates."""
    shapes = st.tuples(st.integers(min_rows, max_rows), st.integers(1, max_cols))
    return arrays(np.float64, shapes, elements=st.integers(-3, 3).map(float), fill=st.nothing())


def layouts(X):
    """The same float64 table in the forms that trip up native code."""
    import pandas as pd

    read_only = X.copy()
    read_only.flags.writeable = False
    unaligned = np.ndarray(X.shape, X.dtype, np.empty(X.nbytes + 1, np.uint8), offset=1)
    unaligned[:] = X
    return [
        read_only,
        unaligned,
        np.asfortranarray(X),
        X[::-1, ::-1].copy()[::-1, ::-1],
        X.astype(">f8"),
        X.tolist(),
        np.ma.masked_array(X),
        pd.DataFrame(X),
    ]


def assert_cancels(run):
    """`run(progress)` is long, and must stop at its first report of progress."""
    reports = []

    def interrupt(fraction):
        reports.append(fraction)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupt)
    assert len(reports) == 1
    assert 0 <= reports[0] < 1


def forked(work, setup=lambda: None):
    """Call `setup` and `work` in a child process; return its exit status and standard error."""
    reader, writer = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of BLAS's threads
        child = os.fork()
    if not child:
        status = 70
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(writer, 2)
            setup()
            sys.stdout, sys.stderr = os.fdopen(1, "w"), os.fdopen(2, "w", buffering=1)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            outcome = work()
            sys.stdout.flush()  # as Python does at exit
            status = outcome or 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    os.close(writer)
    with os.fdopen(reader) as stream:
        messages = stream.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), messages
