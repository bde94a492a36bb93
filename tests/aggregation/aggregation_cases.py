"""Inputs and learners that the aggregation tests share."""

from pathlib import Path

import numpy as np

OPERA = Path(__file__).parent / "opera"
LOSSES = [("squared", None), ("absolute", None), ("percentage", None), ("pinball", 0.9)]
# Each builds a learner over n experts from `fastol` or from `fastol.reference`.
LEARNERS = {
    "FollowTheLeader": lambda lib, n: lib.FollowTheLeader(n),
    "Hedge": lambda lib, n: lib.Hedge(n, 0.5),
    "ScaleFreeHedge": lambda lib, n: lib.ScaleFreeHedge(n),
    "AdaHedge": lambda lib, n: lib.AdaHedge(n),
    "OGD": lambda lib, n: lib.OGD(lib.Simplex(n)),
    "OMD": lambda lib, n: lib.OMD(lib.Simplex(n, floor=0.01), 0.1),
    "AdaFTRL": lambda lib, n: lib.AdaFTRL(lib.Simplex(n)),
    "Ader": lambda lib, n: lib.Ader(lib.Simplex(n), 240, 50.0),
    "AnytimeAder": lambda lib, n: lib.AnytimeAder(lib.Simplex(n)),
    "FlipFlop": lambda lib, n: lib.FlipFlop(n),
    "FixedShare": lambda lib, n: lib.FixedShare(n, 0.5, 0.01),
    "MLPoly": lambda lib, n: lib.MLPoly(n),
    "MLProd": lambda lib, n: lib.MLProd(n),
    "BOA": lambda lib, n: lib.BOA(n),
}


def read_opera(name):
    return np.genfromtxt(OPERA / name, delimiter=",", names=True)


def history(rounds=60, n=4, seed=0, gaps=False):
    """Forecasts of positive outcomes; with `gaps`, some of each are missing, and one whole row."""
    rng = np.random.default_rng(seed)
    y = 10 + np.sin(np.arange(rounds) / 7) + 0.1 * rng.normal(size=rounds)
    forecasts = y[:, None] + rng.normal(np.linspace(-0.6, 0.9, n), 0.5, (rounds, n))
    if gaps:
        forecasts[rng.random((rounds, n)) < 0.15] = np.nan
        forecasts[rounds // 3] = np.nan
        y[rng.random(rounds) < 0.1] = np.nan
    return forecasts, y


def confidences(shape):
    return np.random.default_rng(1).choice([0.0, 0.3, 1.0, 1.0, 1.0], shape)
