"""The part of an analysis that is saved: what it found, and how to place new rows."""

from __future__ import annotations

import os
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from veche import storage
from veche._typing import Floats, Integers
from veche.analysis._choice import Alternative
from veche.analysis._classifier import Classifier, toward_chance
from veche.analysis._features import Features
from veche.analysis._profiles import Profile, Trait
from veche.analysis._rules import Rule
from veche.cluster._latent import Classes
from veche.recognize import Condition
from veche.table import Coded, Column, Schema
from veche.table._schema import UNSEEN

FLAGS = ("far", "unseen_category", "mostly_missing")

_SPELLED = np.array(
    [";".join(compress(FLAGS, (bits & 1, bits & 2, bits & 4))) for bits in range(8)], dtype=object
)


class Assignment(NamedTuple):
    """What a model says of each row.

    Attributes
    ----------
    labels : ndarray of int
        The cluster, or -1 for a row with no value in any column used.
    confidence : ndarray of float
        From 0 to 1: the mean of the committee's vote and the mixture's probability for that
        cluster, drawn toward chance for a row that is far or has gaps. It measures agreement, and
        is not the probability of being right.
    runner_up : ndarray of int
        The second-best cluster, or -1 if there is none.
    flags : ndarray of str
        ``far``, ``unseen_category`` and ``mostly_missing``, joined by ``;``; empty if none applies.
    """

    labels: Integers
    confidence: Floats
    runner_up: Integers
    flags: np.ndarray[Any, np.dtype[np.object_]]

    def as_columns(self) -> dict[str, Any]:
        """Return the four columns that labels.csv adds."""
        return {
            "cluster": self.labels,
            "confidence": self.confidence.round(3),
            "runner_up": self.runner_up,
            "flags": self.flags,
        }


