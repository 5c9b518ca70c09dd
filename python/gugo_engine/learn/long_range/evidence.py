"""What long-range clues are learned from and judged on: held-out boards with their gold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...clues import Clue, Clues
from ...clues.board import Board
from ...engine import Engine
from ...engine.results import Labeling
from ...text.labelings import Labelings, Match
from ...text.spans import SpanLabels

# Ample for clues worth keeping; those that need more would make every prediction slow.
ENGINE = Engine(simulations=200)

_KNOWN = 1e3  # A bonus that outweighs any score, yet yields to a ban that gold itself breaks.
_LEAST_PROVED = 0.95
_LEAST_GAIN = 0.001  # In F1. Less is not worth a slower search.
_LEAST_DEVIATIONS = 1.5  # Useless clues then pass about once in 15 times, and do about no harm.


@dataclass(frozen=True, eq=False)
class Example:
    """One sequence. Its `board` comes from a model that did not train on it."""

    fragments: Sequence[str]
    gold: NDArray[np.int64]
    board: Board
    weight: float = 1.0

    def beside(self, clues: Clue | Clues) -> "Example":
        board = self.board
        return replace(self, board=Board(board.scores, board.clues + clues, board.priors))


@dataclass(frozen=True, eq=False)
class Document:
    """Sequences side by side on one board."""

    parts: Sequence[Example]

    @cached_property
    def starts(self) -> list[int]:
        return list(accumulate((len(part.gold) for part in self.parts), initial=0))

    @cached_property
    def fragments(self) -> list[str]:
        return [text for part in self.parts for text in part.fragments]

    @cached_property
    def gold(self) -> NDArray[np.int64]:
        return np.concatenate([part.gold for part in self.parts])

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        return np.concatenate([part.board.scores for part in self.parts], dtype=np.float64)

    @cached_property
    def clues(self) -> Clues:
        placed = zip(self.parts, pairwise(self.starts), strict=True)
        return Clues([part.board.clues.within(start, stop) for part, (start, stop) in placed])

    @property
    def weight(self) -> float:
        return sum(part.weight for part in self.parts) / len(self.parts)

    def split(self, labels: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        return [labels[start:stop] for start, stop in pairwise(self.starts)]


def decode(scores: Iterable[NDArray[Any]], clues: Iterable[Clues]) -> list[Labeling]:
    return ENGINE.label_batch(list(scores), each=list(clues), logits=True)


def completed(example: Example) -> Example:
    """With each unknown label (-1) set to the board's own choice, given the known ones.

    A guess agrees with the board, so it can only make a new clue look less useful than it is.
    """
    known = example.gold >= 0
    if known.all():
        return example
    scores = example.board.scores.astype(np.float64)
    scores[known, example.gold[known]] += _KNOWN
    guess = ENGINE.label(scores, example.board.clues, logits=True).labels
    return replace(example, gold=np.where(known, example.gold, guess))


class Judge:
    """Says whether new clues label some documents better than their boards do alone."""

    def __init__(self, documents: Sequence[Document], meaning: SpanLabels) -> None:
        examples = [part for document in documents for part in document.parts]
        sizes = [len(document.parts) for document in documents]
        self._meaning = meaning
        self._gold = Labelings([example.gold for example in examples], meaning)
        self._weights = np.array([example.weight for example in examples])
        self._owners = np.repeat(np.arange(len(documents)), sizes)
        alone = decode((e.board.scores for e in examples), (e.board.clues for e in examples))
        self._alone = self._match([result.labels for result in alone])

    def approves(self, rows: Sequence[NDArray[np.int64]], results: Sequence[Labeling]) -> bool:
        """`rows` has each sequence's labels, by clues that were fitted without its document.

        To first order, F1 rises by the sum over documents of the change in 2 right - F1 * total,
        over the sum of total. Those changes are independent, so their squares give its variance.
        """
        new, old = self._match(rows), self._alone
        f1 = old.f1(self._weights)
        changes = self._weights * (2 * (new.right - old.right) - f1 * (new.total - old.total))
        by_document = np.bincount(self._owners, changes)
        return bool(
            new.f1(self._weights) >= f1 + _LEAST_GAIN
            and by_document.sum() >= _LEAST_DEVIATIONS * np.linalg.norm(by_document)
            and np.mean([result.optimal for result in results]) >= _LEAST_PROVED
        )

    def _match(self, rows: Sequence[NDArray[np.int64]]) -> Match:
        return Labelings(rows, self._meaning).match(self._gold)
