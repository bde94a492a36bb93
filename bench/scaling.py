"""Look for cliffs in the cost of a round as the dimension, the horizon and the run grow.

One more dimension may double the cost, one more of Ader's copies may triple it, and ten times
the rounds may take twelve times as long. Each row shows the worst step of its sweep.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import inputs
import numpy as np
from timing import Report, best_seconds, processor, selection_parser

import fastol as fo

# Every dimension to 64, then steps of 9% and both sides of each power of two. A whole step is
# held to the limit for one dimension.
DIMENSIONS = sorted(
    {*range(2, 65), *(round(2 ** (k / 8)) for k in range(48, 97))}
    | {2**k - 1 for k in range(7, 13)}
    | {2**k + 1 for k in range(6, 12)}
)
HORIZONS = [*(10 * 2**k for k in range(37)), 10**12]
USUAL_HORIZON = 10**6

LEARNERS = {
    "adahedge": lambda dim, _: fo.AdaHedge(dim),
    "hedge": lambda dim, _: fo.Hedge(dim, eta=0.02),
    "ogd ball": lambda dim, _: fo.OGD(fo.Ball(dim), eta=0.1),
    "anytime ader ball": lambda dim, _: fo.AnytimeAder(fo.Ball(dim)),
    "ader ball": lambda dim, horizon: fo.Ader(fo.Ball(dim), horizon, 1.0),
    "ader box": lambda dim, horizon: fo.Ader(fo.Box(dim), horizon, 1.0),
    "ader simplex": lambda dim, horizon: fo.Ader(fo.Simplex(dim), horizon, 1.0),
    "ader entropy": lambda dim, horizon: fo.Ader(fo.Simplex(dim), horizon, 1.0, mirror="entropy"),
}
LEARNERS["ader regression"] = LEARNERS["ader ball"]
Costs = dict[int, float]  # nanoseconds a round at each size


def job(name: str, gradients: np.ndarray, horizon: int = USUAL_HORIZON) -> Callable[[], object]:
    """Return a run of a fresh learner, or a projection of each row."""
    dim = gradients.shape[1]
    if name == "project simplex":
        # Large results get fresh pages from the system and small ones do not, so reuse one.
        return partial(fo.Simplex(dim).project, gradients, out=np.empty_like(gradients))
    regression = name == "ader regression"
    losses = fo.losses.Squared(gradients, gradients[:, 0].copy()) if regression else gradients
    return lambda: fo.run(LEARNERS[name](dim, horizon), losses)


def dimension_costs(name: str, gradients: dict[int, np.ndarray]) -> Costs:
    """Time a short run at each dimension."""
    seconds = best_seconds({dim: job(name, rows) for dim, rows in gradients.items()}, repeats=5)
    return {dim: seconds[dim] / len(rows) * 1e9 for dim, rows in gradients.items()}


def horizon_costs(name: str, dim: int) -> Costs:
    """Time a short run at the first horizon that has each number of copies."""
    first = {}
    for horizon in HORIZONS:
        first.setdefault(len(LEARNERS[name](dim, horizon).state["steps"]), horizon)
    gradients = inputs.drifting_gradients(200_000 // dim, dim)
    horizons = sorted({*first.values(), HORIZONS[-1]})
    seconds = best_seconds({horizon: job(name, gradients, horizon) for horizon in horizons})
    return {horizon: time / len(gradients) * 1e9 for horizon, time in seconds.items()}


def judge_steps(report: Report, row: str, costs: Costs, limit: float) -> None:
    """Judge the largest rise in cost from one size to the next."""
    size, next_size = max(pairwise(costs), key=lambda step: costs[step[1]] / costs[step[0]])
    detail = f"{costs[size]:.1f} at {size:.4g}, {costs[next_size]:.1f} at {next_size:.4g}"
    report.at_most(row, costs[next_size] / costs[size], limit, f"{detail:42}")


def judge_length(report: Report, row: str, name: str) -> None:
    """Judge a run of 500,000 rounds against its first tenth."""
    gradients = inputs.drifting_gradients(500_000, 10)
    seconds = best_seconds({"short": job(name, gradients[:50_000]), "long": job(name, gradients)})
    detail = f"{seconds['short'] * 1e3:.2f} ms, then {seconds['long'] * 1e3:.2f} ms"
    report.at_most(row, seconds["long"] / seconds["short"], 12, f"{detail:42}")


def plot(by_dimension: dict[str, Costs], by_horizon: dict[str, Costs], path: Path) -> None:
    """Draw the cost of a round against the dimension and, at d = 10, against the horizon."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    colors = {name: f"C{index}" for index, name in enumerate([*LEARNERS, "project simplex"])}
    for axes, sweeps in (left, by_dimension), (right, by_horizon):
        for name, costs in sweeps.items():
            axes.plot(list(costs), list(costs.values()), color=colors[name], label=name)
        axes.grid(alpha=0.3)
    left.set(xscale="log", yscale="log", xlabel="dimension d", ylabel="nanoseconds a round")
    left.set_title(f"horizon {USUAL_HORIZON:,}")
    right.set(xscale="log", ylim=(0, None), xlabel="horizon T", title="d = 10")
    figure.legend(handles=left.lines, loc="outside right center", frameon=False)
    figure.suptitle(f"{processor()}, {fo.build_info()['isa']} kernels")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def main() -> int:
    """Run the three sweeps and return the exit status."""
    parser = selection_parser(__doc__)
    parser.add_argument("--plot", type=Path, help="draw the costs in this file")
    parser.add_argument("--costs", action="store_true", help="print the cost at every size")
    args = parser.parse_args()
    report = Report("The worst step of each sweep: nanoseconds a round, and their ratio")
    names = [*LEARNERS, "project simplex"]

    def sweep(row: str, costs: Costs, limit: float) -> Costs:
        if args.costs:
            print(" ".join(f"{size:.4g}:{cost:.1f}" for size, cost in costs.items()))
        judge_steps(report, row, costs, limit)
        return costs

    by_dimension, by_horizon, gradients = {}, {}, {}
    for name in names:
        if args.only in (row := f"dimension: {name}"):
            gradients = gradients or {
                dim: inputs.drifting_gradients(max(200_000 // dim, 256), dim) for dim in DIMENSIONS
            }
            by_dimension[name] = sweep(row, dimension_costs(name, gradients), limit=2)
    for dim in 10, 100:
        for name in names:
            if name.startswith("ader") and args.only in (row := f"horizon: {name} d={dim}"):
                by_horizon.setdefault(name, sweep(row, horizon_costs(name, dim), limit=3))
    for name in names:
        if args.only in (row := f"rounds: {name}"):
            judge_length(report, row, name)
    if args.plot:
        plot(by_dimension, by_horizon, args.plot)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
