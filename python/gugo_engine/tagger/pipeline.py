"""From the caller's inputs to boards: cut, score, add what was learned, and add the rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..clues import Clues
from ..clues.board import Boards, side_by_side
from ..text.batches import batch_ranges
from ..text.document import Batch, Document, RawText
from ..text.sequences import Groups, as_sequence, check_texts, documents, listed
from ..text.spans import span_labels
from ..text.words import word_offsets
from .scorer import Scorer
from .tagged import Describer

if TYPE_CHECKING:
    from ..learn.stage import Stage
    from ..rules.base import Rule
    from ..rules.collection import Rules
    from ..rules.span import SpanRule

BATCH_FRAGMENTS = 20_000  # Boards take far more room than their text, so few are held at once.

Inputs = Iterable[str | Sequence[str | Mapping[str, Any]] | RawText]


class Scored(NamedTuple):
    """What the model makes of a batch: a board for each part, and the links between them.

    `links` has each stage that makes any, with its clues for each document.
    """

    parts: Boards
    links: list[tuple[Stage, list[Clues]]]


class Pipeline:
    """A scorer, what was `learned` on top of it, in order, and the rules of one call.

    `labels` are the scorer's and then those that rules add; `span_marks` likewise.
    """

    def __init__(
        self, scorer: Scorer, learned: tuple[Stage, ...] = (), rule_sets: tuple[Rules, ...] = ()
    ) -> None:
        self.scorer, self.learned, self.rule_sets = scorer, learned, rule_sets
        self.labels = scorer.labels
        self.rules: tuple[Rule, ...] = ()
        self.checked_rules: list[SpanRule] = []
        if rule_sets:
            from ..rules.collection import checked, extended

            self.labels, self.rules = extended(rule_sets, scorer.labels, scorer.scheme)
            self.checked_rules = checked(self.rules)
        self.span_marks, self.widening = scorer.span_marks, None
        if self.labels != scorer.labels:
            from .widening import Widening  # It imports every kind of learned clue.

            self.widening = Widening(scorer.labels, self.labels)
            added = span_labels(self.labels).marks[len(scorer.labels) :]
            self.span_marks = self.span_marks and (*self.span_marks, *added)
        self.joins_documents = any(rule.spans_document for rule in self.rules) or any(
            stage.has_links for stage in learned
        )
        self.names = np.array(self.labels, object)  # So that one look-up names a whole batch.
        self.describe = Describer(self.labels, self.span_marks)
        self._text_reader = next((rule for rule in self.rules if rule.reads_text), None)

    def batches(
        self, sequences: list[list[str]], groups: Groups, raws: Sequence[RawText | None] = ()
    ) -> Iterable[Batch]:
        """Sequences share a document only where a rule or a learned link can join them."""
        if reader := self._text_reader:
            check_texts(sequences, f"the rule {reader.name!r} ({reader.place})")
        members = None if groups is None else documents(groups, len(sequences))
        members = members if self.joins_documents else None
        raws = raws or [None] * len(sequences)
        if members is None and not (self.span_marks and any(raw and raw.breaks for raw in raws)):
            runs = batch_ranges(list(map(len, sequences)), BATCH_FRAGMENTS)
            return [Batch(range(a, b), sequences[a:b], raws[a:b]) for a, b in runs]
        found = []
        for indices in members or documents(None, len(sequences)):
            own, texts = [sequences[k] for k in indices], [raws[k] for k in indices]
            parts = _paragraphs(own, texts) if self.span_marks else own
            found.append(Document(indices, own, texts, parts))
        runs = batch_ranges([len(each.fragments) for each in found], BATCH_FRAGMENTS)
        return [Batch.of(found[a:b]) for a, b in runs]

    def scored(self, batch: Batch) -> Scored:
        """Each learned stage reads the boards that the one before it left."""
        parts, links = Boards.of(self.scorer.boards(batch.parts)), []
        for stage in self.learned:
            parts = stage.boards(parts)
            if stage.has_links:
                links.append((stage, stage.links([each.fragments for each in batch], parts)))
        return Scored(parts, links)

    def without_rules(self, batch: Batch, scored: Scored | None = None) -> Boards:
        """A board for each document, with room for the labels that rules add."""
        boards, links = scored or self.scored(batch)
        if not batch.simple:
            boards = boards.merged(len(document.parts) for document in batch)
        for _, each in links:
            boards = boards.with_clues(each)
        if self.widening is not None:
            boards = Boards.of(map(self.widening.board, boards))
        boards.documents = batch
        return boards

    def boards(self, batch: Batch, scored: Scored | None = None) -> Boards:
        """A board for each document."""
        boards = self.without_rules(batch, scored)
        for rule in self._merged_rules:
            if not isinstance(rule, Clues):
                boards = boards.with_clues([self.rule_clues(rule, document) for document in batch])
            elif batch.simple and all(batch.sequences):
                boards = boards.with_clues(rule)
            else:
                boards = boards.with_clues([_on_each(rule, document) for document in batch])
        return boards

    def rule_clues(self, rule: Rule, document: Document) -> Clues:
        if rule.spans_document:
            return Clues(rule.clues(document.fragments, self.labels), self.labels)
        each = [
            Clues(rule.clues(sequence, self.labels, raw.gaps() if raw else None), self.labels)
            for sequence, raw in zip(document.sequences, document.raws, strict=True)
        ]
        return side_by_side(each, document.ranges())

    @cached_property
    def _merged_rules(self) -> list[Rule | Clues]:
        """The rules, with each run of those that are the same for any sequence compiled once."""
        merged: list[Rule | Clues] = []
        for same, run in groupby(self.rules, lambda r: r.constant and not r.spans_document):
            if same:
                merged.append(Clues([r.clues([""], self.labels) for r in run], self.labels))
            else:
                merged += run
        return merged


def cut_inputs(
    inputs: Inputs, cut: str = "punctuation", rule_sets: Sequence[Rules] = ()
) -> tuple[list[list[str]], list[RawText | None]]:
    """Each input's fragments and, where it is raw text, the text and its words' offsets."""
    sequences: list[list[str]] = []
    raws: list[RawText | None] = []
    for item in listed(inputs, "inputs", "a list, even of one text: [text]"):
        if isinstance(item, str):
            offsets = word_offsets(item, cut)
            for rules in () if cut == "whitespace" else rule_sets:
                offsets = rules.recut(item, offsets)
            item = RawText(item, offsets)
        if isinstance(item, RawText):
            text = item.text
            sequences.append([text[start:stop] for start, stop in item.offsets])
            raws.append(item)
        else:
            sequences.append(as_sequence(item, len(sequences)))
            raws.append(None)
    return sequences, raws


def _on_each(clues: Clues, document: Document) -> Clues:
    """The same clues on each sequence of a document that is not empty."""
    if not document.fragments:
        return Clues()
    return side_by_side([clues] * len(document.indices), document.ranges())


def _paragraphs(sequences: Sequence[list[str]], raws: Sequence[RawText | None]) -> list[list[str]]:
    """The sequences, each cut wherever its raw text has a blank line."""
    return [
        words[start:stop]
        for words, raw in zip(sequences, raws, strict=True)
        for start, stop in pairwise([0, *(raw.breaks if raw else ()), len(words)])
    ]
