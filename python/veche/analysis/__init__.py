"""The default committee: from a table to clusters, their confidence and their explanation."""

from veche.analysis._analysis import Analysis, Comparison, Member
from veche.analysis._analyze import analyze
from veche.analysis._choice import Alternative
from veche.analysis._model import Assignment, ClusterModel
from veche.analysis._profiles import Profile, Trait
from veche.analysis._rules import Rule

__all__ = [
    "Alternative",
    "Analysis",
    "Assignment",
    "ClusterModel",
    "Comparison",
    "Member",
    "Profile",
    "Rule",
    "Trait",
    "analyze",
]
