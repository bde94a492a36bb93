"""The compiled learners. Each class checks its arguments and hands settings to its C kernel."""

from .base import Learner
from .convex import OGD, OMD, AdaFTRL
from .dynamic import Ader, AnytimeAder
from .experts import AdaHedge, FollowTheLeader, Hedge, ScaleFreeHedge
from .tracking import BOA, FixedShare, FlipFlop, MLPoly, MLProd

__all__ = [
    "BOA",
    "OGD",
    "OMD",
    "AdaFTRL",
    "AdaHedge",
    "Ader",
    "AnytimeAder",
    "FixedShare",
    "FlipFlop",
    "FollowTheLeader",
    "Hedge",
    "Learner",
    "MLPoly",
    "MLProd",
    "ScaleFreeHedge",
]
