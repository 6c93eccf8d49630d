"""What the loop of a search asks of whatever chooses its designs."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dse.search.progress import Round
from dse.search.verdicts import Verdicts


@dataclass(frozen=True)
class Known:
    """What a search has found out so far. Each call of `choose` has the last one's, and more."""

    designs: np.ndarray  # those with verdicts
    verdicts: Verdicts
    head_start: int  # how many of them come from a warm start
    pending: np.ndarray  # those that are being evaluated
    scouts: np.ndarray  # of all the rounds


class Chooser(Protocol):
    basis: str  # a digest of anything that it draws on, besides the study and what it is told

    def choose(self, known: Known, size: int) -> Round:
        """Up to `size` new designs: fewer if there are no more."""


def scouts_of(rounds: list[Round]) -> np.ndarray:
    found = (each.scouts for each in rounds if each.scouts is not None)
    return np.concatenate([rounds[0].designs[:0], *found])
