"""All that goes on a board in one call: a model, its tuning, its learned links and the rules."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from ..clues.board import SequenceBoard
from ..engine import explain
from ..rules import Rules, extended
from ..text.sequences import Groups, documents
from ..text.spans import span_labels as read_labels
from .boards import RuledBoard, in_whole_documents
from .explanation import Reason, Reasons
from .inputs import RawText, check_texts, paragraphs
from .widening import Widening

if TYPE_CHECKING:
    from ..learn.long_range.model import LongRange
    from .tuning import Tuning


class Model(Protocol):
    """What a `Tagger`'s subclass supplies."""

    def sequence_boards(self, fragments: Sequence[Sequence[str]]) -> list[SequenceBoard]: ...

    def span_labels(self) -> Sequence[str] | None: ...

    def reasons(
        self, fragments: Sequence[str], board: SequenceBoard, labels: list[int]
    ) -> list[Reason]: ...


class Setting:
    """Makes boards, and says in words what a labeling triggers on one.

    `labels` are the model's `classes` and then those that rules add; `span_labels` likewise.
    """

    def __init__(
        self,
        model: Model,
        classes: tuple[str, ...],
        rule_sets: list[Rules],
        long_range: "LongRange | None",
        tuning: "Tuning | None",
    ) -> None:
        self.rule_sets, self._model, self._tuning = rule_sets, model, tuning
        # Names alone do not tell IOB1 from IOB2, and a rule that spells a span must know.
        self.labels, self._rules = extended(rule_sets, classes, getattr(model, "scheme_", None))
        self.span_labels, self._widening = model.span_labels(), None
        if self.labels != classes:
            self._widening = Widening(classes, self.labels)
            added = read_labels(self.labels).marks[len(classes) :]
            self.span_labels = self.span_labels and (*self.span_labels, *added)
        # Each with whether it reads the tuned boards.
        learned = [(long_range, False), (None if tuning is None else tuning.long_range, True)]
        self._learned = [(clues, tuned) for clues, tuned in learned if clues]
        self.joins_documents = any(rule.spans_document for rule in self._rules) or any(
            clues.has_links for clues, _ in self._learned
        )

    def batches(
        self, sequences: list[list[str]], groups: Groups, raws: Sequence[RawText | None] = ()
    ) -> Iterator[list[RuledBoard]]:
        if reader := next((rule for rule in self._rules if rule.reads_text), None):
            check_texts(sequences, f"the rule {reader.name!r} ({reader.place})")
        members = documents(groups, len(sequences))
        if groups is not None and not self.joins_documents:
            members = documents(None, len(sequences))
        raws = raws if any(raws) else ()
        for batch in in_whole_documents(members, sequences):
            boards = self._boards(batch, sequences, raws)
            for learned, tuned in self._learned:
                if learned.has_links:
                    read = [
                        (b.fragments, b.parts if tuned else b.untuned or b.parts) for b in boards
                    ]
                    for board, links in zip(boards, learned.links(read), strict=True):
                        board.links = (*board.links, (learned, links))
            yield boards

    def _boards(
        self, batch: list[list[int]], sequences: list[list[str]], raws: Sequence[RawText | None]
    ) -> list[RuledBoard]:
        """The model reads raw text a paragraph at a time, so that no span crosses a blank line."""
        texts = [[sequences[index] for index in indices] for indices in batch]
        if raws and self.span_labels:
            texts = [
                [
                    sequences[index][start:stop]
                    for index in indices
                    for start, stop in paragraphs(raws[index], len(sequences[index]))
                ]
                for indices in batch
            ]
        untuned = self._model.sequence_boards([text for own in texts for text in own])
        parts = untuned if self._tuning is None else self._tuning.boards(untuned)
        boards, stop = [], 0
        for indices, own in zip(batch, texts, strict=True):
            start, stop = stop, stop + len(own)
            fragments = own[0] if len(own) == 1 else [word for text in own for word in text]
            board = RuledBoard(indices, parts[start:stop], fragments, self.labels, self._rules)
            board.widening = self._widening
            if raws:
                board.raws = [raws[index] for index in indices]
                board.lengths = [len(sequences[index]) for index in indices]
            if parts is not untuned:
                board.untuned = untuned[start:stop]
            boards.append(board)
        return boards

    def reasons(self, board: RuledBoard, labels: list[int]) -> Reasons:
        own = labels if self._widening is None else self._widening.narrowed(labels)
        found = Reasons([], [])
        for part, (start, stop) in zip(
            board.untuned or board.parts, board.part_ranges(), strict=True
        ):
            if stop > start:
                self._add_reasons(found, board.fragments[start:stop], part, own[start:stop], start)
        for learned, links in board.links:
            found.far.extend(Reason(*f) for f in learned.fired_links(board.fragments, links, own))
        if self._widening is not None and self._widening.outside is None:
            added = {square for square, label in enumerate(labels) if label != own[square]}
            found = Reasons(*([r for r in each if added.isdisjoint(r.squares)] for each in found))
        found.far.extend(
            Reason(f"rule: {rule.name}", tuple(term.squares), term.weight)
            for rule, clues in board.rule_clues.items()
            for term in explain(board.scores, clues, labels, logits=True)
            if term.clue is not None
        )
        return found

    def _add_reasons(
        self,
        found: Reasons,
        fragments: Sequence[str],
        part: SequenceBoard,
        labels: list[int],
        start: int,
    ) -> None:
        reasons = self._model.reasons(fragments, part, labels)
        if self._tuning is not None:
            reasons = reasons + [Reason(*fired) for fired in self._tuning.fired(labels)]
        learned = {Reason(*fired) for clues, _ in self._learned for fired in clues.fired(labels)}
        for reason in reasons:
            squares = reason.squares
            near = squares and max(squares) - min(squares) < 2 and reason not in learned
            moved = tuple(start + square for square in squares)
            (found.near if near else found.far).append(Reason(reason.text, moved, reason.weight))
