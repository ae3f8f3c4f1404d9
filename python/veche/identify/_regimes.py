"""Dividing an equation's inputs into regimes by fuzzy c-means, and choosing how many.

After I. A. Sedykh and K. N. Makarov, "Determining the optimal number of clusters when identifying
neighborhood models" (2025). Their four indices judge the clusters' shape alone, so here the error
on held-out rows decides, and the indices are shown beside it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from veche import validity
from veche._progress import as_callback
from veche._typing import Floats, Integers, Progress
from veche._warnings import silenced
from veche.cluster import Partition, fuzzy_cmeans
from veche.cluster._centers import CenterModel
from veche.identify._lstsq import Numbers
from veche.identify._polynomials import Polynomials
from veche.identify._records import Summary, parts

INDICES = ("xie_beni", "kwon", "tang_sun_sun", "fuzzy_silhouette")
MOST_CLUSTERS = 10

_SAMPLE = 50_000  # rows that are clustered, and rows that are placed at a time
_FEW_ROWS = 2000  # below this, several starts cost next to nothing
_FOLDS, _RUNS = 5, 50
_ROWS_PER_TERM = 2
_CLOSE = 1.01  # times the least error is worth the fewer clusters
_EXACT = 1e-10  # of the targets' spread


class Settings(NamedTuple):
    """The options of a fit."""

    ridge: float
    shuffle: bool
    seed: int
    n_threads: int | None


class Choice(NamedTuple):
    """The numbers of clusters that ``n_clusters="auto"`` compared. Printing it shows a table.

    Attributes
    ----------
    n_clusters : ndarray of int
        The numbers tried, from 1.
    rmse : ndarray of float
        The root mean square error of each on held-out rows.
    indices : dict of str to ndarray
        The four fuzzy indices on the scaled inputs; NaN for one cluster.
    chosen : int
        The fewest clusters within 1% of the least error, among those that reliably beat one.
    """

    n_clusters: Integers
    rmse: Floats
    indices: dict[str, Floats]
    chosen: int

    @property
    def preferred(self) -> dict[str, int]:
        """The number of clusters that each index would have chosen."""
        return {
            name: int(self.n_clusters[best(scores)])
            for name, scores in self.indices.items()
            for best in [np.nanargmax if name == "fuzzy_silhouette" else np.nanargmin]
            if not np.isnan(scores).all()
        }

    def __repr__(self) -> str:
        marked = self.preferred | {"held-out RMSE": self.chosen}
        columns = {"held-out RMSE": self.rmse} | self.indices
        lines = ["clusters" + "".join(f"  {name:>12} " for name in columns)]
        for i, k in enumerate(self.n_clusters):
            cells = (
                f"  {'-' if np.isnan(values[i]) else f'{values[i]:.5g}':>{max(len(name), 12)}}"
                + " *"[int(marked.get(name) == k)]
                for name, values in columns.items()
            )
            lines.append(f"{k:>8}{''.join(cells)}")
        return "\n".join(line.rstrip() for line in lines)


class Regimes(NamedTuple):
    """Centers among standardized inputs. A complex input counts as its two parts."""

    mean: Floats
    scale: Floats
    scaled_centers: Floats

    @classmethod
    def single(cls, Z: Numbers) -> Regimes:
        """Return one regime, with the scaling of these inputs."""
        summary = Summary.of(Z)
        scale = np.where(summary.spread > 0, summary.spread, 1)[:, None]
        return cls(summary.mean, scale, np.zeros((1, summary.mean.size)))

    @property
    def centers(self) -> Floats:
        """The centers in the inputs' units, with an axis of `parts`."""
        return self.mean + self.scale * self.scaled_centers.reshape(-1, *self.mean.shape)

    def standardize(self, Z: Numbers) -> Floats:
        """Return the rows as they are clustered."""
        with np.errstate(over="ignore"):
            scaled = (parts(Z) - self.mean) / self.scale
        return scaled.clip(-1e12, 1e12).reshape(len(Z), self.mean.size)

    def place(self, Z: Numbers, n_threads: int | None) -> Integers:
        """Return the nearest center to each row."""
        labels, nearest = np.zeros(len(Z), np.int64), CenterModel(self.scaled_centers)
        for start in range(0, len(Z) if len(self.scaled_centers) > 1 else 0, _SAMPLE):
            block = slice(start, start + _SAMPLE)
            labels[block] = nearest.predict(self.standardize(Z[block]), n_threads)
        return labels


