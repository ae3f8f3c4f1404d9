"""What the methods on a nearest-neighbor graph share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from veche._inputs import as_count, as_sample_weight
from veche._typing import Integers
from veche.cluster._nearest_row import NearestRow
from veche.distance._metric import prepare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class GraphRequest:
    """The rows and the fields of ``veche_graph_options``, as the bindings take them."""

    def __init__(
        self,
        X: ArrayLike,
        n_clusters: int,
        n_neighbors: int | None,
        metric: str,
        keywords: dict[str, Any],
        sample_weight: ArrayLike | None,
    ) -> None:
        self.rows, self.metric = prepare(X, metric, keywords)
        self.n_clusters = as_count(n_clusters, "n_clusters")
        self.n_neighbors = 0 if n_neighbors is None else as_count(n_neighbors, "n_neighbors")
        self.sample_weight = as_sample_weight(sample_weight, len(self.rows))

    def model(self, labels: Integers) -> NearestRow:
        """Return the model that places a row as its nearest row of some weight is placed."""
        if self.sample_weight is None or self.sample_weight.all():
            return NearestRow(self.rows, labels, self.metric)
        kept = self.sample_weight > 0
        return NearestRow(self.rows[kept], labels[kept], self.metric.scaled_by(self.rows))
