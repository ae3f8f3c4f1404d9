"""An analysis in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from veche._text import printable
from veche.table._cells import count
from veche.table._table import listed

if TYPE_CHECKING:
    from veche.analysis._analysis import Analysis

_STRONG, _MODERATE = 0.8, 0.6  # stability
_CLOSE_SCORE = 0.1
_CLUSTERS_LISTED = 12
_FEW_ROWS = 30
_GAP_EXCESS = 0.6  # in the share of gaps, of a cluster over the other rows


def strength(analysis: Analysis) -> str:
    """Grade the clusters by their stability, weighted by size."""
    sizes, stabilities = np.array([(p.size, p.stability) for p in analysis.profiles]).T
    mean = sizes @ stabilities / sizes.sum()
    return "strong" if mean >= _STRONG else "moderate" if mean >= _MODERATE else "weak"


def is_chosen(analysis: Analysis) -> bool:
    """Tell whether the number of clusters is the one that the evidence led to."""
    choice = analysis._study.choice
    if choice is None:
        return False
    return analysis._n_asked == (choice.alternatives[0].n_clusters if choice.structure else 1)


def verdict(analysis: Analysis) -> str:
    """Say in one sentence what was found."""
    rows = count(len(analysis.labels), "row")
    if analysis.n_clusters == 1:
        return (
            f"No clusters: the {rows} form one group."
            if is_chosen(analysis)
            else f"One group of {rows}."
        )
    return (
        f"{analysis.n_clusters} clusters in {rows}, with {strength(analysis)} agreement; "
        f"{count(len(analysis.doubtful), 'doubtful row')}."
    )


def cautions(analysis: Analysis) -> list[str]:
    """Return what a reader should know before relying on the result."""
    k, choice, ballot = analysis.n_clusters, analysis._study.choice, analysis._solution.ballot
    said = []
    if k < analysis._n_asked:
        said.append(f"The rows support only {count(k, 'cluster')}, not {analysis._n_asked}.")
    if choice and len(analysis._study.sampled) < _FEW_ROWS:
        said.append("There are too few rows to tell whether there are clusters, or how many.")
    if choice and not choice.structure and k > 1:
        said.append("The table shows no clusters, so these are slices of one group.")
    if choice and choice.structure and k == choice.alternatives[0].n_clusters:
        best, *others = choice.alternatives
        if close := [str(a.n_clusters) for a in others[:2] if a.score > best.score - _CLOSE_SCORE]:
            said.append(f"The evidence for {' or '.join(close)} clusters is nearly as good.")
    if shaky := [str(p.cluster) for p in analysis.profiles if p.stability < _MODERATE]:
        which = f"cluster{'s' * (len(shaky) > 1)} {', '.join(shaky)}"
        said.append(f"The methods disagree on {'every cluster' if len(shaky) == k else which}.")
    kinds = {column.name: column.kind for column in analysis.columns}
    if aside := [name for name, kind in kinds.items() if kind == "set aside"]:
        said.append(f"Set aside, since no other column supports a split by it: {listed(aside)}.")
    for name, share in analysis.importance.items():
        if kinds[name] == "categorical" and share > 0.95:
            said.append(f"The clusters all but repeat the column {name!r}.")
    said += _gap_clusters(analysis)
    if (known := analysis._study.truth) and len(known.classes) > max(20, len(known.codes) / 2):
        said.append(f"Most values of {known.column!r} differ, so it holds no classes to compare.")
    if n_empty := int(np.count_nonzero(analysis.labels < 0)):
        said.append(
            f"No cluster (-1) for {count(n_empty, 'row')} with no value in any column used."
        )
    for name, error in ballot.failures.items() if ballot else ():
        said.append(f"The member {name} failed and was left out ({error}).")
    return said


def _gap_clusters(analysis: Analysis) -> list[str]:
    """Name the clusters that may exist only because their gaps were filled alike."""
    study, used = analysis._study, analysis._classifier.features.numeric
    labels, is_gap = analysis.labels[study.sampled], np.isnan(study.rows(study.sampled).numbers)
    said = []
    for c in np.unique(labels[labels >= 0]) if analysis.n_clusters > 1 and len(used) else ():
        inside, outside = (is_gap[rows][:, used] for rows in (labels == c, labels != c))
        excess = inside.mean(axis=0) - outside.sum(axis=0) / max(len(outside), 1)
        if excess.max() > _GAP_EXCESS:
            name = study.schema.numeric[used[excess.argmax()]].name
            said.append(
                f"Most rows of cluster {c} lack {name!r}, which may be all that they share."
            )
    return said


def summarize(analysis: Analysis) -> str:
    """Return a few lines for a terminal."""
    lines = [verdict(analysis)]
    others = [a.n_clusters for a in analysis.alternatives if a.n_clusters != analysis.n_clusters]
    if others:
        lines.append(f"Next best numbers of clusters: {', '.join(map(str, others[:2]))}.")
    if truth := analysis.truth:
        lines.append(
            f"Against {truth.column!r}: adjusted Rand index {truth.adjusted_rand:.3f}, "
            f"{truth.matched_accuracy:.1%} of rows matched."
        )
    if analysis.n_clusters > 1:
        lines += ["", "cluster     rows  stability  rule (precision, coverage)"]
        for profile, rule in zip(
            analysis.profiles[:_CLUSTERS_LISTED], analysis.rules, strict=False
        ):
            lines.append(
                f"{profile.cluster:>7} {profile.size:>8} {profile.stability:>10.2f}  "
                f"{rule} ({rule.precision:.0%}, {rule.coverage:.0%})"
            )
        if analysis.n_clusters > _CLUSTERS_LISTED:
            lines.append(f"    ... and {analysis.n_clusters - _CLUSTERS_LISTED} more")
        lines += ["", f"Most telling columns: {', '.join(list(analysis.importance)[:3])}."]
    by_kind: dict[str, list[str]] = {}
    for column in analysis.columns:
        by_kind.setdefault(column.kind, []).append(column.name)
    used = {
        kind: by_kind.pop(kind) for kind in ("numeric", "date", "categorical") if kind in by_kind
    }
    lines.append(
        f"Columns used: {', '.join(f'{len(names)} {kind}' for kind, names in used.items())}."
    )
    if by_kind:
        unused = "; ".join(f"{listed(names)} ({kind})" for kind, names in by_kind.items())
        lines.append(f"Not used: {unused}.")
    return "\n".join(map(printable, lines))
