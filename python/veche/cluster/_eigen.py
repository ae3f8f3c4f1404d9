"""The leading eigenpairs of a connected graph's normalized affinities, by SciPy's solvers.

Lanczos iteration needs steps in proportion to the graph's depth, and a sparse factorization work of
about the cube of its width. So a ring or a sheet is factored, in however many columns it lies, and
a cloud of many dimensions is not.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import eye_array
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh, splu

from veche._inputs import FLOAT64, allocate
from veche._typing import Floats, Integers

Eigenpairs: TypeAlias = tuple[Floats, Floats]

_DENSE_NODES = 200
_WIDEST_FACTORED = 5000  # nodes in a level; this takes seconds
_LANCZOS_WORK = 1000  # for each node and level, in the factorization's units
_RESTARTS = 100
_TOLERANCE, _LOOSE_TOLERANCE = 1e-7, 1e-4
_SHIFT = 1e-10  # makes the Laplacian definite
_TAKES_RNG = "rng" in signature(eigsh).parameters  # for restarts, since SciPy 1.17


def leading_eigenpairs(
    matrix: Any, count: int, first: Floats, levels: Integers, seed: int
) -> Eigenpairs:
    """Return the `count` greatest eigenvalues in any order, and their vectors as columns.

    `first` is a multiple of the vector whose eigenvalue is 1, and `levels` holds each node's steps
    from the first node.
    """
    n = len(levels)
    if n <= max(_DENSE_NODES, 8 * count):
        dense = matrix.toarray(out=allocate((n, n), FLOAT64, "ask for fewer clusters"))
        return eigh(dense, subset_by_index=(n - count, n - 1), check_finite=False)
    rng = np.random.default_rng(seed)
    widths = np.bincount(levels)
    width = int(widths.max())
    if width**3 > _LANCZOS_WORK * n * len(widths):
        # Many weak cuts crowd the eigenvalues near 1, and then the iteration stalls.
        with suppress(ArpackNoConvergence):
            return _by_lanczos(matrix, count, first, rng, tol=_TOLERANCE, maxiter=_RESTARTS)
        if width > _WIDEST_FACTORED:
            return _by_lanczos(matrix, count, first, rng, tol=_LOOSE_TOLERANCE)
    return _by_factoring(matrix, count, rng)


def _iterate(product: Any, n: int, count: int, rng: np.random.Generator, **stop: Any) -> Eigenpairs:
    operator = LinearOperator((n, n), product, dtype=FLOAT64)
    options = {"v0": rng.uniform(-1, 1, n), "ncv": 2 * count + 20, **stop}
    if _TAKES_RNG:
        options["rng"] = rng
    pairs: Eigenpairs = eigsh(operator, count, which="LA", **options)
    return pairs


def _by_lanczos(
    matrix: Any, count: int, first: Floats, rng: np.random.Generator, **stop: Any
) -> Eigenpairs:
    """Iterate with the known eigenvectors taken out, until no copy of the eigenvalue 1 is missing.

    Clusters that only outliers connect give such copies, of which one run is sure to find only one.
    """
    values, vectors = np.ones(1), first[None] / np.sqrt(np.sum(first**2))

    def deflated(x: Floats) -> Any:
        # Not by BLAS: NumPy's threads and SciPy's would fight for the CPUs at every step.
        return matrix @ x - np.einsum("i,ij", np.einsum("ij,j", vectors, x), vectors)

    near_one = 1 - 100 * _TOLERANCE
    while len(values) < count:
        more_values, more_vectors = _iterate(deflated, len(first), count - len(values), rng, **stop)
        if more_values.max() <= near_one:
            return np.r_[values, more_values], np.c_[vectors.T, more_vectors]
        copies = more_values > near_one
        values, vectors = np.r_[values, more_values[copies]], np.r_[vectors, more_vectors.T[copies]]
    return values, vectors.T


def _by_factoring(matrix: Any, count: int, rng: np.random.Generator) -> Eigenpairs:
    """Iterate on the inverse of the Laplacian, which spreads the wanted eigenvalues far apart."""
    n = matrix.shape[0]
    laplacian = (1 + _SHIFT) * eye_array(n, format="csr") - matrix
    # The factors are too thin for SuperLU's blocks to pay, and it solves faster transposed.
    options = {"SymmetricMode": True, "Equil": False}
    factors = splu(laplacian.T, "MMD_AT_PLUS_A", 0, relax=1, panel_size=2, options=options)
    solve = partial(factors.solve, trans="T")
    inverses, vectors = _iterate(solve, n, count, rng, tol=_TOLERANCE, ncv=2 * count + 12)
    return 1 + _SHIFT - 1 / inverses, vectors
