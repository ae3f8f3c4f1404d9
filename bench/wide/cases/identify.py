"""Least squares, local models, and their simulation and control."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg, optimize, signal
from scipy.cluster.vq import kmeans2, vq
from sklearn.preprocessing import PolynomialFeatures

from bench.job import close, no_worse
from bench.wide.case import Case, Sample
from veche import identify

System = tuple[Any, np.ndarray]
ROWS_ONLY = ["float32", "strided", "frame", "wide", "tall", "many", "ties", "cloud"]


def system(sample: Sample) -> System:
    """Return the rows, and a target that is not linear in them."""
    X = np.asarray(sample.X)
    return sample.X, np.abs(X[:, 0]) + X[:, -1] * X[:, 1]


def gelsy(data: System) -> np.ndarray:
    """Solve by the fastest of SciPy's drivers."""
    return linalg.lstsq(*data, check_finite=False, lapack_driver="gelsy")[0]


def parts(data: System) -> list[System]:
    """Cut the rows into ten parts."""
    X, y = np.asarray(data[0]), data[1]
    return list(zip(np.array_split(X, 10), np.array_split(y, 10), strict=True))


def stream(blocks: list[System]) -> np.ndarray:
    """Solve from parts."""
    problem = identify.LeastSquaresStream()
    for block in blocks:
        problem.add(*block)
    return problem.solve().coef


def stream_by_qr(blocks: list[System]) -> np.ndarray:
    """Fold each part into a triangle."""
    triangle = np.empty((0, blocks[0][0].shape[1] + 1))
    for block in blocks:
        triangle = np.linalg.qr(np.vstack([triangle, np.column_stack(block)]), "r")
    return gelsy((triangle[:, :-1], triangle[:, -1]))


def terms(X: Any) -> np.ndarray:
    """Return the products of up to two columns."""
    return PolynomialFeatures(2).fit_transform(np.asarray(X, float))


def fit_by_peers(data: System, k: int) -> Any:
    """Return a function that predicts by a quadratic in each cluster of k-means."""
    X, y = np.asarray(data[0], float), data[1]
    mean, scale = X.mean(axis=0), X.std(axis=0)
    A, centers, labels = terms(X), None, np.zeros(len(X))
    if k > 1:
        centers, labels = kmeans2((X - mean) / scale, k, minit="++", rng=0)
    coef = np.array([gelsy((A[labels == c], y[labels == c])) for c in range(k)])

    def predict(X: Any) -> np.ndarray:
        if centers is None:
            return terms(X) @ coef[0]
        labels = vq((np.asarray(X, float) - mean) / scale, centers)[0]
        return np.einsum("it,it->i", terms(X), coef[labels])

    return predict


def local_models(k: int) -> Iterator[Case]:
    """Yield the fit and the prediction with k clusters."""

    def ours(data: System) -> Any:
        return identify.fit(*data, n_clusters=k).predict

    def error(data: Any, predicted: np.ndarray) -> float:
        return np.std(predicted - data[1]) / np.std(data[1])

    options: Any = {
        "skip": ["wide", *["tiny"] * (k > 1)],
        "agree": lambda ours, theirs: ours < theirs + 0.05,
    }
    yield Case(
        f"identify.fit k={k}",
        5000,
        ours,
        {"scikit-learn, SciPy": lambda data: fit_by_peers(data, k)},
        system,
        lambda data, predict: error(data, predict(data[0])),
        **options,
    )
    yield Case(
        f"identify predict k={k}",
        5000,
        lambda data: data[2](data[0]),
        {"scikit-learn": lambda data: data[3](data[0])},
        lambda sample: (*(data := system(sample)), ours(data), fit_by_peers(data, k)),
        error,
        **options,
    )


def plant(sample: Sample) -> tuple[Any, np.ndarray]:
    """Return a model of the plant y[t] = u[t] + 0.5 y[t - 1], and inputs for it."""
    u = sample.X[:, 0].copy()
    return identify.fit({"u": u}, signal.lfilter([1], [1, -0.5], u), degree=1, lags=1), u


def run_in_python(data: tuple[Any, np.ndarray]) -> list[float]:
    """Run the plant by the loop that any nonlinear model needs."""
    y = [0.0]
    for u in data[1].tolist():
        y.append(u + 0.5 * y[-1])
    return y[1:]


def surface(sample: Sample) -> tuple[Any, np.ndarray, float]:
    """Return a quadratic model, its rows, and an output that it can reach."""
    model = identify.fit(*system(sample))
    return model, sample.X, model.predict(sample.X[:1])[0]


def control_by_slsqp(data: tuple[Any, np.ndarray, float]) -> np.ndarray:
    """Find the inputs nearest to their means that give the output."""
    model, X, wanted = data
    mean, scale = X.mean(axis=0), X.std(axis=0)
    return optimize.minimize(
        lambda x: np.sum(((x - mean) / scale) ** 2),
        mean,
        bounds=optimize.Bounds(X.min(axis=0), X.max(axis=0)),
        constraints={"type": "eq", "fun": lambda x: model.predict([x])[0] - wanted},
    ).x


def cases() -> Iterator[Case]:
    """Yield the cases."""
    near = close(1e-3, 1e-4)  # the peers keep float32
    solvers = {"gelsy": gelsy, "NumPy": lambda data: np.linalg.lstsq(*data)[0]}
    yield Case("lstsq", 10_000, lambda d: identify.lstsq(*d).coef, solvers, system, agree=near)
    yield Case(
        "pinv",
        5000,
        lambda sample: identify.pinv(sample.X),
        {"NumPy": lambda s: np.linalg.pinv(s.X), "SciPy": lambda s: linalg.pinv(s.X)},
        agree=near,
    )
    yield Case(
        "LeastSquaresStream",
        10_000,
        stream,
        {"NumPy": stream_by_qr},
        lambda sample: parts(system(sample)),
        skip=["frame"],
    )
    yield from local_models(1)
    yield from local_models(4)
    yield Case(
        "identify simulate",
        20_000,
        lambda data: data[0].simulate({"u": data[1]}, {"u": 0, "y": 0}).values,
        {"a Python loop": run_in_python},
        plant,
        skip=ROWS_ONLY,
    )
    yield Case(
        "identify control",
        1000,
        lambda data: list(data[0].control({"y": data[2]}).values.values())[:-1],
        {"SLSQP": control_by_slsqp},
        surface,
        lambda data, x: np.linalg.norm((x - data[1].mean(axis=0)) / data[1].std(axis=0)),
        no_worse(0.01),
        skip=["tenfold", "float32", "strided", "frame", "wide"],
    )
