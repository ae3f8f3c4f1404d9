"""Small readable models of a plant: least squares, a polynomial per regime, networks, control."""

from veche.identify._control import Control
from veche.identify._equation import Equation
from veche.identify._graph import Link, Node
from veche.identify._local import LocalModel, fit
from veche.identify._lstsq import Solution, lstsq, pinv
from veche.identify._model import NeighborhoodModel
from veche.identify._regimes import Choice
from veche.identify._stream import LeastSquaresStream
from veche.identify._system import Run

__all__ = [
    "Choice",
    "Control",
    "Equation",
    "LeastSquaresStream",
    "Link",
    "LocalModel",
    "NeighborhoodModel",
    "Node",
    "Run",
    "Solution",
    "fit",
    "lstsq",
    "pinv",
]
