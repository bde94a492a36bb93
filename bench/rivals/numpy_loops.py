"""Plain NumPy, for the cases where it is what people use."""

import math

import numpy as np


def adahedge(losses):
    """Play AdaHedge with a Python loop over the rounds."""
    d = losses.shape[1]
    cum, w = np.zeros(d), np.full(d, 1 / d)
    lam = mix = total = 0.0
    for g in losses:
        h = w @ g
        total += h
        cum += g
        low = cum.min()
        z = low - cum
        new_mix = low - lam * math.log(np.exp(z / lam).sum() / d) if lam else low
        lam += max(0.0, h - (new_mix - mix)) / math.log(d)
        w = np.exp(z / lam)
        s = w.sum()
        w /= s
        mix = low - lam * math.log(s / d)
    return total


def project_simplex(points):
    """Project each row onto the simplex by sorting it."""
    sums = np.cumsum(-np.sort(-points, axis=1), axis=1)
    tau = ((sums - 1) / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(points - tau, 0)
