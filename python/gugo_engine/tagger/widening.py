"""Gives a model's boards room for the labels that rules add.

To the model an added label is `O`: it gets that label's scores and clues, so a rule's weight is
its log-odds against `O`. With no `O`, it gets each square's best prior and triggers no clue.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clues import (
    Automaton,
    Boundary,
    Clue,
    Clues,
    Count,
    Emission,
    Link,
    Pattern,
    Pin,
    Scheme,
    Transition,
)
from ..clues.board import Board
from ..clues.names import indices
from ..clues.opening_bias import OpeningBias
from ..errors import InputError
from ..learn.long_range.relations import LearnedRelations
from ..text.spans import span_labels


class Widening:
    """From boards over `classes` to boards over `labels`, which start with them."""

    def __init__(self, classes: tuple[str, ...], labels: tuple[str, ...]) -> None:
        self._classes, self._labels = classes, labels
        known = span_labels(classes)
        outside = [c for c, mark in enumerate(known.marks) if mark == "O"]
        self.outside = next((c for c in outside if classes[c] not in known.strays), None)
        # The column that each label reads; one past the last is a blank one.
        source = len(classes) if self.outside is None else self.outside
        self._source = [*range(len(classes)), *[source] * (len(labels) - len(classes))]
        self._done: dict[Clue, Clues] = {}

    def board(self, board: Board) -> Board:
        priors = board.probabilities()
        priors = np.pad(priors, ((0, 0), (0, len(self._labels) - len(self._classes))))
        emissions = None if board.emissions is None else self._table(board.emissions, 1)
        own = board.scores if board.emissions is None else board.scores - board.emissions
        scores = np.column_stack([own, own.max(axis=1)])[:, self._source]
        scores = scores if emissions is None else scores + emissions
        return Board(scores, self.clues(board.clues), priors, emissions, board.document)

    def narrowed(self, labels: Sequence[int]) -> list[int]:
        """The model's own label for each; any, where it has none."""
        return [min(self._source[label], len(self._classes) - 1) for label in labels]

    def clues(self, clues: Clues) -> Clues:
        found = []
        for entry in clues._entries:
            wide = self._done.get(entry.clue) or Clues(self._clue(entry.clue), self._labels)
            if not isinstance(entry.clue, Emission | Link):  # Those differ on every board.
                self._done[entry.clue] = wide
            found.append(wide if entry.window is None else wide.within(*entry.window))
        return Clues(found, self._labels)

    def _clue(self, clue: Clue) -> Clue | list[Clue]:
        match clue:
            case Emission():
                return Emission(self._table(clue.table, 1))
            case Transition():
                axes = clue.table.ndim if clue.offsets is None else len(clue.offsets)
                return Transition(self._table(clue.table, axes), clue.offsets, clue.at)
            case Link():
                return Link(clue.pairs, self._table(clue.table, 2), clue.weights)
            case Boundary():
                ends = clue.start, clue.end
                return Boundary(*(row if row is None else self._table(row, 1) for row in ends))
            case Scheme():
                between, start, end = clue.tables(self._classes)
                return [
                    Transition(self._table(between, 2)),
                    Boundary(*self._table([start, end], 1)),
                ]
            case Pattern():
                return Pattern(map(self._set, clue.labels), clue.weight, clue.offsets, clue.at)
            case Count():
                wanted = self._set(clue.label)
                return Count(wanted, clue.at_least, clue.at_most, clue.runs, clue.weight)
            case Pin():
                return Pin({at: self._set(labels) for at, labels in clue.allowed.items()})
            case Automaton():
                moves = np.column_stack([clue.next, np.arange(len(clue.next))])[:, self._source]
                weights = None if clue.weights is None else self._table(clue.weights, 1)
                return Automaton(moves, weights, clue.final)
            case LearnedRelations() | OpeningBias():
                return clue.widened(len(self._labels) - len(self._classes))
        raise InputError(
            f"a rule cannot add a span type to a model whose own clues hold a "
            f"{type(clue).__name__}; write that clue as a rule"
        )

    def _table(self, table: Any, axes: int) -> NDArray[Any]:
        """`table`, widened along its last `axes` axes."""
        blank = [(0, 0)] * (np.ndim(table) - axes) + [(0, 1)] * axes
        return np.asarray(np.pad(table, blank)[..., *np.ix_(*[self._source] * axes)])

    def _set(self, labels: Any) -> list[int]:
        wanted = set(indices(labels, self._classes, "a clue"))
        return [label for label, source in enumerate(self._source) if source in wanted]
