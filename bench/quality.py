"""How well `veche.analyze` and its peers recover known classes: ``python -m bench.quality``.

Scores are adjusted Rand indices. The folders tables/ and shapes/ are looked for in $VECHE_DATA;
each CSV file there ends in a column ``class``, and in shapes/ the class 0 is unscored noise.
"""

import argparse
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.mixture import GaussianMixture

import veche
from bench.jobs.analysis import kmeans_by_silhouette
from bench.simulated import labeled_tables, structureless_tables
from veche.validity import adjusted_rand


def genie(X: np.ndarray, k: int) -> np.ndarray:
    """Return genieclust's labels."""
    import genieclust

    return genieclust.Genie(k).fit_predict(X)


def mixture_by_bic(X: np.ndarray) -> np.ndarray:
    """Return the labels of scikit-learn's mixture with the best BIC, for k from 1 to 10."""
    fits = [GaussianMixture(k, random_state=0).fit(X) for k in range(1, 11)]
    return min(fits, key=lambda fit: fit.bic(X)).predict(X)


K_GIVEN: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "k-means": lambda X, k: KMeans(k, n_init=10, random_state=0).fit_predict(X),
    "Ward": lambda X, k: AgglomerativeClustering(k).fit_predict(X),
    "mixture": lambda X, k: GaussianMixture(k, random_state=0).fit_predict(X),
    "spectral": lambda X, k: SpectralClustering(
        k, affinity="nearest_neighbors", random_state=0
    ).fit_predict(X),
    "Genie": genie,
}
K_UNKNOWN: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "k-means, silhouette": kmeans_by_silhouette,
    "mixture, BIC": mixture_by_bic,
    "HDBSCAN": lambda X: HDBSCAN().fit_predict(X) + 1,  # noise is one more group
}


def read_folder(name: str) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """Yield each file's name, columns and classes, with a gap for noise."""
    for path in sorted(Path(os.environ["VECHE_DATA"], name).glob("*.csv")):
        frame = pd.read_csv(path)
        classes = frame.pop("class")
        yield path.stem, frame, classes.mask(classes == 0) if name == "shapes" else classes


def standardized(frame: pd.DataFrame) -> np.ndarray:
    """Return what the peers get: standardized numbers with gaps filled, and one-hot categories."""
    numbers = frame.select_dtypes("number")
    others = frame.drop(columns=numbers.columns)
    numbers = numbers.fillna(numbers.median()).loc[:, numbers.nunique() > 1]
    parts = [
        (numbers - numbers.mean()) / numbers.std(ddof=0),
        *map(pd.get_dummies, dict(others).values()),
    ]
    return pd.concat(parts, axis=1).to_numpy(float)


def score(
    frame: pd.DataFrame, classes: pd.Series, with_peers: bool
) -> dict[tuple[str, str], float]:
    """Return every method's score on one table."""
    analysis, k, X = veche.analyze(frame), classes.nunique(), standardized(frame)
    labels = {("k given", "veche"): analysis.at(k).labels, ("k unknown", "veche"): analysis.labels}
    for task, peers, arguments in ("k given", K_GIVEN, (X, k)), ("k unknown", K_UNKNOWN, (X,)):
        for name, peer in peers.items() if with_peers else ():
            try:
                labels[task, name] = peer(*arguments)
            except ImportError:
                labels[task, f"{name} (not installed)"] = None
    known = classes.notna().to_numpy()
    return {
        key: np.nan
        if found is None
        else adjusted_rand(found[known] + 1, pd.factorize(classes[known])[0])
        for key, found in labels.items()
    }


def compare(name: str, with_peers: bool, verbose: bool) -> None:
    """Print the means for one collection, and our median lead over each peer."""
    if name != "simulated" and "VECHE_DATA" not in os.environ:
        print(f"\n{name}: skipped, since VECHE_DATA is not set")
        return
    sets = labeled_tables() if name == "simulated" else read_folder(name)
    scores = pd.DataFrame(
        {title: score(frame, classes, with_peers) for title, frame, classes in sets}
    )
    scores = scores.sort_index(level=0, sort_remaining=False)
    leads = -scores.sub(scores.xs("veche", level=1), level=0)
    summary = pd.DataFrame({"mean": scores.mean(axis=1), "our median lead": leads.median(axis=1)})
    print(f"\n{name}: {scores.shape[1]} sets\n{summary.round(3).to_string()}")
    if verbose:
        print(scores.T.round(2).to_string())


def count_false_alarms() -> None:
    """Print how many samples without clusters are said to have none."""
    answers = [(kind, veche.analyze(X).n_clusters == 1) for kind, X in structureless_tables()]
    counts = pd.DataFrame(answers).groupby(0, sort=False)[1].agg(["sum", "count"])
    print('\nstructureless: samples that get "no clusters"')
    for kind, (right, total) in counts.iterrows():
        print(f"{kind:<28} {right} of {total}")


def main() -> None:
    """Run the collections asked for."""
    names = ["tables", "shapes", "simulated", "structureless"]
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("collections", nargs="*", default=names, help=f"of {', '.join(names)}")
    parser.add_argument("--no-peers", action="store_true", help="score Veche alone")
    parser.add_argument("--verbose", "-v", action="store_true", help="show every set")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.collections:
        if name == "structureless":
            count_false_alarms()
        else:
            compare(name, not options.no_peers, options.verbose)


if __name__ == "__main__":
    main()
