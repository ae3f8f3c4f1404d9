"""Collective solutions: many clusterings of the same rows vote on one."""

from veche.committee._align import align
from veche.committee._consensus import Consensus, consensus
from veche.committee._features import FeatureMember, feature_members
from veche.committee._mixture_1d import Mixture1D, mixture_1d
from veche.committee._resampled import Members, resampled_members

__all__ = [
    "Consensus",
    "FeatureMember",
    "Members",
    "Mixture1D",
    "align",
    "consensus",
    "feature_members",
    "mixture_1d",
    "resampled_members",
]
