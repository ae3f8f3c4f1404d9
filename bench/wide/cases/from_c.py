"""The C library's main calls, made with no binding in between, beside the Python peers."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples

import veche
from bench.job import no_worse
from bench.jobs.kmeans import sum_of_squares
from bench.wide.case import Case, Sample
from bench.wide.cases.hierarchy import by_fastcluster

# The body of a function of the rows `x`, the sample's `k` and `labels`, and the result `out`.
BODIES = {
    "pdist": "return veche_pdist(NULL, &x, NULL, out);",
    "linkage": """veche_linkage_options ward = veche_default_linkage_options(VECHE_LINKAGE_WARD);
        return veche_linkage(NULL, &(veche_objects){.values = x}, &ward, out);""",
    "linear_sum_assignment": """veche_costs costs = {data, 1, n, d, false};
        return veche_linear_sum_assignment(NULL, &costs, false, (int64_t *)out + n, out);""",
    "kmeans": """veche_fit_options options = veche_default_fit_options(k);
        veche_fit_result result = {.labels = out};
        return veche_kmeans(NULL, &x, VECHE_EUCLIDEAN, &options, &result);""",
    "silhouette_samples": "return veche_silhouette_samples(NULL, &x, NULL, labels, NULL, 0, out);",
}
FUNCTION = """
int {}(const double *data, int64_t n, int64_t d, int64_t k, const int64_t *labels, void *out) {{
    veche_matrix x = {{data, n, d, VECHE_FLOAT64}};
    {}
}}"""


class Given(NamedTuple):
    """A sample, and the same as C arguments."""

    X: np.ndarray
    k: int
    labels: np.ndarray
    out: np.ndarray
    arguments: tuple[Any, ...]


@cache
def compiled() -> ctypes.CDLL:
    """Build the functions against the library in the package."""
    source = "#include <stddef.h>\n#include <veche.h>"
    source += "".join(FUNCTION.format(*item) for item in BODIES.items())
    lib = Path(veche.__file__).parent / "lib"
    flags = [f"-I{veche.get_include()}", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lveche"]
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", f"{folder}/calls.so", *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(f"{folder}/calls.so")


def case(
    name: str,
    rows: int,
    out: Callable[[int], np.ndarray],
    peer: tuple[str, Callable[[Given], Any]],
    as_x: Callable[[np.ndarray], np.ndarray] = np.asarray,
    **more: Any,
) -> Case:
    """Return a case. As in any C program, the caller makes the result's array, `out(n)`."""

    def prepare(sample: Sample) -> Given:
        compiled()
        X, result = as_x(sample.X), out(len(sample.X))
        data, labels, room = (ctypes.c_void_p(a.ctypes.data) for a in (X, sample.labels, result))
        sizes = map(ctypes.c_int64, (*X.shape, sample.k))
        return Given(X, sample.k, sample.labels, result, (data, *sizes, labels, room))

    def ours(given: Given) -> np.ndarray:
        if status := getattr(compiled(), name)(*given.arguments):
            raise RuntimeError(f"status {status}")
        return given.out

    skip = ["float32", "strided", "frame"]
    return Case(f"C veche_{name}", rows, ours, dict([peer]), prepare, skip=skip, **more)


def cases() -> Iterator[Case]:
    """Yield the cases."""
    yield case("pdist", 500, lambda n: np.ones(n * (n - 1) // 2), ("SciPy", lambda g: pdist(g.X)))
    yield case(
        "linkage",
        700,
        lambda n: np.ones((n - 1, 4)),
        ("fastcluster", lambda g: by_fastcluster("linkage_vector", "ward", g.X)),
        digest=lambda _, Z: np.sum(Z[:, 2] ** 2),
    )
    yield case(
        "linear_sum_assignment",
        150,
        lambda n: np.ones(2 * n, np.int64),
        ("SciPy", lambda g: linear_sum_assignment(g.X)[1]),
        lambda X: cdist(X, np.sin(X[::-1])),
        digest=lambda g, columns: g.X[np.arange(len(g.X)), columns[: len(g.X)]].sum(),
    )
    yield case(
        "kmeans",
        5000,
        lambda n: np.ones(n, np.int64),
        ("scikit-learn", lambda g: KMeans(g.k, random_state=0).fit(g.X).labels_),
        digest=sum_of_squares,
        agree=no_worse(0.03),
    )
    yield case(
        "silhouette_samples",
        700,
        np.ones,
        ("scikit-learn", lambda g: silhouette_samples(g.X, g.labels)),
    )
