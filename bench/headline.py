"""Time fastol beside the fastest of Numba, JAX and NumPy, on one thread, in one run.

With FASTOL_ISA set to a narrower instruction set the rivals still use the whole processor,
so only the geometric mean has a target.
"""

import os
import statistics
import sys

from races import COLUMNS, HEADLINE, TARGET_SHARE
from timing import Report, selection_parser

import fastol as fo


def main() -> int:
    """Print the table and return the exit status."""
    only = selection_parser(__doc__).parse_args().only
    isa = fo.build_info()["isa"]
    narrowed = "FASTOL_ISA" in os.environ and isa != "avx512"
    report = Report("Nanoseconds a round (an entry, for projections)")
    print(COLUMNS)
    speedups = []
    for name, (kind, size) in HEADLINE.items():
        if only not in name:
            continue
        speedup, times = kind.build(size.rows, size.dim).run(repeats=7)
        speedups.append(speedup)
        if narrowed:
            report.note(name, speedup, times)
        else:
            report.at_least(name, speedup, size.target * TARGET_SHARE, times)
    if not only:
        target = 1.8 if narrowed and isa == "avx2" else 2 * TARGET_SHARE
        report.at_least("geometric mean", statistics.geometric_mean(speedups), target, " " * 36)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
