"""The best comparators for losses that are known in full, to pass to `run`."""

from ._switching import best_switching

__all__ = ["best_switching"]
