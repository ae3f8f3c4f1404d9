"""Turning members of any form into the two that the C library reads in place."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from veche._inputs import FLOAT64, as_array, as_labels, as_reals
from veche.cluster._partition import Partition

# A vector of signed integers, with any stride, or a contiguous float64 matrix of memberships.
Ballot: TypeAlias = np.ndarray[Any, Any]


def as_ballots(members: Any) -> list[Ballot]:
    """Return one ballot per member, all of the same length."""
    ballots = [_as_ballot(member, f"member {t}") for t, member in enumerate(_split(members))]
    if not ballots:
        raise ValueError("members is empty; a consensus needs at least one")
    for t, ballot in enumerate(ballots):
        if len(ballot) != len(ballots[0]):
            raise ValueError(
                f"member {t} has {len(ballot)} rows and member 0 has {len(ballots[0])}; "
                "give a row that a member left out the label -1"
            )
    if len(ballots[0]) == 0:
        raise ValueError("the members have no rows")
    return ballots


def _split(members: Any) -> Any:
    if hasattr(members, "columns") and hasattr(members, "iloc"):
        return (column for _, column in members.items())
    if hasattr(members, "shape") and len(members.shape) == 2:
        masked = hasattr(members, "filled")
        return (members if masked else as_array(members, "members")).T
    if isinstance(members, str | bytes | dict) or not hasattr(members, "__iter__"):
        raise TypeError(
            "members must be a list of clusterings, or a table with one per column, "
            f"not a {type(members).__name__}"
        )
    return members


def _as_ballot(member: Any, name: str) -> Ballot:
    if isinstance(member, Partition):
        soft = member._model.training_memberships()
        if soft is not None:
            return as_reals(np.where(member.labels[:, None] < 0, 0, soft), name, FLOAT64)
        member = member.labels
    array = as_array(member, name)
    # The memberships of a lone cluster are all 1. Any other column is labels of the wrong shape.
    if array.shape[1:] == (1,) and not (array.dtype.kind == "f" and np.allclose(array, 1)):
        raise ValueError(f"{name} is a single column; for labels, pass it as a 1-D vector")
    if array.ndim == 2:
        return as_reals(member, name, FLOAT64)
    if array.ndim != 1:
        fault = (
            f"has the shape {array.shape}" if array.ndim else f"is of type {type(member).__name__}"
        )
        raise ValueError(
            f"{name} {fault}; each member must be a vector of labels, "
            "a matrix of memberships or a Partition"
        )
    if array.dtype.kind in "iubf" and not hasattr(member, "filled"):
        readable = array.dtype.isnative and array.flags.aligned and array.strides[0] != 0
        if array.dtype.kind == "i" and readable:
            return array
        if (labels := _as_small_integers(array)) is not None:
            return labels
    codes, names = as_labels(member, name)
    return codes.astype(np.int16) if len(names) < 2**15 else codes


def _as_small_integers(numbers: np.ndarray[Any, Any]) -> Ballot | None:
    """Return the numbers as int16, with -1 for NaN, if that changes none. It saves a sort."""
    numbers = numbers.copy()
    if numbers.dtype.kind == "f":
        numbers[np.isnan(numbers)] = -1
    with np.errstate(invalid="ignore"):
        labels = numbers.astype(np.int16)
    return labels if np.array_equal(labels, numbers) else None
