"""What a model hands to the engine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .collection import Clues


@dataclass(frozen=True, eq=False)
class SequenceBoard:
    """What a model makes of one sequence.

    `scores` are the `(n, C)` logits that the engine gets beside `clues`. `priors` are the
    `(n, C)` probabilities of the fragments alone, which is all that argmax sees.
    """

    scores: NDArray[np.floating]
    clues: Clues
    priors: NDArray[np.floating]
