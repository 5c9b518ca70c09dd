"""What `tune` puts first on a frozen model: a linear map of its scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues, Transition
from ..clues.board import Board, with_clues
from ..files.storage import Arrays
from ..learn.long_range.relations import Fired, Listed
from ..text.document import ranges_of

_FLOOR = -30.0  # Where a label is less likely than this, the map reads it as no less so.


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """A square's scores gain `readings @ matrix`, and each two neighbours gain `pairs`.

    `matrix` is (3 C + 1, C) and `pairs` is (C, C).
    """

    labels: tuple[str, ...]
    matrix: NDArray[np.float64]
    pairs: NDArray[np.float64]
    has_links: ClassVar[Literal[False]] = False
    fits_chain: ClassVar[bool] = True

    def boards(self, boards: Sequence[Board]) -> list[Board]:
        if not boards:
            return []
        gains, found = readings(boards) @ self.matrix, with_clues(boards, self._clues)
        for board, (start, stop) in zip(found, ranges_of(b.scores for b in boards), strict=True):
            board.scores = board.scores + gains[start:stop]
            if board.priors is not None:  # Flat ones have no opinion on a fragment alone to mend.
                with np.errstate(divide="ignore"):
                    board.priors = np.exp(_log_softmax(np.log(board.priors) + gains[start:stop]))
        return found

    @cached_property
    def _clues(self) -> Clues:
        return Clues([Transition(self.pairs)])

    def fired(self, labels: Sequence[int]) -> list[Fired]:
        """What `pairs` add to one sequence's labels, in words."""
        names = self.labels
        return [
            (f"tuned: {names[a]}, then {names[b]}", (i, i + 1), float(self.pairs[a, b]))
            for i, (a, b) in enumerate(pairwise(labels))
            if self.pairs[a, b]
        ]

    def listed(self) -> list[Listed]:
        """A dense map says nothing in words."""
        return []

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {"matrix": self.matrix, "pairs": self.pairs}

    @classmethod
    def unpack(cls, labels: Sequence[str], config: dict[str, Any], arrays: Arrays) -> "ScoreMap":
        """Raises what `storage.reading` reports as damage."""
        for name, rows in (("matrix", 3 * len(labels) + 1), ("pairs", len(labels))):
            fits = arrays[name].shape == (rows, len(labels)) and arrays[name].dtype == np.float64
            if not (fits and (np.abs(arrays[name]) < 1e9).all()):  # NaN fails too.
                raise ValueError(f"the tuned {name} is not valid")
        return cls(tuple(labels), arrays["matrix"], arrays["pairs"])


def readings(boards: Sequence[Board]) -> NDArray[np.float64]:
    """(N, 3 C + 1): a square's scores less their mean; then those of the square
    before it and of the one after it, or zeros at a sequence's ends; and then a 1.
    """
    logs = np.maximum(_log_softmax(np.concatenate([board.scores for board in boards])), _FLOOR)
    own = logs - logs.mean(axis=1, keepdims=True)
    owners = np.repeat(np.arange(len(boards)), [len(board.scores) for board in boards])
    before, after = np.zeros((2, *own.shape))
    joined = (owners[:-1] == owners[1:])[:, None]
    before[1:], after[:-1] = joined * own[:-1], joined * own[1:]
    return np.column_stack([own, before, after, np.ones(len(own))])


def _log_softmax(scores: NDArray[Any]) -> NDArray[np.float64]:
    """A row of nothing but bans comes out flat; the engine is the one to refuse it."""
    finite = np.maximum(scores, -1e300, dtype=np.float64)
    shifted = finite - finite.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
