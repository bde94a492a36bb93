"""Stream one chunk again and again, and report the time and the whole process's peak memory."""

import argparse
import itertools
import resource
import sys
import time

import inputs
from timing import Report

import fastol as fo

DIM, CHUNK = 10, 10_000


def main() -> int:
    """Play 10^8 rounds of AdaHedge, or 10^9 of AdaHedge and of Ader; return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--billion", action="store_true", help="play 10^9 rounds, with Ader too")
    billion = parser.parse_args().billion
    rounds = 10**9 if billion else 10**8
    runs = {"adahedge": (fo.AdaHedge(DIM), inputs.expert_losses(CHUNK, DIM))}
    if billion:
        runs["ader"] = fo.Ader(fo.Ball(DIM), rounds, 1.0), inputs.drifting_gradients(CHUNK, DIM)

    report = Report(f"{rounds:,} streamed rounds at d = {DIM}")
    for name, (learner, chunk) in runs.items():
        start = time.perf_counter()
        result = fo.run(learner, itertools.repeat(chunk, rounds // CHUNK), progress=False)
        report.note(f"{name}: seconds", time.perf_counter() - start)
        report.at_most(f"{name}: regret / certificate", result.regret / result.bound, 1)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit
    report.at_most("peak memory, MB", peak / 1e6, 200)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
