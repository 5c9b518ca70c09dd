"""What `Tagger.tune` puts on top of a frozen model: a map of its scores, and long-range clues."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues, Emission, Transition
from ..clues.board import SequenceBoard
from ..files.storage import Arrays
from ..learn.long_range.model import LongRange

Floats = NDArray[np.float64]

_PREFIX = "tuning."
_FLOOR = -30.0  # Where a label is less likely than this, the map reads it as no less so.


@dataclass(frozen=True, eq=False)
class Tuning:
    """A square's scores gain `readings @ matrix`, and each two neighbours gain `pairs`.

    `matrix` is (3 C + 1, C) and `pairs` is (C, C).
    """

    matrix: Floats
    pairs: Floats
    long_range: LongRange

    def boards(self, boards: Sequence[SequenceBoard]) -> list[SequenceBoard]:
        if not boards:
            return []
        gains = readings(boards) @ self.matrix
        scores = np.concatenate([board.scores for board in boards]) + gains
        with np.errstate(divide="ignore"):
            logs = np.log(np.concatenate([board.priors for board in boards]), dtype=np.float64)
        # Flat priors stay flat: a model with no encoder has no opinion on a fragment alone.
        priors = np.exp(_log_softmax(logs + gains * (logs != logs[:, :1]).any(axis=1)[:, None]))
        clues = {id(board.clues): board.clues for board in boards}
        clues = {key: own + self._shared for key, own in clues.items()}
        ranges = pairwise(accumulate((len(board.scores) for board in boards), initial=0))
        return [
            SequenceBoard(scores[start:stop], clues[id(board.clues)], priors[start:stop])
            for board, (start, stop) in zip(boards, ranges, strict=True)
        ]

    @cached_property
    def _shared(self) -> Clues:
        return Clues([Transition(self.pairs), self.long_range.shared])

    def fired(self, labels: Sequence[int]) -> list[tuple[str, tuple[int, ...], float]]:
        """The clues of the tuning that one sequence's labels trigger: words, squares and weight."""
        names = self.long_range.labels
        near: list[tuple[str, tuple[int, ...], float]] = [
            (f"tuned: {names[a]}, then {names[b]}", (i, i + 1), float(self.pairs[a, b]))
            for i, (a, b) in enumerate(pairwise(labels))
            if self.pairs[a, b]
        ]
        return near + self.long_range.fired(labels)

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        config, arrays = self.long_range.pack()
        arrays |= {"matrix": self.matrix, "pairs": self.pairs}
        return {"long_range": config}, {_PREFIX + name: array for name, array in arrays.items()}

    @classmethod
    def unpack(cls, labels: Sequence[str], config: dict[str, Any], arrays: Arrays) -> "Tuning":
        """Raises what `storage.reading` reports as damage."""
        own = {k.removeprefix(_PREFIX): v for k, v in arrays.items() if k.startswith(_PREFIX)}
        for name, rows in (("matrix", 3 * len(labels) + 1), ("pairs", len(labels))):
            fits = own[name].shape == (rows, len(labels)) and own[name].dtype == np.float64
            if not (fits and (np.abs(own[name]) < 1e9).all()):  # NaN fails too.
                raise ValueError(f"{_PREFIX}{name} is not valid")
        return cls(own["matrix"], own["pairs"], LongRange.unpack(labels, config["long_range"], own))


def readings(boards: Sequence[SequenceBoard]) -> Floats:
    """(N, 3 C + 1): a square's scores and emissions less their mean; then those of the square
    before it and of the one after it, or zeros at a sequence's ends; and then a 1.
    """
    logs = np.maximum(_log_softmax(np.concatenate(list(map(_own_scores, boards)))), _FLOOR)
    own = logs - logs.mean(axis=1, keepdims=True)
    owners = np.repeat(np.arange(len(boards)), [len(board.scores) for board in boards])
    before, after = np.zeros((2, *own.shape))
    joined = (owners[:-1] == owners[1:])[:, None]
    before[1:], after[:-1] = joined * own[:-1], joined * own[1:]
    return np.column_stack([own, before, after, np.ones(len(own))])


def _own_scores(board: SequenceBoard) -> NDArray[Any]:
    tables = (clue.table for clue in board.clues.items if isinstance(clue, Emission))
    return sum((table for table in tables if table.shape == board.scores.shape), board.scores)


def _log_softmax(scores: NDArray[Any]) -> Floats:
    """A row of nothing but bans comes out flat; the engine is the one to refuse it."""
    finite = np.maximum(scores, -1e300, dtype=np.float64)
    shifted = finite - finite.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
