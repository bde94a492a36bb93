"""The cost of streaming, the gain from a second thread, and the memory of a long comparison."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
from timing import Report, best_seconds, selection_parser

import fastol as fo
from fastol import scenarios

DIM = 10


def ader(scenario):
    return fo.Ader(scenario.domain, scenario.rounds, scenario.lipschitz)


def two_learners(scenario):
    return {"Ader": ader(scenario), "AnytimeAder": fo.AnytimeAder(scenario.domain)}


def ready_arrays(scenario):
    """A whole stream as one loss and one comparator: a single point, if it never moves."""
    losses, comparators = zip(*scenario.stream(0), strict=True)
    if isinstance(losses[0], fo.losses.Squared):
        rows = [chunk.features for chunk in losses]
        whole = fo.losses.Squared(np.vstack(rows), np.concatenate([c.targets for c in losses]))
    elif isinstance(losses[0], fo.losses.Quadratic):
        rows = [chunk.centers for chunk in losses]
        whole = fo.losses.Quadratic(np.vstack(rows))
    else:
        rows, whole = losses, np.vstack(losses)
    path = np.vstack([np.broadcast_to(u, a.shape) for u, a in zip(comparators, rows, strict=True)])
    return whole, path[0] if (path == path[0]).all() else path


def streaming(report, scenario):
    losses, comparator = ready_arrays(scenario)
    jobs = {
        "streamed": lambda: fo.run(ader(scenario), scenario.stream(0), progress=False),
        "ready": lambda: fo.run(ader(scenario), losses, comparator=comparator, progress=False),
    }
    np.testing.assert_allclose(jobs["streamed"]().regret, jobs["ready"]().regret, rtol=1e-6)
    ns = {name: 1e9 * seconds / scenario.rounds for name, seconds in best_seconds(jobs).items()}
    detail = f"{ns['streamed']:6.1f} ns against {ns['ready']:6.1f} ns"
    report.at_most(f"stream {type(scenario).__name__}", ns["streamed"] / ns["ready"], 4, detail)


def threads(report, scenario):
    def on(count):
        with ThreadPoolExecutor(count) as pool:
            fo.compare(two_learners(scenario), scenario, 4, executor=pool, progress=False)

    seconds = best_seconds({count: partial(on, count) for count in (1, 2)}, repeats=7)
    detail = f"{seconds[2]:6.2f} s  against {seconds[1]:6.2f} s "
    report.at_least(f"threads {type(scenario).__name__}", seconds[1] / seconds[2], 1.7, detail)


def long_comparison():
    scenario = scenarios.DriftingRegression(10**8, DIM, 100)
    start = time.perf_counter()
    fo.compare(two_learners(scenario), scenario, 2, every=10**5, progress=False)
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def memory(report):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        seconds, peak = fresh.submit(long_comparison).result()
    report.at_most("memory of 1e8 rounds, MB", peak / 1e6, 300, f"{seconds:6.1f} s".ljust(27))


def main():
    only = selection_parser(__doc__).parse_args().only
    report = Report(f"Simulations at d = {DIM}")
    if only in "memory":  # first, since a child process inherits its parent's peak
        memory(report)
    cases = [
        scenarios.StochasticExperts(10**6, DIM),
        scenarios.SwitchingExperts(10**6, DIM, 9),
        scenarios.DriftingQuadratic(10**6, DIM, 100),
        scenarios.DriftingRegression(10**6, DIM, 9),
        scenarios.LowerBound(10**6, DIM, 18),
    ]
    for measure, name in ((streaming, "stream"), (threads, "threads")):
        for scenario in cases:
            if only in f"{name} {type(scenario).__name__}":
                measure(report, scenario)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
