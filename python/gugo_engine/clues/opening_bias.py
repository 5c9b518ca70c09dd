"""A bonus for opening a span, which chooses labels and is no part of any probability."""

import numpy as np
from numpy.typing import NDArray

from .collection import Clues, Compiled
from .kinds import Boundary, Clue, Transition
from .names import Names


class OpeningBias(Clue):
    """Adds `biases[label]` wherever a label does not join the one before it."""

    _fields = ("biases", "joins")
    biases: NDArray[np.float64]
    joins: NDArray[np.bool_]
    _compiled: Compiled

    def __init__(self, biases: NDArray[np.float64], joins: NDArray[np.bool_]) -> None:
        compiled = Clues([Transition(biases * ~joins), Boundary(biases)])._compiled
        self._keep(biases=biases, joins=joins, _compiled=compiled)

    def _compile(self, names: Names) -> Compiled:
        return self._compiled

    def widened(self, added: int) -> "OpeningBias":
        """For boards with `added` more labels, which stand outside these spans."""
        return OpeningBias(np.pad(self.biases, (0, added)), np.pad(self.joins, (0, added)))


def unbiased(clues: Clues) -> Clues:
    """The clues that make a probability model: all but an `OpeningBias`."""
    kept = [entry for entry in clues._entries if not isinstance(entry.clue, OpeningBias)]
    return clues if len(kept) == len(clues._entries) else Clues()._fill(kept, clues.labels)
