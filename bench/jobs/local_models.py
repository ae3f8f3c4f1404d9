"""The 9-cluster run of Sedykh and Makarov: cluster 8000 points, fit quadratics, predict 2000."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.job import Draw, Entrant, Job, no_worse

K = 9


def points(draw: Draw) -> tuple[np.ndarray, ...]:
    """Return the training inputs and outputs, and the test inputs and outputs."""
    n = draw.size(8000)
    X = 10 - draw.rng.uniform(0, 10, (n + n // 4, 2))
    y = 0.5 + 10 * np.sin(X[:, 0]) ** 2 * np.log10(X[:, 1])
    return X[:n], y[:n], X[n:], y[n:]


def with_pinv(skfuzzy: Any, data: tuple[np.ndarray, ...]) -> np.ndarray:
    """Predict as a user of scikit-fuzzy would, with the stopping rule of its tutorial."""
    X, y, new, _ = data
    centers, memberships, *_ = skfuzzy.cmeans(X.T, K, 2, 0.005, 1000, seed=0)
    labels = memberships.argmax(axis=0)
    A, B = (np.c_[np.ones(len(a)), a, b, a * a, a * b, b * b] for a, b in (X.T, new.T))
    coef = np.array([np.linalg.pinv(A[labels == c]) @ y[labels == c] for c in range(K)])
    return (B * coef[((new[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)]).sum(axis=1)


def jobs() -> Iterator[Job]:
    """Yield the job. Two runs stop at slightly different centers, which moves the error."""
    yield Job(
        "local models 8000x2 k=9",
        20,
        points,
        Entrant(
            "veche",
            "veche.identify",
            lambda v, data: v.fit(*data[:2], degree=2, n_clusters=K).predict(data[2]),
        ),
        [Entrant("scikit-fuzzy", "skfuzzy", with_pinv)],
        lambda data, predicted: np.mean((predicted - data[3]) ** 2),
        no_worse(0.05),
    )
