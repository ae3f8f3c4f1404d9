"""Fit a quadratic in each of 1, 2, 4 and 9 clusters, and set the errors beside the published ones.

This repeats Table 4 of I. A. Sedykh and K. N. Makarov, "Determining the optimal number of clusters
when identifying neighborhood models" (2025): 8000 training and 2000 test points in a square. The
function below was inferred from the paper's Table 1, whose rows it fits within their rounding.
"""

import numpy as np

from veche import identify

N_DRAWS = 30
PUBLISHED = {1: 6.661, 2: 6.346, 4: 5.881, 9: 2.308}  # the mean squared error on the test points


def draw(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return 10000 points of (0, 10] x (0, 10], and the function's values."""
    X = 10 - np.random.default_rng(seed).uniform(0, 10, (10_000, 2))
    return X, 0.5 + 10 * np.sin(X[:, 0]) ** 2 * np.log10(X[:, 1])


def errors(seed: int) -> list[float]:
    """Return the test error at each number of clusters."""
    X, y = draw(seed)
    models = (identify.fit(X[:8000], y[:8000], degree=2, n_clusters=c) for c in PUBLISHED)
    return [np.mean((model.predict(X[8000:]) - y[8000:]) ** 2) for model in models]


def main() -> None:
    """Print the comparison, and then what the automatic choice makes of one draw."""
    table = np.array([errors(seed) for seed in range(N_DRAWS)])
    print(f"clusters  paper  mean and standard deviation of {N_DRAWS} draws")
    for (c, published), ours in zip(PUBLISHED.items(), table.T, strict=True):
        print(f"{c:8}  {published:5.2f}  {ours.mean():.2f} +- {ours.std():.2f}")
    print(f"\n{identify.fit(*draw(0), n_clusters='auto').choice}")


if __name__ == "__main__":
    main()
