"""The `fastol` command. Each module here with a `register` function is one subcommand."""

import argparse
import signal
import sys
from collections.abc import Sequence

from . import aggregate, demo, simulate

_COMMANDS = (demo, simulate, aggregate)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return the exit status. A user's mistake is one line on stderr."""
    parser = argparse.ArgumentParser(
        prog="fastol", description="Online convex optimisation: ADER, AdaHedge and their family."
    )
    subparsers = parser.add_subparsers(title="commands", dest="command", required=True)
    for command in _COMMANDS:
        command.register(subparsers)
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except (ValueError, TypeError, OSError, ImportError) as error:
        message = " ".join(str(error).splitlines())
        print(f"fastol {args.command}: error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"fastol {args.command}: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0
