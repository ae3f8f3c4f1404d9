"""Recognition by precedent: classifiers that learn from labeled rows, and can give a reason."""

from veche.recognize._classifier import Classifier, Recognition
from veche.recognize._ensemble import Ensemble, Member, ensemble
from veche.recognize._etalons import Etalons, etalons
from veche.recognize._finder import Condition
from veche.recognize._rules import Regularity, Rules, rules
from veche.recognize._splitting import SplittingEtalons, splitting_etalons

__all__ = [
    "Classifier",
    "Condition",
    "Ensemble",
    "Etalons",
    "Member",
    "Recognition",
    "Regularity",
    "Rules",
    "SplittingEtalons",
    "ensemble",
    "etalons",
    "rules",
    "splitting_etalons",
]
