"""A stage of `tune`: a linear map of a frozen model's scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues, Transition
from ..clues.board import Boards
from ..files.storage import Arrays
from ..learn.stage import Config, Fired, Stage, saved_array

_FLOOR = -30.0  # Where a label is less likely than this, the map reads it as no less so.


@dataclass(frozen=True, eq=False)
class ScoreMap(Stage):
    """A square's scores gain `readings @ matrix`, and each two neighbours gain `pairs`.

    `matrix` is (3 C + 1, C) and `pairs` is (C, C).
    """

    labels: tuple[str, ...]
    matrix: NDArray[np.float64]
    pairs: NDArray[np.float64]
    kind = "score_map"
    fits_likelihood = True

    def boards(self, boards: Boards) -> Boards:
        if not len(boards.scores):
            return boards
        gains, priors = readings(boards) @ self.matrix, boards.priors
        if priors is not None:  # Flat ones have no opinion on a fragment alone to mend.
            with np.errstate(divide="ignore"):
                priors = np.exp(_log_softmax(np.log(priors) + gains))
        return replace(boards.with_clues(self._clues), scores=boards.scores + gains, priors=priors)

    @cached_property
    def _clues(self) -> Clues:
        return Clues([Transition(self.pairs)])

    def fired(self, labels: Sequence[int]) -> list[Fired]:
        names = self.labels
        return [
            (f"tuned: {names[a]}, then {names[b]}", (i, i + 1), float(self.pairs[a, b]))
            for i, (a, b) in enumerate(pairwise(labels))
            if self.pairs[a, b]
        ]

    def shrunk(self, share: float) -> Self:
        return replace(self, matrix=share * self.matrix, pairs=share * self.pairs)

    def pack(self) -> tuple[Config, Arrays]:
        return {}, {"matrix": self.matrix, "pairs": self.pairs}

    @classmethod
    def unpack(cls, labels: Sequence[str], config: Config, arrays: Arrays) -> Self:
        c = len(labels)
        matrix = saved_array(arrays, "matrix", np.float64, 3 * c + 1, c)
        return cls(tuple(labels), matrix, saved_array(arrays, "pairs", np.float64, c, c))


def readings(boards: Boards) -> NDArray[np.float64]:
    """(N, 3 C + 1): a square's scores less their mean; then those of the square
    before it and of the one after it, or zeros at a sequence's ends; and then a 1.
    """
    logs = np.maximum(_log_softmax(boards.scores), _FLOOR)
    own = logs - logs.mean(axis=1, keepdims=True)
    owners = np.repeat(np.arange(len(boards)), np.diff(boards.starts))
    before, after = np.zeros((2, *own.shape))
    joined = (owners[:-1] == owners[1:])[:, None]
    before[1:], after[:-1] = joined * own[:-1], joined * own[1:]
    return np.column_stack([own, before, after, np.ones(len(own))])


def _log_softmax(scores: NDArray[Any]) -> NDArray[np.float64]:
    """A row of nothing but bans comes out flat; the engine is the one to refuse it."""
    finite = np.maximum(scores, -1e300, dtype=np.float64)
    shifted = finite - finite.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
