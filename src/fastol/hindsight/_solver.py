"""The comparators that have no closed form."""

from typing import Any

import numpy as np

from .. import _checks
from .._checks import Floats
from .._domains import Simplex
from ..losses import Hinge, Huber, Linear, Logistic, LogWealth, Pinball, Quadratic, Squared
from . import _newton
from ._problem import Problem
from ._program import Program

MAX_DIM = 5000  # of a fixed point; time grows as its cube
MAX_SMOOTH_ENTRIES = 10**8  # for the losses that reach the solver as dim rows
MAX_KINKED_ROUNDS = 500_000
MAX_KINKED_ENTRIES = 5_000_000
MAX_PATH_ENTRIES = 500_000


def best_point(problem: Problem) -> Floats:
    smooth = isinstance(problem.losses, Squared | Logistic | LogWealth)
    _checks.count(problem.domain.dim, "dim", most=MAX_DIM)
    if not smooth:
        _checks.count(problem.rounds, "the number of rounds", most=MAX_KINKED_ROUNDS)
    most = MAX_SMOOTH_ENTRIES if smooth else MAX_KINKED_ENTRIES
    _checks.count(problem.rows.size, "rounds * dim", most=most)
    point: Floats = _solve(problem, points=1, budget=np.inf, norm=2)[0]
    return point


def best_path(problem: Problem, budget: float, norm: int) -> Floats:
    _checks.count(problem.rows.size, "rounds * dim", most=MAX_PATH_ENTRIES)
    return _solve(problem, problem.rounds, budget, norm)


def _solve(problem: Problem, points: int, budget: float, norm: int) -> Floats:
    domain, rows = problem.domain, np.asarray(problem.rows, np.float64)
    if isinstance(problem.losses, Linear) and isinstance(domain, Simplex):
        rows = rows - rows.min(axis=1, keepdims=True)
    origin = domain.project(np.zeros(domain.dim))
    unit = min(domain.diameter, _reach(problem, rows, origin) or np.inf)
    program = Program(domain, points, origin, unit)
    if budget < points * domain.diameter * domain.dim ** (1 - norm / 2):  # else no path is so long
        program.limit_path(budget, norm)

    if not isinstance(problem.losses, Logistic | LogWealth):
        total = program.cp.sum(_round_losses(problem, rows, program))
        return program.points(program.minimise(total / len(rows)))
    if isinstance(problem.losses, Logistic):
        curve, rows = _newton.logistic, rows * problem.targets[:, None]
    else:
        largest = np.abs(rows).max(axis=1, keepdims=True)
        curve, rows = _newton.negative_log, rows / (unit * np.where(largest, largest, 1))
    return program.points(_newton.minimise(program, curve, unit * rows, rows @ origin))


def _reach(problem: Problem, rows: Floats, origin: Floats) -> float:
    """About how far from the origin the losses pull, or 0 if they set no such scale."""
    if isinstance(problem.losses, Quadratic):
        return _size(rows - origin)
    if isinstance(problem.losses, Linear | LogWealth) or not rows.any():
        return 0.0
    return _size(rows @ origin - problem.targets) / _size(rows)


def _round_losses(problem: Problem, rows: Floats, program: Program) -> Any:
    """Each round's loss, less a constant, in units that make its slope in z about 1."""
    cp, z, losses, targets = program.cp, program.z, problem.losses, problem.targets
    if isinstance(losses, Quadratic):
        pulls = (rows - program.origin) / program.unit
        return (cp.square(z) - 2 * cp.multiply(pulls, z)) / max(1.0, _size(pulls))
    scale = program.unit * _size(rows) or 1.0
    moved = program.products(rows * (program.unit / scale))
    if isinstance(losses, Linear):
        return moved
    errors = moved + (rows @ program.origin - targets) / scale
    if isinstance(losses, Squared):
        return cp.square(errors)
    if isinstance(losses, Hinge):  # 1 − y⟨a, x⟩ is −y times the error, since y² = 1
        return cp.pos(cp.multiply(-targets, errors))
    if isinstance(losses, Huber):
        return cp.huber(errors, losses.delta / scale) / min(1.0, losses.delta / scale)
    return cp.pos(errors) - (losses.tau if isinstance(losses, Pinball) else 0.5) * errors


def _size(values: Floats) -> float:
    return float(np.abs(values).mean())
