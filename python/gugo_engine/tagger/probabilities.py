"""How likely a labeling is: as a whole, fragment by fragment and span by span.

The sums are in cpp/inference/weigher.hpp. Every number is summed over the labelings of the rest of
the document.
"""

from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..clues.board import Boards
from ..clues.opening_bias import unbiased
from ..errors import BudgetError, InfeasibleError
from ..text.document import Batch
from ..text.spans import SpanLabels
from .decoding import Decoded, Decoder


class Probabilities(NamedTuple):
    """Of one sequence's labeling.

    `spans` are those of its spans, or its runs, from left to right. `exact` says that every number
    is within 0.001. `rivals` are the likeliest other labelings, each with its probability.
    """

    sequence: float
    fragments: list[float]
    spans: list[float]
    exact: bool
    rivals: list[tuple[list[int], float]]


def probabilities(
    decoder: Decoder, batch: Batch, boards: Boards, given: Decoded, rivals: int = 0
) -> list[Probabilities | None]:
    """For each sequence of the batch. The labels may be any, and illegal ones get 0.

    The sequences of a board that is among `given.errors` get None, and one that fails joins those.
    """
    return _weighed(decoder, batch, boards, given, rivals, with_table=False)[0]


def label_probabilities(decoder: Decoder, batch: Batch, boards: Boards) -> NDArray[np.float64]:
    """The probability of each label of each fragment. Those of the answer are its confidences."""
    answer = decoder.labels(boards)
    _, table = _weighed(decoder, batch, boards, answer, 0, with_table=True)
    answer.checked()
    return table


def _weighed(
    decoder: Decoder, batch: Batch, boards: Boards, given: Decoded, rivals: int, with_table: bool
) -> tuple[list[Probabilities | None], NDArray[np.float64]]:
    sequences = list(accumulate(map(len, batch.sequences), initial=0))
    parts = sequences if batch.simple else list(accumulate(map(len, batch.parts), initial=0))
    boards = _believed(decoder, boards)
    estimated: set[int] = set()
    if decoder.checked_rules and len(boards):
        boards, estimated = _charged(decoder, boards, given, rivals)
    weighed, table, errors = _core.inference.weigh_rows(
        decoder.engine._options,
        *decoder.core_arguments(boards),
        _span_sets(decoder.pipeline.describe.reader),
        given.labels,
        sequences,
        parts,
        list(given.errors),
        min(rivals, 2**40),
        with_table,
    )
    for number, error in errors.items():
        given.errors.setdefault(number, decoder.failure(batch[number], error))
    found = [each and Probabilities._make(each) for each in weighed]
    if estimated:
        pairs = zip(found, batch.owners(), strict=True)
        found = [f._replace(exact=False) if f and k in estimated else f for f, k in pairs]
    return found, table


def _believed(decoder: Decoder, boards: Boards) -> Boards:
    """As much of the boards as the search sees, without any bias that was chosen for F1."""
    if decoder.search in ("argmax", "viterbi") and len(boards):
        boards = Boards.of(map(decoder.seen, boards))
    clues = boards.clues
    clues = list(map(unbiased, clues)) if isinstance(clues, list) else unbiased(clues)
    return Boards(boards.scores, boards.starts, clues, documents=boards.documents)


def _charged(
    decoder: Decoder, boards: Boards, given: Decoded, rivals: int
) -> tuple[Boards, set[int]]:
    """With a charge for each span that fails a check and matters to a sum or to a rival; and the
    boards that have too many such spans to check them all.
    """
    charged, estimated = [], set()
    for number, board in enumerate(boards):
        checked = decoder.checked(board)
        labels = given.labels[boards.starts[number] : boards.starts[number + 1]]
        try:
            if number not in given.errors:
                checked.finds_failure(labels)
                for start, stop in board.document.ranges() if rivals else ():
                    list(islice(checked.ranked(decoder.engine, labels, start, stop), rivals + 1))
                if not checked.check_likely_spans(decoder.engine):
                    estimated.add(number)
        except (BudgetError, InfeasibleError):  # The sum itself will report the second.
            estimated.add(number)
        charged.append(checked.board())
    return Boards.of(charged), estimated


@lru_cache(maxsize=16)
def _span_sets(labels: SpanLabels) -> "_core.inference.SpanSets":
    return _core.inference.SpanSets(labels.types, labels.joins)
