"""One factor on all of a chain's scores, which makes its probabilities true and moves no label.

The factor t minimises the log loss of p = exp(t s) / Z(t) as a forecast that the best labeling,
whose score is s, is wholly right. That is the probability on which users accept a sequence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from ..clues import Boundary, Clue, Clues, Transition
from ..clues.board import Boards
from ..files.storage import Arrays
from .evidence import ENGINE, Evidence
from .stage import Config, Stage, require, saved_array

_LOWEST, _HIGHEST = 0.05, 4.0
_PENALTY = 10.0  # Times the square of log t, halved, so that a few sequences move it little.
_LEAST_WORTH = 1.0  # The log loss that t must save; by chance it saves 0.5.
_PRECISION = 0.01  # Of log t.
_MOST_SEQUENCES = 3000
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Temperature(Stage):
    """Multiplies the scores and the tables of neighbours by `factor`."""

    factor: float
    kind = "temperature"

    def boards(self, boards: Boards) -> Boards:
        factor, clues, emissions = self.factor, boards.clues, boards.emissions
        return replace(
            boards,
            scores=factor * boards.scores,
            clues=[_scaled(own, factor) for own in clues]
            if isinstance(clues, list)
            else _scaled(clues, factor),
            emissions=None if emissions is None else factor * emissions,
        )

    def shrunk(self, share: float) -> Self:
        return replace(self, factor=self.factor**share)

    def pack(self) -> tuple[Config, Arrays]:
        return {}, {"factor": np.array([self.factor])}

    @classmethod
    def unpack(cls, labels: Sequence[str], config: Config, arrays: Arrays) -> Self:
        factor = float(saved_array(arrays, "factor", np.float64, 1)[0])
        require(factor > 0, "factor")
        return cls(factor)


def fit_temperature(evidence: Evidence) -> Temperature | None:
    """From the wholly labeled sequences. None if they show no fault to mend."""
    from scipy import optimize  # Slow to import, and labeling never needs it.

    examples, boards = evidence.examples, evidence.boards
    chosen = [k for k, example in enumerate(examples) if example.gold.min() >= 0][:_MOST_SEQUENCES]
    scores, each = [boards[k].scores for k in chosen], [evidence.chains[k] for k in chosen]
    best = ENGINE.label_batch(scores, each=each, logits=True)
    tops = np.array([result.score for result in best])
    right = [
        (result.labels == examples[k].gold).all() for k, result in zip(chosen, best, strict=True)
    ]

    def loss(log_factor: float) -> float:
        factor = float(np.exp(log_factor))
        sums = ENGINE.marginals_batch(
            [factor * rows for rows in scores], each=[_scaled(c, factor) for c in each], logits=True
        )
        p = np.exp(np.minimum(factor * tops - [found.log_partition for found in sums], 0))
        forecasts = np.where(right, p, 1 - p) + _LEAST_PROBABILITY
        return float(_PENALTY * log_factor**2 / 2 - evidence.weights[chosen] @ np.log(forecasts))

    bounds = np.log([_LOWEST, _HIGHEST])
    found = optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": _PRECISION})
    return Temperature(float(np.exp(found.x))) if found.fun < loss(0) - _LEAST_WORTH else None


@lru_cache(maxsize=16)
def _scaled(clues: Clues, factor: float) -> Clues:
    def scaled(clue: Clue) -> Clue:
        if isinstance(clue, Transition):
            return Transition(factor * clue.table, clue.offsets, clue.at)
        if isinstance(clue, Boundary):
            return Boundary(
                *(row if row is None else factor * row for row in (clue.start, clue.end))
            )
        return clue

    return Clues(map(scaled, clues.items), clues.labels)
