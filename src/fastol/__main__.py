"""`python -m fastol`, the same as the `fastol` command."""

import sys

from ._cli import main

if __name__ == "__main__":
    sys.exit(main())
