"""What the benchmark scripts share: fair timing, and a report that judges each figure."""

import argparse
import math
import platform
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import fastol as fo

Name = TypeVar("Name")


def best_seconds(jobs: Mapping[Name, Callable[[], object]], repeats: int = 7) -> dict[Name, float]:
    """Return each job's shortest time. The jobs take turns, so that noise hits all alike."""
    best = dict.fromkeys(jobs, math.inf)
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            result = job()
            best[name] = min(best[name], time.perf_counter() - start)
            del result  # freed outside the next job's time
    return best


def processor() -> str:
    """Name the processor, with its family and model where a virtual machine hides the rest."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    fields = {key.strip(): text.strip() for key, _, text in (row.partition(":") for row in lines)}
    if "model name" not in fields:
        return platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def selection_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a command-line parser whose ``only`` selects rows by substring."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="?", default="", help="run the rows whose name contains this")
    return parser


class Report:
    """Prints each figure beside its target, and remembers those that miss."""

    def __init__(self, title: str) -> None:
        self._judged = 0
        self._missed: list[str] = []
        print(f"{title}\n{processor()}, {fo.build_info()['isa']} kernels", flush=True)

    def at_least(self, name: str, figure: float, target: float, detail: str = "") -> None:
        """Judge a figure that should reach ``target``."""
        self._judge(name, f"{detail} {figure:7.2f}  at least {target:<6.2f}", figure >= target)

    def at_most(self, name: str, figure: float, limit: float, detail: str = "") -> None:
        """Judge a figure that should stay within ``limit``."""
        self._judge(name, f"{detail} {figure:7.2f}  at most {limit:<7.2f}", figure <= limit)

    def note(self, name: str, figure: float, detail: str = "") -> None:
        """Show a figure that has no target."""
        print(f"{name:36}{detail} {figure:7.2f}", flush=True)

    def finish(self) -> int:
        """Print the closing line and return the exit status."""
        met = self._judged - len(self._missed)
        missed = f"; missed: {', '.join(self._missed)}" if self._missed else ""
        print(f"{met} of {self._judged} targets met{missed}\n", flush=True)
        return int(bool(self._missed))

    def _judge(self, name: str, text: str, met: bool) -> None:
        self._judged += 1
        if not met:
            self._missed.append(name)
        print(f"{name:36}{text} {'ok' if met else 'MISSED'}", flush=True)
