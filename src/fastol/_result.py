"""What a run returns."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from ._checks import Floats


@dataclass(frozen=True, eq=False)
class Result:
    """The totals of one call of `run`.

    Attributes:
        rounds: Rounds played.
        loss: The learner's total loss.
        regret: `loss` less the comparator's. Without a comparator it is against the best fixed
            point for linear losses, and otherwise None.
        path_length: The comparator's path length in the learner's norm; 0 without a comparator.
        bound: The certificate `regret_bound(path_length)`. It is infinite if the learner had
            played before the call, or the comparator leaves the domain.
        iterates: The plays, one row per round, if asked for.
        curve: With `every=k`, the arrays `t`, `loss`, `regret`, `bound` and each traced field,
            sampled after every k-th round and the last.
    """

    rounds: int
    loss: float
    regret: float | None
    path_length: float
    bound: float
    iterates: Floats | None = field(default=None, repr=False)
    curve: dict[str, NDArray[Any]] | None = field(default=None, repr=False)
