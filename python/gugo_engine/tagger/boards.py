"""Boards made from text: a model's scores and clues, with rules applied and documents joined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import SequenceBoard
from ..rules.kinds import Rule
from ..text.batches import in_batches

BATCH_FRAGMENTS = 20_000


@dataclass(frozen=True, eq=False)
class RuledBoard:
    """One sequence or a whole document, with the rules' clues, ready for the engine.

    `sequences` are indices into the caller's list; `parts` are the model's boards for them.
    """

    sequences: Sequence[int]
    parts: Sequence[SequenceBoard]
    fragments: Sequence[str]
    labels: tuple[str, ...]
    rules: Sequence[Rule]

    def ranges(self) -> Iterator[tuple[int, int]]:
        """The start and stop of each sequence on this board."""
        return pairwise(accumulate((len(part.scores) for part in self.parts), initial=0))

    def split(self, rows: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
        """Each sequence's index, and its share of an array with a row for each square."""
        for index, (start, stop) in zip(self.sequences, self.ranges(), strict=True):
            yield index, rows[start:stop]

    @cached_property
    def scores(self) -> NDArray[np.floating]:
        return _stacked([part.scores for part in self.parts])

    @cached_property
    def priors(self) -> NDArray[np.floating]:
        return _stacked([part.priors for part in self.parts])

    @cached_property
    def model_clues(self) -> Clues:
        return self._side_by_side([part.clues for part in self.parts])

    @cached_property
    def rule_clues(self) -> dict[Rule, Clues]:
        return {rule: self._clues_of(rule) for rule in self.rules}

    @cached_property
    def clues(self) -> Clues:
        if not self.rules:
            return self.model_clues
        return Clues([self.model_clues, *self.rule_clues.values()])

    def _clues_of(self, rule: Rule) -> Clues:
        if rule.spans_document:
            return Clues(rule.clues(self.fragments, self.labels), self.labels)
        return self._side_by_side(
            [
                Clues(rule.clues(self.fragments[start:stop], self.labels), self.labels)
                for start, stop in self.ranges()
            ]
        )

    def _side_by_side(self, each: list[Clues]) -> Clues:
        if len(each) == 1:
            return each[0]
        placed = zip(each, self.ranges(), strict=True)
        return Clues([c.within(start, stop) for c, (start, stop) in placed if stop > start])


def _stacked(arrays: list[NDArray[np.floating]]) -> NDArray[np.floating]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def in_whole_documents(
    members: list[list[int]], sequences: Sequence[Sequence[str]]
) -> Iterator[list[list[int]]]:
    sizes = (sum(len(sequences[index]) for index in indices) for indices in members)
    return in_batches(members, sizes, BATCH_FRAGMENTS)
