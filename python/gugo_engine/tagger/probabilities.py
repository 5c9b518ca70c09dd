"""How likely a labeling is: as a whole, fragment by fragment and span by span."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..clues.board import Board
from ..errors import GugoError
from ..text.spans import span_labels
from .decoding import Decoder, succeeded
from .tagged import Describer, Tagged


class Probabilities(NamedTuple):
    """Of one sequence's labeling, summed over the labelings of the rest of its document.

    `spans` are those of the labeling, or its runs, from left to right. `exact` says that every
    number is within 0.001. `n_best` holds labelings, each with its probability.
    """

    sequence: float
    fragments: list[float]
    spans: list[float]
    exact: bool
    n_best: list[tuple[list[int], float]]


def probabilities(
    decoder: Decoder,
    boards: Sequence[Board],
    labelings: Sequence[NDArray[np.int64] | GugoError],
    n_best: int = 0,
) -> list[list[Probabilities] | GugoError]:
    """For each board and a labeling of it, which may be any: an entry for each of its sequences.

    An error in a labeling's place is passed on.
    """
    found: list[list[Probabilities] | GugoError] = []
    for board, labels in zip(boards, labelings, strict=True):
        try:
            found.append(
                labels
                if isinstance(labels, GugoError)
                else _weighed(decoder, board, labels, n_best)
            )
        except GugoError as error:
            found.append(decoder.failure(board.document, error))
    return found


def _weighed(
    decoder: Decoder, board: Board, labels: NDArray[np.int64], n_best: int
) -> list[Probabilities]:
    pipeline, document, seen = decoder.pipeline, board.document, decoder.seen(board)
    reader, engine = span_labels(tuple(pipeline.span_marks or pipeline.labels)), decoder.engine
    marks, breaks = [reader.labels[k] for k in labels], [a for a, b in document.part_ranges()]
    spans = [
        (first + start, first + stop, reader.type_names.index(kind))
        for first, last in pairwise([*breaks, len(marks)])
        for start, stop, kind in reader.spans(marks[first:last])
    ]
    ((marginals, of_spans),) = engine._marginals_with_spans(
        [seen.scores], seen.clues, [spans], reader.types, reader.joins, breaks=[breaks], logits=True
    )
    held = np.where(np.arange(seen.scores.shape[1]) == labels[:, None], seen.scores, -np.inf)

    def chance(start: int, own: NDArray[np.int64]) -> float:
        least = marginals.probabilities[start + np.arange(len(own)), own].min(initial=1)
        if least == 0 or not marginals.exact:
            return float(least)
        pinned = seen.scores.copy()
        rows = pinned[start : start + len(own)]
        rows[np.arange(rows.shape[1]) != own[:, None]] = -np.inf
        try:
            log_z = engine.marginals(pinned, seen.clues, logits=True).log_partition
        except GugoError:
            return 0.0
        return float(least) if log_z is None else math.exp(min(log_z - marginals.log_partition, 0))

    found = []
    for start, stop in document.ranges():
        free = np.concatenate([held[:start], seen.scores[start:stop], held[stop:]])
        others = engine.top_k(free, seen.clues, k=n_best, logits=True) if n_best else []
        found.append(
            Probabilities(
                chance(start, labels[start:stop]),
                marginals.probabilities[np.arange(start, stop), labels[start:stop]].tolist(),
                [
                    p
                    for span, p in zip(spans, of_spans.tolist(), strict=True)
                    if start <= span[0] < stop
                ],
                marginals.exact,
                [
                    (o.labels[start:stop].tolist(), chance(start, o.labels[start:stop]))
                    for o in others
                ],
            )
        )
    return found


def with_confidences(
    tagged: list[Tagged],
    board: Board,
    labels: NDArray[np.int64],
    decoder: Decoder,
    describe: Describer,
) -> list[Tagged]:
    """`tagged` has a result for each sequence of the board, which has these `labels`."""
    (found,) = succeeded(probabilities(decoder, [board], [labels]))
    return [
        replace(each._with_confidences(p.fragments, p.spans, p.exact), probability=p.sequence)
        for each, p in zip(tagged, found, strict=True)
    ]


def with_n_best(
    tagged: list[Tagged],
    board: Board,
    labels: NDArray[np.int64],
    decoder: Decoder,
    describe: Describer,
    k: int,
) -> list[Tagged]:
    (found,) = succeeded(probabilities(decoder, [board], [labels], k))
    return [
        replace(
            each,
            probability=p.sequence,
            confidences_exact=p.exact,
            n_best=[replace(describe(each.fragments, y, raw), probability=q) for y, q in p.n_best],
        )
        for each, raw, p in zip(tagged, board.document.raws, found, strict=True)
    ]
