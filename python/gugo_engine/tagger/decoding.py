"""Puts boards to the engine, and tells its failures in terms of the user's text and rules."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..engine import Engine
from ..engine.results import Labeling, Marginals
from ..errors import GugoError, InfeasibleError
from ..rules import Rule
from ..text.spans import Span, SpanLabels
from .boards import RuledBoard

Result = TypeVar("Result")
Labels = NDArray[np.int64]


class Decoder(NamedTuple):
    """An engine, and what it sees of a board: "argmax" the priors, "viterbi" the chain, or all.

    The methods that take several boards put a failed board's error in its place.
    """

    engine: Engine
    search: object = None

    def labelings(self, boards: Sequence[RuledBoard]) -> list[Labeling | GugoError]:
        return _named(boards, self.engine.label_batch(**self._batch(boards)))

    def labels(self, boards: Sequence[RuledBoard]) -> list[Labels | GugoError]:
        if self.search == "argmax":
            return [board.priors.argmax(axis=1) for board in boards]
        return [r if isinstance(r, GugoError) else r.labels for r in self.labelings(boards)]

    def marginals(self, boards: Sequence[RuledBoard]) -> list[Marginals | GugoError]:
        return _named(boards, self.engine.marginals_batch(**self._batch(boards)))

    def confidences(
        self, boards: Sequence[RuledBoard], spans: Sequence[Sequence[Span]], reader: SpanLabels
    ) -> list[tuple[Marginals, NDArray[np.float64]] | GugoError]:
        """Each board's marginals, and the probability of each of its `spans`."""
        number = {name: at for at, name in enumerate(reader.type_names)}
        found = self.engine._marginals_with_spans(
            spans=[[(start, stop, number[kind]) for start, stop, kind in each] for each in spans],
            types=reader.types,
            joins=reader.joins,
            breaks=[[a for a, b in board.part_ranges() if 0 < a < b] for board in boards],
            **self._batch(boards),
        )
        return _named(boards, found)

    def ranked(
        self, board: RuledBoard, labels: Labels, k: int
    ) -> Iterator[list[tuple[Labels, float | None]]]:
        """Each sequence's `k` best labelings and their probabilities; None where Z is not exact.

        The other sequences of a document are held at `labels`, so that all `k` differ in this one.
        """
        scores, clues = self._scores(board), self._clues(board)
        held = np.where(np.arange(scores.shape[1]) == labels[:, None], scores, -np.inf)
        for start, stop in board.ranges():
            free = np.concatenate([held[:start], scores[start:stop], held[stop:]])
            log_z = self.engine.marginals(free, clues, logits=True).log_partition
            yield [
                (
                    each.labels[start:stop],
                    None if log_z is None else math.exp(min(each.score - log_z, 0)),
                )
                for each in self.engine.top_k(free, clues, k=k, logits=True)
            ]

    def _batch(self, boards: Sequence[RuledBoard]) -> dict[str, Any]:
        each = list(map(self._clues, boards))
        shared = bool(each) and all(clues is each[0] for clues in each)
        return {
            "priors": list(map(self._scores, boards)),
            "clues": each[0] if shared else None,
            "each": None if shared else each,
            "logits": True,
            "errors": "return",
        }

    def _scores(self, board: RuledBoard) -> NDArray[np.floating]:
        if self.search != "argmax":
            return board.scores
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(board.priors))

    def _clues(self, board: RuledBoard) -> Clues | None:
        if self.search == "argmax":
            return None
        return board.clues.chain() if self.search == "viterbi" else board.clues


def succeeded(results: Sequence[Result | GugoError]) -> list[Result]:
    """`results`, if none is an error; else the first is raised."""
    kept = [result for result in results if not isinstance(result, GugoError)]
    if len(kept) < len(results):
        raise next(result for result in results if isinstance(result, GugoError))
    return kept


def _named(boards: Sequence[RuledBoard], results: Sequence[Any]) -> list[Any]:
    return [
        failure(board, result) if isinstance(result, GugoError) else result
        for board, result in zip(boards, results, strict=True)
    ]


def failure(board: RuledBoard, error: GugoError) -> GugoError:
    """The engine's error in the user's terms. Its `sequences` are those of the board."""
    what = "the sequence" if len(board.sequences) == 1 else "the document"
    where = f"{what} that starts {' '.join(board.fragments[:8])[:60]!r}"
    cause = re.sub(r"^sequence \d+: ", "", str(error))  # That number counts a batch's boards.
    message = f"{where}: {cause}"
    if isinstance(error, InfeasibleError) and (culprits := _conflict(board)):
        named = "; ".join(f"{rule.name!r} ({rule.place})" for rule in culprits)
        message = (
            f"no labeling of {where} obeys {named}. Give a rule a number as its weight, "
            "so that it can yield"
        )
    told = type(error)(message)
    told.sequences = tuple(board.sequences)
    return told


def _conflict(board: RuledBoard) -> list[Rule]:
    """Hard rules that are still proved infeasible together once every other is dropped."""
    kept = [rule for rule in board.rules if math.isinf(rule.weight)]
    for rule in list(kept):
        others = [board.rule_clues[other] for other in kept if other is not rule]
        try:
            Engine().label(board.scores, [board.model_clues, *others], logits=True)
        except InfeasibleError:
            kept.remove(rule)
        except GugoError:
            continue
    return kept
