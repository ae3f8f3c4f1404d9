"""Collective solutions: many clusterings of the same rows vote on one."""

from veche.committee._align import align
from veche.committee._consensus import Consensus, consensus

__all__ = [
    "Consensus",
    "align",
    "consensus",
]
