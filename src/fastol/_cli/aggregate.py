"""`fastol aggregate`: combine the forecasts in a file."""

import argparse
import contextlib
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .forecast_file import ForecastFile


def register(subparsers: Any) -> None:
    """Add the subcommand."""
    summary = "combine the forecasts in a CSV, TSV or Parquet file into one"
    parser = subparsers.add_parser("aggregate", help=summary, description=summary)
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a row for each round, oldest first")
    add("--target", required=True, metavar="COLUMN", help="the column of outcomes")
    add("--out", type=Path, metavar="FILE", help="write the predictions and weights as CSV or TSV")
    add("--plot", type=Path, metavar="FILE", help="write the figure, such as weights.png")
    add = parser.add_mutually_exclusive_group().add_argument
    columns = {"nargs": "+", "action": "extend", "default": [], "metavar": "COLUMN"}
    add("--experts", **columns, help="the forecasts to combine (default: other numeric columns)")
    add("--exclude", **columns, help="columns that are not forecasts")

    add = parser.add_argument_group("learning").add_argument
    add("--learner", default="MLPoly", help="MLPoly (default), BOA, Hedge:eta=0.5 and so on")
    add("--loss", default="squared", help="squared (default), absolute, percentage or pinball")
    add("--tau", type=float, help="the quantile of the pinball loss")
    add("--block", type=int, default=1, help="rounds that are forecast together (default: 1)")
    add("--delay", type=int, default=0, help="rounds by which outcomes come late (default: 0)")

    add = parser.add_argument_group("reading text files").add_argument
    add(
        "--sep",
        type=_mark,
        help="the separator of cells (default: , ; | or tab, as the header has)",
    )
    add("--decimal", choices=".,", default=".", metavar="MARK", help="the decimal mark: . or ,")
    add("--thousands", type=_mark, metavar="MARK", help="the thousands mark, such as , or space")
    add("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")


def _mark(text: str) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(mark) != 1 or mark.isalnum() or mark in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one punctuation mark, tab or space")
    return mark


def _run(args: argparse.Namespace) -> None:
    from .. import Simplex, aggregate
    from .._aggregation.scoring import Loss
    from . import _learner_specs, _outputs

    Loss.checked(args.loss, args.tau)  # before a long read
    _outputs.check(args.out, args.plot, args.file)
    file = _read(args)
    n = len(file.experts)
    given = {"n": n, "domain": Simplex(n), "horizon": len(file.rows)}
    learner = _learner_specs.build(args.learner, given)
    options = {name: getattr(args, name) for name in ("loss", "tau", "block", "delay")}
    result = aggregate(file.forecasts(), file.target.values, learner, **options)
    summary = result.summary()

    with contextlib.ExitStack() as drafts:
        if args.plot:
            result.plot().savefig(drafts.enter_context(_outputs.draft(args.plot)), dpi=150)
        if args.out:
            path = drafts.enter_context(_outputs.draft(args.out))
            file.write(path, _outputs.separator(args.out), result.prediction, result.weights)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal lacks
    print(f"Target: {file.target.name!r}, rows {file.rows[0]} to {file.rows[-1]}")
    print("Experts:", ", ".join(repr(column.name) for column in file.experts))
    if others := [repr(column.name) for column in file.carried if column is not file.target]:
        print("Not experts:", ", ".join(others))
    print(f"Learner: {learner!r}\n\n{summary}", flush=True)
    for doubt in file.doubts():
        print(f"fastol aggregate: warning: {doubt}", file=sys.stderr)


def _read(args: argparse.Namespace) -> "ForecastFile":
    from .columns import Notation
    from .forecast_file import ForecastFile
    from .sheet import open_sheet

    sheet = open_sheet(args.file, args.target, args.sep, args.encoding)
    notation = Notation(args.decimal, args.thousands) if sheet.separator else Notation()
    file = ForecastFile(sheet, notation, args.target, args.experts, args.exclude)
    if args.loss == "percentage":
        file.target.refuse(file.target.values <= 0, file.rows, "not positive, as this loss needs")
    return file
