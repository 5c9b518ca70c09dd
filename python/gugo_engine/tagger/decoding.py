"""Puts boards to the engine, and tells its failures in terms of the user's text and rules."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..clues import Clues
from ..clues.board import Board, Boards
from ..clues.collection import Compiled
from ..engine import Engine
from ..engine.options import usable_cores
from ..engine.results import Labeling
from ..errors import BudgetError, GugoError, InfeasibleError
from ..text.document import Batch, Document
from .pipeline import Pipeline

if TYPE_CHECKING:
    from ..rules.base import Rule
    from ..rules.span import SpanRule
    from .inner import InnerLayers
    from .span_checks import CheckedBoard

Result = TypeVar("Result")


class Decoded(NamedTuple):
    """The labels of a batch's boards, end to end, and the error of each board that failed."""

    labels: NDArray[np.int64]
    errors: dict[int, GugoError]

    def checked(self) -> NDArray[np.int64]:
        """`labels`, if no board failed; else the first error is raised."""
        if self.errors:
            raise self.errors[min(self.errors)]
        return self.labels


class Decoder(NamedTuple):
    """An engine for a pipeline's boards. The "argmax" `search` sees only the priors, or the scores
    of a model that has none, and "viterbi" sees only the chain.

    A method that gives a list puts a failed board's error in its place.
    """

    pipeline: Pipeline
    engine: Engine
    search: object = None
    inner: InnerLayers | None = None  # Where spans nest.

    def labels(self, boards: Boards) -> Decoded:
        if self.search == "argmax":
            alone = boards.scores if boards.priors is None else boards.priors
            return Decoded(alone.argmax(axis=1), {})
        seen = boards
        if self.engine._paper:
            seen = Boards.of(board.as_in_the_paper() for board in seen)
        if self.search == "viterbi":
            seen = Boards.of(map(self.seen, seen))
        labels, errors = _core.label_rows(self.engine._options, *self.core_arguments(seen))
        for number in errors:
            errors[number] = self.failure(boards[number].document, errors[number])
        for number in range(len(boards)) if self.checked_rules else ():
            own = labels[boards.starts[number] : boards.starts[number + 1]]
            checked = self.checked(boards[number])
            if number not in errors and checked.finds_failure(own):
                found = self._best(checked)
                if isinstance(found, GugoError):
                    errors[number] = found
                else:
                    own[:] = found.labels
        return Decoded(labels, errors)

    def core_arguments(
        self, boards: Boards
    ) -> tuple[object, list[int], Compiled, list[Compiled] | None, int]:
        """For the core: the scores, starts, shared clues, each board's clues, and threads."""
        scores, starts, clues = boards.scores, boards.starts, boards.clues
        threads = (self.engine._settings["threads"] or usable_cores()) if len(starts) > 2 else 1
        if isinstance(clues, list):
            return scores, starts, (), [own._compiled for own in clues], threads
        return scores, starts, clues._compiled, None, threads

    def labelings(self, boards: Sequence[Board]) -> list[Labeling | GugoError]:
        if self.checked_rules:
            return [self._best(self.checked(board)) for board in boards]
        seen = [board.as_in_the_paper() for board in boards] if self.engine._paper else boards
        return self.told(boards, self.engine.label_batch(**self.arguments(seen)))

    @property
    def checked_rules(self) -> Sequence[SpanRule]:
        """The rules with a check that this search obeys."""
        return () if self.search in ("argmax", "viterbi") else self.pipeline.checked_rules

    def checked(self, board: Board) -> CheckedBoard:
        from .span_checks import CheckedBoard

        seen = replace(self.seen(board), document=board.document)
        return CheckedBoard(seen, self.checked_rules, self.pipeline.labels)

    def _best(self, checked: CheckedBoard) -> Labeling | GugoError:
        try:
            return checked.best(self.engine)
        except (BudgetError, InfeasibleError) as error:
            return self.failure(checked.board().document, error)

    def seen(self, board: Board) -> Board:
        """As much of a board as the search sees."""
        if self.search == "argmax":
            with np.errstate(divide="ignore"):
                return Board(
                    board.scores if board.priors is None else np.log(board.priors), Clues()
                )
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
        board = pipeline.without_rules(Batch.of([document]))[0]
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
    for result in results:
        if isinstance(result, GugoError):
            raise result
    return cast("list[Result]", results)
