"""Check that no option is slow: nanoseconds a round at d = 20, each against its allowance."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import inputs
import numpy as np
from timing import Report, best_seconds, selection_parser

import fastol as fo

DIM, ROUNDS, ETA = 20, 100_000, 0.02
SUBNORMAL_EXPONENT = 726  # exp(-x) is subnormal for x between 709 and 744
BALL = fo.Ball(DIM)
LEARNERS = {
    "ogd": partial(fo.OGD, BALL, eta=0.1),
    "adahedge": partial(fo.AdaHedge, DIM),
    "ader": partial(fo.Ader, BALL, ROUNDS, 1.0),
}
LAYOUTS = {
    "float32": lambda rows: rows.astype(np.float32),
    "fortran order": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
}
Job = Callable[[], object]


class Option(NamedTuple):
    """A job that may cost a weighted sum of other jobs, plus a constant."""

    name: str
    job: Job
    allowance: dict[str, tuple[float, Job]]
    extra_nanoseconds: float = 0.0


def play(make_learner: Callable[[], Any], losses: np.ndarray, **options: Any) -> Job:
    """Return a run of a fresh learner."""
    return lambda: fo.run(make_learner(), losses, **options)


def parked_losses(make_learner: Callable[[], Any]) -> np.ndarray:
    """Return losses that would hold all weights but the first in the subnormal range."""
    losses = inputs.expert_losses(ROUNDS, DIM)
    losses[1::2] = 1 - losses[::2]  # each pair of rounds costs all experts the same
    lead = 50
    losses[:lead] = np.arange(DIM) > 0
    learner = make_learner()
    fo.run(learner, losses[:lead])
    temperature = learner.state.get("temperature", 1 / ETA)
    losses[lead, 1:] += SUBNORMAL_EXPONENT * temperature - lead
    return losses


def learner_options(gradients: np.ndarray) -> Iterator[Option]:
    """Yield the learners that are built from simpler ones."""
    anytime = fo.AnytimeAder(BALL)
    fo.run(anytime, gradients)
    copies = len(anytime.state["steps"])
    weighing = play(partial(fo.AdaHedge, copies), inputs.expert_losses(ROUNDS, copies))
    yield Option(
        "anytime ader",
        play(partial(fo.AnytimeAder, BALL), gradients),
        {"ader": (1.5, play(LEARNERS["ader"], gradients)), "adahedge": (1.5, weighing)},
    )
    descent = play(LEARNERS["ogd"], gradients)
    yield Option("adaftrl", play(partial(fo.AdaFTRL, BALL), gradients), {"ogd": (4, descent)}, 50)


def subnormal_options() -> Iterator[Option]:
    """Yield the exponential-weights learners on losses that make their weights tiny."""
    learners = {
        "hedge": partial(fo.Hedge, DIM, ETA),
        "adahedge": LEARNERS["adahedge"],
        "entropic omd": partial(fo.OMD, fo.Simplex(DIM), ETA),
    }
    for name, make in learners.items():
        plain = play(make, inputs.expert_losses(ROUNDS, DIM))
        yield Option(f"subnormal: {name}", play(make, parked_losses(make)), {"plain": (2, plain)})


def run_options(name: str, gradients: np.ndarray) -> Iterator[Option]:
    """Yield the ways to call ``run`` with one learner."""
    make = LEARNERS[name]
    plain = play(make, gradients)
    yield Option(f"every=1000: {name}", play(make, gradients, every=1000), {"plain": (2, plain)})
    path = make().domain.project(-gradients)
    yield Option(
        f"comparator: {name}",
        play(make, gradients, comparator=path),
        {"plain": (1, plain), "sum": (2, path.sum)},
    )
    for layout, arrange in LAYOUTS.items():
        rows = arrange(gradients)
        allowance = {"plain": (1, plain), "copy": (2, partial(np.ascontiguousarray, rows, float))}
        yield Option(f"{layout}: {name}", play(make, rows), allowance)


def options() -> Iterator[Option]:
    """Yield every option."""
    gradients = inputs.drifting_gradients(ROUNDS, DIM)
    yield from learner_options(gradients)
    yield from subnormal_options()
    for name in LEARNERS:
        yield from run_options(name, gradients)


def judge(report: Report, option: Option) -> None:
    """Time an option beside the jobs that make up its allowance."""
    jobs = {name: job for name, (_, job) in option.allowance.items()} | {"option": option.job}
    cost = {name: seconds / ROUNDS * 1e9 for name, seconds in best_seconds(jobs, 15).items()}
    limit, terms = option.extra_nanoseconds, []
    for name, (factor, _) in option.allowance.items():
        limit += factor * cost[name]
        terms.append(f"{factor:g} x {name} {cost[name]:.1f}")
    if option.extra_nanoseconds:
        terms.append(f"{option.extra_nanoseconds:g}")
    report.at_most(option.name, cost["option"], limit, f"{' + '.join(terms):42}")


def main() -> int:
    """Judge each option and return the exit status."""
    only = selection_parser(__doc__).parse_args().only
    report = Report(f"Options at d = {DIM}: the allowance, and nanoseconds a round")
    for option in options():
        if only in option.name:
            judge(report, option)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
