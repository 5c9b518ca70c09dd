"""Labeled text on a pipeline's boards, on which rules can be tried in and out."""

import copy
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...clues.board import Board, Boards
from ...engine import Engine
from ...learn.evidence import Evidence
from ...rules.base import Rule
from ...rules.collection import checked
from ...text.document import Document
from ..decoding import Decoder
from ..pipeline import Pipeline


class Trial:
    """`boards`, one for each passage, have no rules yet. `gold` has a row for each.

    The `gold` that is given has a row for each of the caller's sequences, with -1 for unknown.
    """

    def __init__(
        self, pipeline: Pipeline, evidence: Evidence, gold: Sequence[NDArray[np.int64]]
    ) -> None:
        self.pipeline = pipeline
        self.boards: list[Board] = []
        for passage in evidence.passages:
            indices = [example.source for example in passage.examples]
            words = [example.fragments for example in passage.examples]
            document = Document(indices, words, [None] * len(words), words)
            board = replace(passage.board, document=document)
            self.boards.append(pipeline.widening.board(board) if pipeline.widening else board)
        self.gold = [np.concatenate([gold[i] for i in b.document.indices]) for b in self.boards]

    def ruled(self, number: int, rules: Iterable[Rule]) -> Board:
        board = self.boards[number]
        clues = [self.pipeline.rule_clues(rule, board.document) for rule in rules]
        return replace(board, clues=board.clues + clues)

    def touched_by(self, rule: Rule) -> list[int]:
        """The boards on which the rule lays a clue."""
        clues = (self.pipeline.rule_clues(rule, board.document) for board in self.boards)
        return [number for number, own in enumerate(clues) if own.items or rule.check_name]

    def labels(
        self, numbers: Iterable[int] | None = None, without: Collection[str] = ()
    ) -> list[NDArray[np.int64]]:
        """Of these boards or of all, under the pipeline's rules but for those with these keys."""
        pipeline = copy.copy(self.pipeline)
        rules = [rule for rule in pipeline.rules if rule.key not in without]
        pipeline.checked_rules = checked(rules)
        numbers = range(len(self.boards)) if numbers is None else numbers
        boards = Boards.of(self.ruled(number, rules) for number in numbers)
        labels = Decoder(pipeline, Engine()).labels(boards).checked()
        return np.split(labels, boards.starts[1:])[:-1]
