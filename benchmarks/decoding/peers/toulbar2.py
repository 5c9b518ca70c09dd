"""toulbar2, an exact solver of cost function networks, at its default settings.

It gets `SECONDS` for a board, and then gives the best labeling that it has.
"""

import numpy as np
import pytoulbar2

from ..boards import Array, Family
from ..timing import Stopwatch

NAME = "toulbar2"
SECONDS = 2
_FORBIDDEN = 1e6


def takes(family: Family) -> bool:
    if family.counts is None:
        return not family.single_run
    once = [[label, 0, 1] for label in range(family.width)]
    return not family.single_run and all(rows.tolist() == once for rows in family.counts)


def _costs(scores: Array) -> list[float]:
    """toulbar2 minimises, and takes a cost at or above its upper bound as a ban."""
    return list(np.minimum(scores.max() - scores.astype(float), _FORBIDDEN).ravel().tolist())


def solve(family: Family, stopwatch: Stopwatch) -> list[list[int]]:
    paths = []
    for board, scores in enumerate(family.scores):
        network = pytoulbar2.CFN(_FORBIDDEN, resolution=6)
        for square, row in enumerate(scores):
            network.AddVariable(f"y{square}", range(family.width))
            network.AddFunction([square], _costs(row + family.start if square == 0 else row))
        for squares, table in family.terms(board):
            if table.any():
                network.AddFunction(list(squares), _costs(table))
        if family.counts is not None:
            network.AddAllDifferent(list(range(len(scores))))
        with stopwatch:
            found = network.Solve(timeLimit=SECONDS)
        paths.append(found[0] if found else [0] * len(scores))
    return paths
