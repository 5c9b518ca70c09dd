"""Puts boards to the engine, and tells its failures in terms of the user's text and rules."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import Board
from ..engine import Engine
from ..engine.results import Labeling, Marginals
from ..errors import GugoError, InfeasibleError
from ..rules import Rule
from ..text.document import Document
from .pipeline import Pipeline

Result = TypeVar("Result")


class Decoder(NamedTuple):
    """An engine for a pipeline's boards. The "argmax" `search` sees only the priors, and "viterbi"
    only the chain.

    Each method puts a failed board's error in its place.
    """

    pipeline: Pipeline
    engine: Engine
    search: object = None

    def labelings(self, boards: Sequence[Board]) -> list[Labeling | GugoError]:
        seen = [board.as_in_the_paper() for board in boards] if self.engine._paper else boards
        return self.told(boards, self.engine.label_batch(**self.arguments(seen)))

    def labels(self, boards: Sequence[Board]) -> list[NDArray[np.int64] | GugoError]:
        if self.search == "argmax":
            return [board.probabilities().argmax(axis=1) for board in boards]
        return [r if isinstance(r, GugoError) else r.labels for r in self.labelings(boards)]

    def marginals(self, boards: Sequence[Board]) -> list[Marginals | GugoError]:
        return self.told(boards, self.engine.marginals_batch(**self.arguments(boards)))

    def seen(self, board: Board) -> Board:
        """As much of a board as the search sees."""
        if self.search == "argmax":
            with np.errstate(divide="ignore"):
                return Board(np.log(board.probabilities()), Clues())
        return Board(board.scores, board.clues.chain()) if self.search == "viterbi" else board

    def arguments(self, boards: Sequence[Board]) -> dict[str, Any]:
        """What each of the engine's calls for a batch takes."""
        boards = list(map(self.seen, boards))
        shared = bool(boards) and all(board.clues is boards[0].clues for board in boards)
        return {
            "priors": [board.scores for board in boards],
            "clues": boards[0].clues if shared else None,
            "each": None if shared else [board.clues for board in boards],
            "logits": True,
            "errors": "return",
        }

    def told(self, boards: Sequence[Board], results: Sequence[Any]) -> list[Any]:
        """`results`, with each error in the user's terms."""
        return [
            self.failure(board.document, result) if isinstance(result, GugoError) else result
            for board, result in zip(boards, results, strict=True)
        ]

    def failure(self, document: Document, error: GugoError) -> GugoError:
        """The engine's error in the user's terms. Its `sequences` are those of the document."""
        what = "the sequence" if len(document.indices) == 1 else "the document"
        where = f"{what} that starts {' '.join(document.fragments[:8])[:60]!r}"
        cause = re.sub(r"^sequence \d+: ", "", str(error))  # That number counts a batch's boards.
        message = f"{where}: {cause}"
        if isinstance(error, InfeasibleError) and (culprits := self._conflict(document)):
            named = "; ".join(f"{rule.name!r} ({rule.place})" for rule in culprits)
            message = (
                f"no labeling of {where} obeys {named}. Give a rule a number as its weight, "
                "so that it can yield"
            )
        told = type(error)(message)
        told.sequences = tuple(document.indices)
        return told

    def _conflict(self, document: Document) -> list[Rule]:
        """Hard rules that are still proved infeasible together once every other is dropped."""
        pipeline = self.pipeline
        board = pipeline.without_rules(document, pipeline.scored([document])[0])
        hard = (rule for rule in pipeline.rules if math.isinf(rule.weight))
        kept = {rule: pipeline.rule_clues(rule, document) for rule in hard}
        for rule in list(kept):
            others = [clues for other, clues in kept.items() if other is not rule]
            try:
                Engine().label(board.scores, [board.clues, *others], logits=True)
            except InfeasibleError:
                del kept[rule]
            except GugoError:
                continue
        return list(kept)


def succeeded(results: Sequence[Result | GugoError]) -> list[Result]:
    """`results`, if none is an error; else the first is raised."""
    kept = [result for result in results if not isinstance(result, GugoError)]
    if len(kept) < len(results):
        raise next(result for result in results if isinstance(result, GugoError))
    return kept
