"""Time `aggregate` beside `run`, and show how it and the command grow with the rows."""

import contextlib
import io
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from timing import Report, best_seconds

import fastol as fo
from fastol._cli import main as command_line

EXPERTS = 20


def history(rounds):
    """Forecasts, with a different bias and noise for each expert, and their outcomes."""
    rng = np.random.default_rng(0)
    y = 10 + np.sin(np.arange(rounds) / 500)
    bias, noise = np.linspace(-1, 1, EXPERTS), np.linspace(0.2, 1, EXPERTS)
    return y[:, None] + rng.normal(bias, noise, (rounds, EXPERTS)), y


def peak_bytes(job):
    """The most memory that Python and NumPy hold at once for `job`."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def against_run(report):
    """Compare `aggregate` with `run` on the same number of rounds and experts."""
    forecasts, y = history(10**6)
    losses = (forecasts - y[:, None]) ** 2
    seconds = best_seconds(
        {
            "aggregate": lambda: fo.aggregate(forecasts, y),
            "run": lambda: fo.run(fo.MLPoly(EXPERTS), losses, iterates=True, progress=False),
        }
    )
    detail = f"{seconds['aggregate']:7.3f} s"
    report.at_most("aggregate / run, 10^6 rounds", seconds["aggregate"] / seconds["run"], 3, detail)


def growth(report, name, prepare, rows, repeats):
    """Compare a job on `rows` rows with the same job on a tenth of them."""
    small, large = prepare(rows // 10), prepare(rows)
    seconds = best_seconds({"small": small, "large": large}, repeats)
    ratio, detail = seconds["large"] / seconds["small"], f"{seconds['large']:7.3f} s"
    report.at_most(f"{name} to {rows:,} rows: time", ratio, 12, detail)
    peak = peak_bytes(large)
    detail = f"{peak / 1e6:6.0f} MB"
    report.at_most(f"{name} to {rows:,} rows: memory", peak / peak_bytes(small), 12, detail)


def command_on_file(folder, rows):
    """Write a CSV file, and return a job that aggregates it into another."""
    forecasts, y = history(rows)
    path = Path(folder, f"{rows}.csv")
    header = ",".join(["y", *(f"model {j}" for j in range(EXPERTS))])
    np.savetxt(path, np.column_stack([y, forecasts]), "%.4f", ",", header=header, comments="")

    def job():
        with contextlib.redirect_stdout(io.StringIO()):
            if command_line(["aggregate", str(path), "--target", "y", "--out", f"{path}.out"]):
                raise RuntimeError("the command failed")

    return job


def main():
    """Print each ratio beside its target, and return the exit status."""
    report = Report(f"Aggregating {EXPERTS} experts with MLPoly; growth is for 10 times the rows")
    against_run(report)
    growth(report, "aggregate", lambda rows: partial(fo.aggregate, *history(rows)), 3 * 10**6, 5)
    growth(report, "summary", lambda rows: fo.aggregate(*history(rows)).summary, 10**6, 3)
    with tempfile.TemporaryDirectory() as folder:
        growth(report, "command", partial(command_on_file, folder), 100_000, 3)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
