"""Choose a number of fuzzy clusters by four indices, and set the scores beside the published ones.

This repeats Table 2 of I. A. Sedykh and K. N. Makarov, "Determining the optimal number of clusters
when identifying neighborhood models" (2025): fuzzy c-means on 8000 training points, out of 10000
drawn uniformly from a square. The paper has one draw; here each score is the median of several.
"""

import numpy as np

from veche.cluster import Partition, fuzzy_cmeans
from veche.validity import Sweep, sweep

N_DRAWS = 40  # local optima spread the scores by over 10% at some numbers of clusters
INDICES = ("xie_beni", "fuzzy_silhouette", "kwon", "tang_sun_sun")
PUBLISHED = {
    2: (0.276, 0.577, 2767, 2701),
    3: (0.119, 0.623, 1196, 1181),
    4: (0.083, 0.646, 830, 820),
    5: (0.145, 0.610, 1454, 1426),  # resembles a rare local optimum
    6: (0.107, 0.634, 1071, 1054),
    7: (0.118, 0.630, 1192, 1170),
    8: (0.085, 0.632, 861, 848),
    9: (0.074, 0.641, 742, 731),
    10: (0.102, 0.637, 1030, 1009),
}
# The published Xie-Beni index divides by all 10000 points, though its sum covers only 8000.
AS_PUBLISHED = np.array([0.8, 1, 1, 1])


def fit(X: np.ndarray, c: int) -> Partition:
    """Run fuzzy c-means once, from c of the points, which are in random order."""
    # In a square, two or three centers can turn about the middle for thousands of steps.
    return fuzzy_cmeans(X, c, init=X[:c], tol=1e-5, max_iter=20_000)


def run(seed: int) -> Sweep:
    """Draw the training points, and fit and score every number of clusters."""
    X = np.random.default_rng(seed).uniform(0, 10, (8000, 2))
    return sweep(X, fit, PUBLISHED, indices=INDICES)


def median_table(sweeps: list[Sweep]) -> np.ndarray:
    """Return the median scores in the paper's terms, a row for each number of clusters."""
    return np.median([list(each.scores.values()) for each in sweeps], axis=0).T * AS_PUBLISHED


def main() -> None:
    """Print one sweep, and then the comparison."""
    sweeps = [run(seed) for seed in range(N_DRAWS)]
    print(f"One draw:\n{sweeps[0]}\n\nThe median of {len(sweeps)} draws (and the paper):")
    print(" c" + "".join(f"{name:>20}" for name in ("0.8 xie_beni", *INDICES[1:])))
    for (c, published), ours in zip(PUBLISHED.items(), median_table(sweeps), strict=True):
        cells = (f"{a:.{3 if a < 1 else 0}f} ({b})" for a, b in zip(ours, published, strict=True))
        print(f"{c:2}" + "".join(f"{cell:>20}" for cell in cells))


if __name__ == "__main__":
    main()
