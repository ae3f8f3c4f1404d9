"""A short conjunction that describes a cluster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from veche._typing import Booleans
from veche.recognize._finder import Clause, Condition, as_text, measure, meets
from veche.table import Coded, Column


class Rule(NamedTuple):
    """Conditions joined by "and".

    Attributes
    ----------
    cluster : int
        The cluster described.
    conditions : list of Condition
        At most three, each on one column. Dates are in days since 1970.
    precision : float
        The share of the rows meeting the rule that are in the cluster.
    coverage : float
        The share of the cluster's rows that meet the rule.
    """

    cluster: int
    conditions: Sequence[Condition]
    precision: float
    coverage: float

    def __str__(self) -> str:
        return as_text(self.conditions)


def as_rule(
    cluster: int, clauses: list[Clause], coded: Coded, columns: Sequence[Column], inside: Booleans
) -> Rule:
    """Word the clauses, and measure them on all the rows. Some are `inside` the cluster."""
    conditions = [clause.worded(columns[clause.column]) for clause in clauses]
    return Rule(cluster, conditions, *measure(meets(clauses, coded), inside))
