"""Boards made from text: a model's scores and clues, with rules applied and documents joined."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import SequenceBoard
from ..rules import Rule
from ..text.batches import in_batches
from .inputs import RawText, gaps_of
from .widening import Widening

if TYPE_CHECKING:
    from ..learn.long_range.model import LongRange

BATCH_FRAGMENTS = 20_000  # Boards take far more room than their text, so few are held at once.

Ranges = Iterable[tuple[int, int]]


@dataclass(eq=False)
class RuledBoard:
    """One sequence or a whole document, with the rules' clues, ready for the engine.

    `sequences` are indices into the caller's list. `parts` are the model's boards, end to end:
    one for each sequence, or for each paragraph where a sequence is raw text.
    """

    sequences: Sequence[int]
    parts: Sequence[SequenceBoard]
    fragments: Sequence[str]
    labels: tuple[str, ...]
    rules: Sequence[Rule]
    raws: Sequence[RawText | None] = ()  # Of each sequence, if any is raw text.
    lengths: Sequence[int] = ()  # Of each sequence, if any has several parts.
    untuned: Sequence[SequenceBoard] = ()  # The parts before tuning, if the model is tuned.
    links: Sequence[tuple["LongRange", Clues]] = ()  # Learned ones, each with what made it.
    widening: Widening | None = None  # Where rules add labels to the model's.

    def ranges(self) -> Iterator[tuple[int, int]]:
        """The start and stop of each sequence on this board."""
        return pairwise(accumulate(self.lengths, initial=0)) if self.lengths else self.part_ranges()

    def part_ranges(self) -> Iterator[tuple[int, int]]:
        return pairwise(accumulate((len(part.scores) for part in self.parts), initial=0))

    def split(self, rows: NDArray[Any]) -> Iterable[tuple[int, NDArray[Any]]]:
        """Each sequence's index, and its share of an array with a row for each square."""
        if len(self.sequences) == 1:
            return [(self.sequences[0], rows)]
        return zip(self.sequences, [rows[start:stop] for start, stop in self.ranges()], strict=True)

    @cached_property
    def scores(self) -> NDArray[np.floating]:
        scores = _stacked([part.scores for part in self.parts])
        return scores if self.widening is None else self.widening.scores(scores)

    @cached_property
    def priors(self) -> NDArray[np.floating]:
        priors = _stacked([part.priors for part in self.parts])
        added = len(self.labels) - priors.shape[1]
        return np.pad(priors, ((0, 0), (0, added))) if added else priors

    @property
    def model_clues(self) -> Clues:
        clues = _side_by_side([part.clues for part in self.parts], self.part_ranges)
        for _, links in self.links:
            clues += links
        return clues if self.widening is None else self.widening.clues(clues)

    @cached_property
    def rule_clues(self) -> dict[Rule, Clues]:
        return {rule: self._clues_of(rule) for rule in self.rules}

    @cached_property
    def clues(self) -> Clues:
        if not self.rules:
            return self.model_clues
        clues = self.model_clues
        for rule in _merged(tuple(self.rules), self.labels):
            if isinstance(rule, Rule):
                clues += self._clues_of(rule)
            elif self.fragments:
                clues += _side_by_side([rule] * len(self.sequences), self.ranges)
        return clues

    @cached_property
    def _gaps(self) -> list[list[str] | None]:
        return [gaps_of(raw) for raw in self.raws or [None] * len(self.sequences)]

    def _clues_of(self, rule: Rule) -> Clues:
        if rule.spans_document:
            return Clues(rule.clues(self.fragments, self.labels), self.labels)
        each = [
            Clues(rule.clues(self.fragments[start:stop], self.labels, gaps), self.labels)
            for (start, stop), gaps in zip(self.ranges(), self._gaps, strict=True)
        ]
        return _side_by_side(each, self.ranges)


@lru_cache(maxsize=8)
def _merged(rules: tuple[Rule, ...], labels: tuple[str, ...]) -> list[Rule | Clues]:
    """`rules`, with each run of those that are the same for any sequence as one `Clues`."""
    merged: list[Rule | Clues] = []
    for constant, run in groupby(rules, lambda rule: rule.constant and not rule.spans_document):
        own = list(run)
        merged += [Clues([rule.clues([""], labels) for rule in own], labels)] if constant else own
    return merged


def _side_by_side(each: list[Clues], ranges: Callable[[], Ranges]) -> Clues:
    if len(each) == 1:
        return each[0]
    placed = zip(each, ranges(), strict=True)
    return Clues([clues.within(start, stop) for clues, (start, stop) in placed if stop > start])


def _stacked(arrays: list[NDArray[np.floating]]) -> NDArray[np.floating]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def in_whole_documents(
    members: list[list[int]], sequences: Sequence[Sequence[str]]
) -> Iterator[list[list[int]]]:
    lengths = list(map(len, sequences))
    sizes = (sum(map(lengths.__getitem__, indices)) for indices in members)
    return in_batches(members, sizes, BATCH_FRAGMENTS)
