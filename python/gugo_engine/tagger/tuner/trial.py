"""Labeled text on a pipeline's boards, on which rules can be tried in and out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...clues.board import Board
from ...engine import Engine
from ...rules import Rule
from ...text.sequences import Groups
from ..decoding import Decoder, succeeded
from ..pipeline import Pipeline


class Trial:
    """`boards` have no rules yet. `gold` has a row for each, with -1 for unknown."""

    def __init__(
        self,
        pipeline: Pipeline,
        sequences: list[list[str]],
        groups: Groups,
        gold: Sequence[NDArray[np.int64]],
    ) -> None:
        self.pipeline = pipeline
        self.boards = [
            board
            for batch in pipeline.batches(sequences, groups)
            for board in map(pipeline.without_rules, batch, pipeline.scored(batch))
        ]
        self.gold = [np.concatenate([gold[i] for i in b.document.indices]) for b in self.boards]

    def ruled(self, number: int, rules: Iterable[Rule]) -> Board:
        board = self.boards[number]
        clues = [self.pipeline.rule_clues(rule, board.document) for rule in rules]
        return replace(board, clues=board.clues + clues)

    def touched_by(self, rule: Rule) -> list[int]:
        """The boards on which the rule lays a clue."""
        clues = (self.pipeline.rule_clues(rule, board.document) for board in self.boards)
        return [number for number, own in enumerate(clues) if own.items]

    def labels(
        self, numbers: Iterable[int] | None = None, without: Rule | None = None
    ) -> list[NDArray[np.int64]]:
        """Of these boards or of all, under the pipeline's rules but for one."""
        rules = [rule for rule in self.pipeline.rules if rule is not without]
        numbers = range(len(self.boards)) if numbers is None else numbers
        boards = [self.ruled(number, rules) for number in numbers]
        return succeeded(Decoder(self.pipeline, Engine()).labels(boards))
