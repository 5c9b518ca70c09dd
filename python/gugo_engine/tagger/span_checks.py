"""Applies the checks of `[[span]]` rules to one board, calling them only for spans that could win.

A search first runs as if every span passed. Those of its answer that fail are then charged their
rule's weight, and it runs again. Charges only lower scores, so an answer that has no uncharged
failure is as good as if every span had been checked.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues, SpanScores
from ..clues.board import Board, side_by_side
from ..display.shown import Reason
from ..engine import Engine
from ..engine.results import Labeling
from ..errors import BudgetError
from ..rules.span import SpanRule
from ..text.spans import span_labels

# A model that insists on a long span would have its parts tried one search at a time. After this
# many searches, all the parts of a span that fails are checked with it.
_PATIENCE = 8
_MOST_SEARCHES = 1000
_NEGLIGIBLE = 1e-4  # The most probability that may lie in labelings with a span never checked.

_Place = tuple[SpanRule, int]  # A rule, and one of the document's parts.
_Stretch = tuple[int, int]  # Within a part.


class CheckedBoard:
    """A board, and the verdicts on its spans so far."""

    def __init__(self, board: Board, rules: Sequence[SpanRule], labels: tuple[str, ...]) -> None:
        self._rules, self._reader = rules, span_labels(labels)
        self._given, self._ranges = board, board.document.part_ranges()
        self._fails: dict[_Place, dict[_Stretch, bool]] = {}
        self._searches = 0

    def board(self) -> Board:
        """With a charge for each span that is known to fail."""
        if not self._fails:
            return self._given
        each: list[list[SpanScores]] = [[] for _ in self._ranges]
        for (rule, part), verdicts in self._fails.items():
            if failed := [stretch for stretch, fails in verdicts.items() if fails]:
                each[part].append(rule.charges(failed))
        clues = side_by_side([Clues(own, self._reader.labels) for own in each], self._ranges)
        return replace(self._given, clues=self._given.clues + clues)

    def finds_failure(self, labels: NDArray[np.int64]) -> bool:
        """Checks the spans of a labeling. True if one fails that was not known to."""
        found = False
        for place, (start, stop) in self._spans(labels.tolist()):
            if self._check(place, [(start, stop)]):
                found = True
                if self._searches >= _PATIENCE:
                    self._check(place, place[0].stretches_within(start, stop) or ())
        return found

    def best(self, engine: Engine) -> Labeling:
        """The engine's first answer that has no uncharged failure."""
        while True:
            board = self._next_board()
            board = board.as_in_the_paper() if engine._paper else board
            found = engine.label(board.scores, board.clues, logits=True)
            if not self.finds_failure(found.labels):
                return found

    def ranked(
        self, engine: Engine, labels: NDArray[np.int64], start: int, stop: int
    ) -> Iterator[NDArray[np.int64]]:
        """The labelings that differ from `labels` only on `start:stop`, best first."""
        scores = self._given.scores
        held = np.where(np.arange(scores.shape[1]) == labels[:, None], scores, -np.inf)
        held[start:stop] = scores[start:stop]
        given: set[bytes] = set()
        while True:
            for each in _in_order(engine, held, self._next_board().clues):
                if self.finds_failure(each.labels):
                    break  # The charge changes the order of the rest.
                if each.labels.tobytes() not in given:
                    given.add(each.labels.tobytes())
                    self._searches = min(self._searches, _PATIENCE)
                    yield each.labels
            else:
                return

    def check_likely_spans(self, engine: Engine) -> bool:
        """Checks spans until a sum over labelings is exact. False if there are too many for that.

        A span is no likelier than its least likely fragment is to have its type. So only the spans
        within a run of likely fragments matter, though each charge may make the runs longer.
        """
        while True:
            board, found, complete = self.board(), False, True
            table = engine.marginals(board.scores, board.clues, logits=True).probabilities
            for rule in self._rules:
                own = self._reader.types == self._reader.type_names.index(rule.type)
                likely = table[:, own].sum(axis=1) * len(table) > _NEGLIGIBLE
                for part, (first, last) in enumerate(self._ranges):
                    edges = np.flatnonzero(np.diff(likely[first:last], prepend=False, append=False))
                    for start, stop in edges.reshape(-1, 2).tolist():
                        stretches = rule.stretches_within(start, stop)
                        complete &= stretches is not None
                        found |= self._check((rule, part), stretches or ())
            if not found:
                return complete

    def reasons(self, labels: list[int]) -> Iterator[Reason]:
        """One for each span of a labeling that fails."""
        for (rule, part), (start, stop) in self._spans(labels):
            if self._check((rule, part), [(start, stop)]):
                first = self._ranges[part][0]
                squares = tuple(range(first + start, first + stop))
                yield Reason(f"rule: {rule.name}", squares, -rule.weight)

    @cached_property
    def _gaps(self) -> list[str]:
        document = self._given.document
        return [
            gap
            for words, raw in zip(document.sequences, document.raws, strict=True)
            for gap in (raw.gaps() if raw else [" "] * len(words))
        ]

    def _next_board(self) -> Board:
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            raise BudgetError(
                f"spans still fail a check after {_MOST_SEARCHES:,} searches; give the rule a"
                " `regex` or a `max_length`, so that fewer spans need checking"
            )
        return self.board()

    def _spans(self, labels: list[int]) -> Iterator[tuple[_Place, _Stretch]]:
        names = [self._reader.labels[label] for label in labels]
        for part, (first, last) in enumerate(self._ranges):
            for start, stop, kind in self._reader.spans(names[first:last]):
                yield from (((r, part), (start, stop)) for r in self._rules if r.type == kind)

    def _check(self, place: _Place, stretches: Iterable[_Stretch]) -> bool:
        """True if one fails that had no verdict yet."""
        (rule, part), words, found = place, self._given.document.fragments, False
        verdicts, first = self._fails.setdefault(place, {}), self._ranges[part][0]
        for start, stop in stretches:
            if (start, stop) not in verdicts:
                own = slice(first + start, first + stop)
                verdicts[start, stop] = rule.fails_check(words[own], self._gaps[own])
                found |= verdicts[start, stop]
        return found


def _in_order(engine: Engine, scores: NDArray[np.floating], clues: Clues) -> Iterator[Labeling]:
    """Each call asks for four times as many, so all but the last cost a third as much as it."""
    for k in (4**power for power in count(1)):
        found = engine.top_k(scores, clues, k=k, logits=True)
        yield from found
        if len(found) < k:
            return
