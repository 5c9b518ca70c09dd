"""A user's labels as a model would spell them: its names, its scheme, and -1 for unknown."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...clues import Transition
from ...clues.board import Board
from ...engine import Engine
from ...errors import InputError
from ...text.spans import SpanLabels, type_of
from ..outcomes import checked_labels

# What a labeling earns on a square for gold's type, for its boundary, and for its very prefix.
_TYPE, _BOUNDARY, _PREFIX = 1e7, 1e5, 1e3


class Gold:
    """`labels` are the model's and then those that rules add; `meaning` reads them all."""

    def __init__(
        self,
        rows: Iterable[Sequence[str | None]],
        sequences: Sequence[Sequence[str]],
        labels: Sequence[str],
        meaning: SpanLabels,
    ) -> None:
        if rows is None:
            raise InputError("nothing to tune on: the fragments have no labels")
        names = checked_labels(rows, sequences)
        given = SpanLabels(sorted({name for row in names for name in row if name is not None}))
        marks = dict(zip(given.labels, given.marks, strict=True))
        marks |= dict(zip(labels, meaning.marks, strict=True))
        known = {"O", *meaning.type_names} if "O" in meaning.marks else set(meaning.type_names)
        for name in given.labels:
            if type_of(marks[name]) not in known or (name in given.strays and name not in labels):
                raise InputError(
                    f"labels: the model has no {name!r}, only {', '.join(sorted(known))[:200]}; "
                    "rename it, make it O or unknown, or add its type with a rule"
                )
        self._meaning, self._marks = meaning, [marks[name] for name in given.labels]
        self._types = np.array([type_of(mark) for mark in self._marks] + [""])
        self._joins = np.pad(SpanLabels(self._marks).joins, (0, 1))
        index = {name: number for number, name in enumerate(given.labels)}
        self._rows = [np.array([index.get(n or "", -1) for n in row], np.int64) for row in names]
        self.unused_types = tuple(name for name in meaning.type_names if name not in self._types)

    def spelled(self, boards: Sequence[Board], count: int) -> list[NDArray[np.int64]]:
        """In the first `count` labels, where any other type is O.

        The engine finds the labeling with gold's spans that each board's own bans allow, so no
        scheme needs a converter.
        """
        meaning, marks = self._meaning, np.array(self._meaning.marks[:count])
        types = np.array([type_of(mark) for mark in marks])
        wanted = np.where(np.isin(self._types, types), self._types, "O")
        earned = _TYPE * (wanted[:, None] == types)
        earned += _PREFIX * (np.array([*self._marks, ""])[:, None] == marks)
        earned -= _BOUNDARY * np.isin(meaning.labels[:count], meaning.strays)
        earned[-1] = 0
        joins = _BOUNDARY * meaning.joins[:count, :count]

        def clues(row: NDArray[np.int64], board: Board) -> list[Any]:
            joined, known = self._joins[row[:-1], row[1:]], (row[:-1] >= 0) & (row[1:] >= 0)
            places = ((1, np.flatnonzero(joined)), (-1, np.flatnonzero(known & ~joined)))
            return [board.clues.chain(), *(Transition(s * joins, at=at) for s, at in places)]

        pairs = list(zip(self._rows, boards, strict=True))
        results = Engine().label_batch(
            [earned[row] + board.scores for row, board in pairs],
            each=[clues(row, board) for row, board in pairs],
            logits=True,
        )
        found = [result.labels for result in results]
        return [
            np.where((row >= 0) & (wanted[row] == types[labels]), labels, -1)
            for row, labels in zip(self._rows, found, strict=True)
        ]

    def with_added_types(
        self, spelled: Sequence[NDArray[np.int64]], count: int
    ) -> list[NDArray[np.int64]]:
        """`spelled`, with the labels past `count` where gold has one of their types."""
        added = list(enumerate(self._meaning.marks))[count:]
        of_type = {type_of(mark): label for label, mark in added}
        of_mark = {mark: label for label, mark in added}
        labels = np.array([*(of_mark.get(m, of_type.get(type_of(m), -1)) for m in self._marks), -1])
        pairs = zip(self._rows, spelled, strict=True)
        return [np.where(labels[row] >= 0, labels[row], own) for row, own in pairs]
