"""Compare the optima that the default k-means of Veche and of scikit-learn reach, over seeds."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from bench.job import Draw
from veche.cluster import kmeans

SEEDS = range(50)
NEAR = 1.01  # times the least objective that either found


def grid(side: int, spacing: float, draw: Draw) -> tuple[np.ndarray, int]:
    """Return unit Gaussian groups of 40 on a square grid, and their number."""
    places = np.column_stack(np.divmod(np.repeat(np.arange(side**2), 40), side))
    return spacing * places + draw.rng.standard_normal(places.shape), side**2


def main() -> None:
    """Print how often each comes near the best, and its mean excess."""
    draw = Draw(np.random.default_rng(0), fresh=False)
    tables = {
        "5 x 5 grid, spacing 8": grid(5, 8, draw),
        "10 x 10 grid, spacing 8": grid(10, 8, draw),
        "10 x 10 grid, spacing 4": grid(10, 4, draw),
        "50 overlapping groups, 7500 x 2": (draw.blobs(7500, 2, 50, spread=40), 50),
        "100 groups, 8000 x 10": (draw.blobs(8000, 10, 100), 100),
        "Digits, k = 10": (load_digits().data, 10),
        "Uniform, 5000 x 8, k = 20": (draw.rng.random((5000, 8)), 20),
    }
    print("| Data | Veche | scikit-learn |\n|---|---|---|")
    for name, (X, k) in tables.items():
        ours = [kmeans(X, k, random_state=seed).objective for seed in SEEDS]
        theirs = [KMeans(k, random_state=seed).fit(X).inertia_ for seed in SEEDS]
        ratios = np.array([ours, theirs]) / min(ours + theirs)
        cells = [f"{np.sum(row <= NEAR)} (+{row.mean() - 1:.1%})" for row in ratios]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
