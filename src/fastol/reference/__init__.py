"""fastol's domains, learners, losses and `run` in plain NumPy.

Each class takes the arguments of its namesake in `fastol` and gives the same results to 1e-9, at
a small fraction of the speed. Nothing here uses the compiled core. Read it to see what an
algorithm does, or copy a class to start a new one.

>>> from fastol import reference
>>> reference.run(reference.FollowTheLeader(2), [[1, 0], [1, 0], [0, 1]]).regret
0.5
"""

from . import losses
from ._convex import OGD, OMD, AdaFTRL
from ._domains import Ball, Box, CustomDomain, L1Ball, Simplex
from ._dynamic import Ader, AnytimeAder
from ._experts import AdaHedge, FollowTheLeader, Hedge, ScaleFreeHedge
from ._run import run
from ._tracking import BOA, FixedShare, FlipFlop, MLPoly, MLProd

__all__ = [
    "BOA",
    "OGD",
    "OMD",
    "AdaFTRL",
    "AdaHedge",
    "Ader",
    "AnytimeAder",
    "Ball",
    "Box",
    "CustomDomain",
    "FixedShare",
    "FlipFlop",
    "FollowTheLeader",
    "Hedge",
    "L1Ball",
    "MLPoly",
    "MLProd",
    "ScaleFreeHedge",
    "Simplex",
    "losses",
    "run",
]
