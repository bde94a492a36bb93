"""A learner written in Python and a loss compiled with Numba, beside the built-in learners."""

import math

import numba
import numpy as np
from numba.types import CPointer, float64, int64

import fastol as fo


class Momentum:
    """Projected gradient descent along a running average of the gradients."""

    def __init__(self, domain, eta):
        self.domain, self.eta = domain, eta
        self.point, self.velocity = np.array(domain.center), np.zeros(domain.dim)

    def predict(self):
        return self.point.copy()

    def update(self, g):
        self.velocity = 0.9 * self.velocity + 0.1 * g
        self.point = self.domain.project(self.point - self.eta * self.velocity)


@numba.cfunc(float64(int64, CPointer(float64), CPointer(float64), int64))
def distance_to_planet(t, x, gradient, dim):
    """√(0.01 + ‖x − p‖²), for a point p that circles the origin faster and faster."""
    angle = (t / 2000) ** 2
    dx, dy = x[0] - 0.8 * math.cos(angle), x[1] - 0.8 * math.sin(angle)
    value = math.sqrt(0.01 + dx * dx + dy * dy)
    gradient[0], gradient[1] = dx / value, dy / value
    return value


class Orbit:
    """A scenario with no randomness, whose comparator is the planet."""

    domain, lipschitz = fo.Ball(2), 1.0

    def __init__(self, rounds):
        self.rounds = rounds

    def stream(self, seed):
        angle = (np.arange(self.rounds) / 2000) ** 2
        planet = 0.8 * np.column_stack([np.cos(angle), np.sin(angle)])
        yield fo.losses.Custom(distance_to_planet, self.rounds), planet


def main(rounds=50_000, seeds=1):
    scenario = Orbit(rounds)
    learners = {
        "Momentum": Momentum(scenario.domain, eta=0.05),
        "OGD": fo.OGD(scenario.domain),
        "Ader": fo.Ader(scenario.domain, rounds, scenario.lipschitz),
        "Ader, all queries": fo.Ader(scenario.domain, rounds, scenario.lipschitz, queries="all"),
        "AnytimeAder": fo.AnytimeAder(scenario.domain),
    }
    comparison = fo.compare(learners, scenario, seeds, every=rounds // 200)
    print(comparison)
    return comparison.plot().figure


if __name__ == "__main__":
    main().savefig("own_learner.png")
