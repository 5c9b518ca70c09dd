"""A board: scores and clues, as `Engine.label` takes them. A batch of them lies end to end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import overload

import numpy as np
from numpy.typing import NDArray

from ..text.document import NO_TEXT, Batch, Document
from .collection import Clues
from .kinds import Emission

Table = NDArray[np.floating]


@dataclass(eq=False, slots=True)
class Board:
    """One sequence, or several end to end. Every array is `(n, C)`.

    `scores` are the logits that the engine gets beside `clues`. `priors` are the probabilities of
    the fragments alone, as a network gives them; None stands for flat ones. `emissions` are
    the part of `scores` that comes from features of the text. `document` is that text.
    """

    scores: Table
    clues: Clues
    priors: Table | None = None
    emissions: Table | None = None
    document: Document = NO_TEXT

    def probabilities(self) -> Table:
        """`priors`, written out even if they are flat."""
        if self.priors is None:
            return np.full(self.scores.shape, 1 / self.scores.shape[1])
        return self.priors

    def as_in_the_paper(self) -> "Board":
        """With the emissions as a clue, since the paper's search values only clues."""
        board = replace(self, priors=self.probabilities(), emissions=None)
        if self.emissions is not None and len(self.emissions):
            board.scores = self.scores - self.emissions
            board.clues += Emission(self.emissions)
        return board


@dataclass(eq=False, slots=True)
class Boards(Sequence[Board]):
    """One model's boards in shared arrays, so that a batch needs no work for each of them.

    Board k has the rows from `starts[k]` up to `starts[k + 1]`. `clues` are those of every board,
    or a list of each one's. Indexing makes a new `Board` that reads the same arrays.
    """

    scores: Table
    starts: list[int]
    clues: Clues | list[Clues]
    priors: Table | None = None
    emissions: Table | None = None
    documents: Batch | Sequence[Document] = ()

    @classmethod
    def of(cls, boards: Iterable[Board]) -> "Boards":
        if type(boards) is cls:
            return boards
        if not (each := list(boards)):
            return cls(np.empty((0, 1)), [0], Clues())
        clues = [board.clues for board in each]
        priors, emissions = None, None
        if any(board.priors is not None for board in each):
            priors = np.concatenate([board.probabilities() for board in each])
        if parts := [board.emissions for board in each if board.emissions is not None]:
            emissions = np.concatenate(parts)
        return cls(
            np.concatenate([board.scores for board in each]),
            [0, *accumulate(len(board.scores) for board in each)],
            clues[0] if all(own is clues[0] for own in clues) else clues,
            priors,
            emissions,
            [board.document for board in each],
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> Board: ...

    @overload
    def __getitem__(self, index: slice) -> list[Board]: ...

    def __getitem__(self, index: int | slice) -> Board | list[Board]:
        chosen = range(len(self.starts) - 1)[index]
        if isinstance(chosen, range):
            return [self[k] for k in chosen]
        rows = slice(self.starts[chosen], self.starts[chosen + 1])
        return Board(
            self.scores[rows],
            self.clues[chosen] if isinstance(self.clues, list) else self.clues,
            None if self.priors is None else self.priors[rows],
            None if self.emissions is None else self.emissions[rows],
            self.documents[chosen] if self.documents else NO_TEXT,
        )

    def each_clues(self) -> list[Clues]:
        return self.clues if isinstance(self.clues, list) else [self.clues] * len(self)

    def with_clues(self, added: Clues | list[Clues]) -> "Boards":
        """With the same clues `added` to every board, or each one's own."""
        clues: Clues | list[Clues]
        if isinstance(added, list):
            clues = [own + more for own, more in zip(self.each_clues(), added, strict=True)]
        elif isinstance(self.clues, list):
            clues = [own + added for own in self.clues]
        else:
            clues = _joined(self.clues, added)
        return Boards(self.scores, self.starts, clues, self.priors, self.emissions, self.documents)

    def merged(self, counts: Iterable[int]) -> "Boards":
        """With each run of so many boards as one board."""
        firsts, each, clues = [0, *accumulate(counts)], self.each_clues(), []
        for first, last in pairwise(firsts):
            edges = [start - self.starts[first] for start in self.starts[first : last + 1]]
            clues.append(side_by_side(each[first:last], list(pairwise(edges))))
        starts = [self.starts[first] for first in firsts]
        return Boards(self.scores, starts, clues, self.priors, self.emissions)


@lru_cache(maxsize=16)
def _joined(clues: Clues, added: Clues) -> Clues:
    """Every call to a model joins the same two."""
    return clues + added


def side_by_side(each: Sequence[Clues], ranges: Sequence[tuple[int, int]]) -> Clues:
    """The clues of several sequences, each on its own range of one board."""
    if len(each) == 1:
        return each[0]
    placed = (clues.within(a, b) for clues, (a, b) in zip(each, ranges, strict=True) if b > a)
    return Clues(placed, each[0].labels)
