"""From the caller's inputs to boards: cut, score, add what was learned, and add the rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from ..clues import Clues
from ..clues.board import Board, end_to_end, side_by_side
from ..rules import Rule, Rules, extended
from ..text.batches import in_batches
from ..text.document import Document, RawText
from ..text.sequences import Groups, as_sequences, check_texts, documents, listed
from ..text.spans import span_labels
from ..text.words import paragraph_starts, word_offsets
from .scorer import Scorer

if TYPE_CHECKING:
    from ..learn.long_range.model import LongRange
    from .learned import Learned

BATCH_FRAGMENTS = 20_000  # Boards take far more room than their text, so few are held at once.

Inputs = Iterable[str | Sequence[str | Mapping[str, Any]] | RawText]


class Scored(NamedTuple):
    """What the model makes of a document: a board for each part, and the links between them."""

    parts: list[Board]
    links: list[tuple["LongRange", Clues]]  # Each with what made it.


class Pipeline:
    """A scorer, what was `learned` on top of it, in order, and the rules of one call.

    `labels` are the scorer's and then those that rules add; `span_marks` likewise.
    """

    def __init__(
        self, scorer: Scorer, learned: tuple["Learned", ...] = (), rule_sets: tuple[Rules, ...] = ()
    ) -> None:
        self.scorer, self.learned, self.rule_sets = scorer, learned, rule_sets
        self.labels, self.rules = extended(rule_sets, scorer.labels, scorer.scheme)
        self.span_marks, self.widening = scorer.span_marks, None
        if self.labels != scorer.labels:
            from .widening import Widening  # It imports every kind of learned clue.

            self.widening = Widening(scorer.labels, self.labels)
            added = span_labels(self.labels).marks[len(scorer.labels) :]
            self.span_marks = self.span_marks and (*self.span_marks, *added)
        self.joins_documents = any(rule.spans_document for rule in self.rules) or any(
            stage.has_links for stage in learned
        )
        self._merged: list[Rule | Clues] | None = None

    def batches(
        self, sequences: list[list[str]], groups: Groups, raws: Sequence[RawText | None] = ()
    ) -> Iterator[list[Document]]:
        """Sequences share a document only where a rule or a learned link can join them."""
        if reader := next((rule for rule in self.rules if rule.reads_text), None):
            check_texts(sequences, f"the rule {reader.name!r} ({reader.place})")
        members = documents(groups, len(sequences))
        if groups is not None and not self.joins_documents:
            members = documents(None, len(sequences))
        found = []
        for indices in members:
            own = [sequences[index] for index in indices]
            texts = [raws[index] for index in indices] if raws else [None] * len(own)
            parts = _paragraphs(own, texts) if raws and self.span_marks else own
            found.append(Document(indices, own, texts, parts))
        return in_batches(found, (len(each.fragments) for each in found), BATCH_FRAGMENTS)

    def boards(self, batch: Sequence[Document]) -> list[Board]:
        return list(map(self.board, batch, self.scored(batch)))

    def scored(self, batch: Sequence[Document]) -> list[Scored]:
        """Each learned stage reads the boards that the one before it left."""
        boards = self.scorer.boards([part for document in batch for part in document.parts])
        found = [Scored([], []) for _ in batch]
        for stage in self.learned:
            boards = stage.boards(boards)
            if stage.has_links:
                read = zip((d.fragments for d in batch), _dealt(boards, batch), strict=True)
                for scored, links in zip(found, stage.links(list(read)), strict=True):
                    scored.links.append((stage, links))
        for scored, parts in zip(found, _dealt(boards, batch), strict=True):
            scored.parts.extend(parts)
        return found

    def without_rules(self, document: Document, scored: Scored) -> Board:
        """The document's one board. It has room for the labels that rules add."""
        parts = scored.parts
        board = parts[0] if len(parts) == 1 else end_to_end(parts, document.part_ranges())
        clues = board.clues
        for _, links in scored.links:
            clues += links
        board = Board(board.scores, clues, board.priors, board.emissions, document)
        return board if self.widening is None else self.widening.board(board)

    def board(self, document: Document, scored: Scored) -> Board:
        board = self.without_rules(document, scored)
        for rule in self._merged_rules():
            if isinstance(rule, Rule):
                board.clues += self.rule_clues(rule, document)
            elif document.fragments:
                board.clues += side_by_side([rule] * len(document.indices), document.ranges())
        return board

    def rule_clues(self, rule: Rule, document: Document) -> Clues:
        if rule.spans_document:
            return Clues(rule.clues(document.fragments, self.labels), self.labels)
        each = [
            Clues(rule.clues(sequence, self.labels, raw.gaps() if raw else None), self.labels)
            for sequence, raw in zip(document.sequences, document.raws, strict=True)
        ]
        return side_by_side(each, document.ranges())

    def _merged_rules(self) -> list[Rule | Clues]:
        """The rules, with each run of those that are the same for any sequence compiled once."""
        if self._merged is None:
            merged: list[Rule | Clues] = []
            for same, run in groupby(self.rules, lambda r: r.constant and not r.spans_document):
                if same:
                    merged.append(Clues([r.clues([""], self.labels) for r in run], self.labels))
                else:
                    merged += run
            self._merged = merged
        return self._merged


def cut_inputs(
    inputs: Inputs, cut: str = "punctuation", rule_sets: Sequence[Rules] = ()
) -> tuple[list[list[str]], list[RawText | None]]:
    """Each input's fragments and, where it is raw text, the text and its words' offsets."""

    def raw_text(item: object) -> RawText | None:
        if not isinstance(item, str):
            return item if isinstance(item, RawText) else None
        offsets = word_offsets(item, cut)
        for rules in () if cut == "whitespace" else rule_sets:
            offsets = rules.recut(item, offsets)
        return RawText(item, offsets)

    items = listed(inputs, "inputs", "a list, even of one text: [text]")
    raws = list(map(raw_text, items))
    sequences = as_sequences(
        item if raw is None else [raw.text[start:stop] for start, stop in raw.offsets]
        for item, raw in zip(items, raws, strict=True)
    )
    return sequences, raws


def _paragraphs(sequences: Sequence[list[str]], raws: Sequence[RawText | None]) -> list[list[str]]:
    """The sequences, each cut wherever its raw text has a blank line."""
    return [
        words[start:stop]
        for words, raw in zip(sequences, raws, strict=True)
        for start, stop in pairwise([0, *(paragraph_starts(*raw) if raw else ()), len(words)])
    ]


def _dealt(boards: list[Board], batch: Sequence[Document]) -> Iterator[list[Board]]:
    """The boards of each document's parts."""
    rest = iter(boards)
    return (list(islice(rest, len(document.parts))) for document in batch)
