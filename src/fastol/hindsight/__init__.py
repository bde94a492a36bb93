"""The best comparators for losses that are known in full, to pass to `run`."""

from ._best import best_fixed, best_path
from ._switching import best_switching

__all__ = ["best_fixed", "best_path", "best_switching"]
