"""A board: scores and clues, as `Engine.label` takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..text.document import NO_TEXT, Document
from .collection import Clues
from .kinds import Emission


@dataclass(eq=False, slots=True)
class Board:
    """One sequence, or several end to end. Every array is `(n, C)`.

    `scores` are the logits that the engine gets beside `clues`. `priors` are the probabilities of
    the fragments alone, which is all that argmax sees; None stands for flat ones. `emissions` are
    the part of `scores` that comes from features of the text. `document` is that text.
    """

    scores: NDArray[np.floating]
    clues: Clues
    priors: NDArray[np.floating] | None = None
    emissions: NDArray[np.floating] | None = None
    document: Document = NO_TEXT

    def probabilities(self) -> NDArray[np.floating]:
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


def with_clues(boards: Sequence[Board], clues: Clues) -> list[Board]:
    """Each board with `clues` added. Boards that shared their clues still do."""
    distinct = {id(board.clues): board.clues for board in boards}
    joined = {key: own + clues for key, own in distinct.items()}
    return [Board(b.scores, joined[id(b.clues)], b.priors, b.emissions) for b in boards]


def side_by_side(each: Sequence[Clues], ranges: Sequence[tuple[int, int]]) -> Clues:
    """The clues of several sequences, each on its own range of one board."""
    if len(each) == 1:
        return each[0]
    return Clues([clues.within(a, b) for clues, (a, b) in zip(each, ranges, strict=True) if b > a])


def end_to_end(boards: Sequence[Board], ranges: Sequence[tuple[int, int]]) -> Board:
    """One board for several sequences of one model."""
    scores = np.concatenate([board.scores for board in boards])
    priors = [board.priors for board in boards if board.priors is not None]
    emissions = [board.emissions for board in boards if board.emissions is not None]
    clues = side_by_side([board.clues for board in boards], ranges)
    return Board(
        scores,
        clues if clues.labels else Clues(clues, boards[0].clues.labels),
        np.concatenate(priors) if priors else None,
        np.concatenate(emissions) if emissions else None,
    )
