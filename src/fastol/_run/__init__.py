"""Playing a learner against losses."""

from .driver import run, split_chunk
from .tally import Tally

__all__ = ["Tally", "run", "split_chunk"]