def find_regimes(Z: Numbers, n_clusters: int, settings: Settings) -> Regimes:
    """Cluster the rows, or a sample of a long record."""
    Z = Z[sample_rows(len(Z), settings.seed)]
    regimes = Regimes.single(Z)
    if n_clusters == 1:
        return regimes
    return _around(regimes, _cluster(regimes.standardize(Z), n_clusters, settings))


def choose_regimes(
    Z: Numbers,
    Y: Numbers,
    fit: Callable[[Numbers, Numbers, Integers, int], Polynomials],
    n_terms: int,
    settings: Settings,
    progress: Progress,
) -> tuple[Regimes, Choice]:
    """Cross-validate each number of clusters. Unless shuffled, a fold is a stretch of time.

    Neighboring rows of a record tend to err alike, so they are held out, and counted, in runs.
    """
    sample, report = sample_rows(len(Z), settings.seed), as_callback(progress)
    Z, Y = Z[sample], Y[sample]
    n_runs = min(_RUNS, len(Z))
    runs = np.arange(len(Z)) * n_runs // len(Z)
    if settings.shuffle:
        runs = np.random.default_rng(settings.seed).permutation(n_runs)[runs]
    folds = runs * _FOLDS // n_runs
    spread = Summary.of(Y).spread
    spread = np.where(spread > 0, spread, 1)

    def losses(labels: Integers, k: int) -> Floats:
        errors = np.full_like(Y, np.nan)
        for fold in range(_FOLDS if len(Z) >= _FOLDS else 0):
            held, kept = folds == fold, folds != fold
            model = fit(Z[kept], Y[kept], labels[kept], k)
            errors[held] = Y[held] - model.predict(Z[held], labels[held], settings.n_threads)
        return np.mean(np.abs(errors / spread) ** 2, axis=1)  # type: ignore[no-any-return]

    single = Regimes.single(Z)
    scaled, baseline = single.standardize(Z), losses(np.zeros(len(Z), np.int64), 1)
    tried = [(single, baseline.mean() ** 0.5, True, [np.nan] * len(INDICES))]
    most = min(MOST_CLUSTERS, len(Z) // max(_ROWS_PER_TERM * n_terms, _FOLDS))
    for k in range(2, most + 1):
        partition = _cluster(scaled, k, settings)
        if partition.n_clusters < k:
            break
        loss = losses(partition.labels, k)
        scores = [
            getattr(validity, name)(scaled, partition, n_threads=settings.n_threads)
            for name in INDICES
        ]
        is_better = tried[0][1] > _EXACT and _is_reliable(baseline - loss, runs, folds)
        tried.append((_around(single, partition), loss.mean() ** 0.5, is_better, scores))
        report(k / most)

    regimes, errors, eligible, table = (list(field) for field in zip(*tried, strict=True))
    ranked = np.where(eligible, errors, np.inf)
    best = int(np.argmax(ranked <= _CLOSE * ranked.min() + _EXACT))
    indices = dict(zip(INDICES, np.transpose(table).copy(), strict=True))
    rmse = np.array(errors) * np.exp(np.log(spread).mean())
    return regimes[best], Choice(np.arange(len(tried)) + 1, rmse, indices, best + 1)


def _is_reliable(gains: Floats, runs: Integers, folds: Integers) -> bool:
    """Tell whether a gain is over two standard errors, and shows in all folds but one."""
    by_run = np.bincount(runs, gains)
    is_clear = by_run.mean() > 2 * by_run.std() / np.sqrt(len(by_run))
    return bool(is_clear and np.count_nonzero(np.bincount(folds, gains) > 0) >= _FOLDS - 1)


def sample_rows(n_rows: int, seed: int, size: int = _SAMPLE) -> slice | Integers:
    """Take one row at random from each of equal stretches, which keeps the order in time."""
    if n_rows <= size:
        return slice(None)
    edges = np.arange(size + 1) * n_rows // size
    return np.random.default_rng(seed).integers(edges[:-1], edges[1:])


def _cluster(scaled: Floats, n_clusters: int, settings: Settings) -> Partition:
    # From four columns on, the usual m = 2 can draw every center to the mean.
    m = 2 if scaled.shape[1] < 4 else 1 + 2 / scaled.shape[1]
    with silenced():  # any centers divide the inputs, settled or not
        return fuzzy_cmeans(
            scaled,
            n_clusters,
            m,
            n_init=None if len(scaled) < _FEW_ROWS else 1,
            tol=1e-4,
            random_state=settings.seed,
            n_threads=settings.n_threads,
        )


def _around(regimes: Regimes, partition: Partition) -> Regimes:
    return regimes._replace(scaled_centers=np.asarray(partition.centers))