@dataclass(eq=False, repr=False)
class ClusterModel:
    """Clusters, their descriptions, and the means to place new rows. `veche.load` returns one.

    Attributes
    ----------
    alternatives : list of Alternative
        The numbers of clusters compared, best first; empty if the number was given.
    profiles : list of Profile
        Each cluster's size, stability, typical rows and distinguishing columns.
    rules : list of Rule
        A short description of each cluster, with its precision and coverage.
    importance : dict of str to float
        The columns, ranked by the share of the clustering that each explains alone.
    warnings : list of str
        What to know before relying on the result.
    """

    _schema: Schema
    _classifier: Classifier
    alternatives: list[Alternative]
    profiles: list[Profile]
    rules: list[Rule]
    importance: dict[str, float]
    warnings: list[str]

    @property
    def n_clusters(self) -> int:
        """The number of clusters; 1 means that none were found."""
        return len(self.profiles)

    @property
    def columns(self) -> list[Column]:
        """Every column's ``name``, its ``kind``, and the ``reason`` for that."""
        schema, features = self._schema, self._classifier.features
        used = {schema.numeric[j].name for j in features.numeric}
        used |= {schema.categorical[j].name for j in features.categorical}
        aside = {column.name for column in schema.numeric + schema.categorical} - used
        note = {"kind": "set aside", "reason": "no other column supports a split by it"}
        return [c._replace(**note) if c.name in aside else c for c in schema.columns]  # type: ignore[arg-type]

    def assign(self, table: Any, *, n_threads: int | None = None) -> Assignment:
        """Place rows, and say how sure each placement is.

        Parameters
        ----------
        table : path, data frame or array
            Columns are matched by name, or by position if there is no header.
        n_threads : int, optional
            By default, every CPU that the process may use.

        Returns
        -------
        Assignment
            ``labels``, ``confidence``, ``runner_up`` and ``flags``.
        """
        aside = {column.name for column in self.columns if column.kind == "set aside"}
        return assign(self._classifier, self._schema.encode(table, skip=aside), n_threads)

    def predict(self, table: Any, *, n_threads: int | None = None) -> Integers:
        """Return each row's cluster. The rows analyzed get their own labels back.

        Parameters
        ----------
        table, n_threads
            As in `assign`.

        Returns
        -------
        ndarray of shape (n,)
            The clusters, with -1 for a row that has no value in any column used.
        """
        return self.assign(table, n_threads=n_threads).labels

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, which holds no row of the table, for `veche.load`.

        Parameters
        ----------
        path : str or path
            The file, by convention ``model.veche``. It appears whole or not at all.
        """
        content = {
            "schema": self._schema.to_json(),
            "classifier": self._classifier,
            "alternatives": self.alternatives,
            "profiles": self.profiles,
            "rules": self.rules,
            "importance": list(self.importance.items()),
            "warnings": self.warnings,
        }
        storage.write(path, "analysis", storage.as_plain(content))

    def __repr__(self) -> str:
        return f"ClusterModel(sizes={[profile.size for profile in self.profiles]})"


def assign(classifier: Classifier, coded: Coded, n_threads: int | None) -> Assignment:
    """Place coded rows, and allow for what they lack."""
    labels, confidence, runner_up, is_far = classifier.place(coded, n_threads)
    features = classifier.features
    codes = coded.codes[:, features.categorical]
    n_used = len(features.numeric) + len(features.categorical)
    n_gaps = np.isnan(coded.numbers)[:, features.numeric].sum(axis=1) + (codes < 0).sum(axis=1)
    n_unseen = (codes == UNSEEN).sum(axis=1)
    confidence = toward_chance(confidence, 1 - n_gaps / n_used, len(classifier.reach))
    is_empty = n_gaps == n_used
    labels[is_empty] = runner_up[is_empty] = -1
    confidence[is_empty] = 0
    bits = (is_far & ~is_empty) + 2 * (n_unseen > 0) + 4 * (n_gaps - n_unseen > n_used / 2)
    return Assignment(labels, confidence, runner_up, _SPELLED[bits])


def restore(content: dict[str, Any]) -> ClusterModel:
    """Rebuild a saved model."""

    def record(kind: Any, fields: dict[str, Any], key: str, inner: Any) -> Any:
        return kind(**fields | {key: [inner(**item) for item in fields[key]]})

    parts = content["classifier"]
    parts["features"] = Features(**parts["features"])
    parts["classes"] = parts["classes"] and Classes(**parts["classes"])
    model = ClusterModel(
        Schema.from_json(content["schema"]),
        Classifier(**parts),
        [Alternative(**fields) for fields in content["alternatives"]],
        [record(Profile, fields, "traits", Trait) for fields in content["profiles"]],
        [record(Rule, fields, "conditions", Condition) for fields in content["rules"]],
        dict(content["importance"]),
        list(content["warnings"]),
    )
    _try_out(model)
    return model


def _try_out(model: ClusterModel) -> None:
    """Raise now, and not at a later prediction, if the parts do not fit together."""
    schema, classifier = model._schema, model._classifier
    features = classifier.features
    n_levels = [len(schema.categorical[j].levels) for j in features.categorical]
    parts = [*features, *classifier, *(classifier.classes or ())]
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if (
        classifier.votes.shape != (len(classifier.prototypes), model.n_clusters)
        or classifier.reach.shape != (model.n_clusters,)
        or features.donors.shape[1:] != features.numeric.shape
        or not features.donor_variance > 0
        or features.floors.shape != features.whitener.shape[:1]
        or features.n_levels.tolist() != n_levels
        or not all(array.dtype.kind in "if" and np.isfinite(array).all() for array in arrays)
    ):
        raise ValueError("its parts do not fit together")
    # The last grade and level of each column reach the ends of the mixture's tables.
    numbers = np.zeros((2, len(schema.numeric)))
    numbers[:, features.numeric] = features.bounds
    codes = np.array([[len(column.levels) - 1 for column in schema.categorical]] * 2, np.int32)
    with np.errstate(divide="raise", invalid="raise"):
        assign(classifier, Coded(numbers, codes), 1)
