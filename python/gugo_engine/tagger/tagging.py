"""Turns a batch of boards into a `Tagged` for each sequence, with what else was asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import GugoError
from .boards import RuledBoard
from .decoding import Decoder, Labels, failure
from .tagged import Describer, Tagged


@dataclass
class _Labeled:
    """A board, and its sequences' results so far or the error that ended them."""

    board: RuledBoard
    labels: Labels
    tagged: list[Tagged]
    error: GugoError | None = None


def tag_boards(
    boards: Sequence[RuledBoard],
    decoder: Decoder,
    describe: Describer,
    confidence: bool,
    n_best: int | None,
) -> Iterator[tuple[int, Tagged | GugoError]]:
    """Each sequence's index, and its result or its board's error."""
    found = []
    for board, labels in zip(boards, decoder.labels(boards), strict=True):
        if isinstance(labels, GugoError):
            found.append(_Labeled(board, np.empty(0, np.int64), [], labels))
        else:
            rows = (labels[start:stop] for start, stop in board.ranges())
            found.append(_Labeled(board, labels, list(_described(board, rows, describe))))
    if confidence:
        _add_confidences([each for each in found if not each.error], decoder, describe)
    for each in found:
        if n_best and not each.error:
            _add_n_best(each, decoder, describe, n_best)
        for at, index in enumerate(each.board.sequences):
            yield index, each.error or each.tagged[at]


def _described(board: RuledBoard, rows: Iterator[Labels], describe: Describer) -> Iterator[Tagged]:
    raws = board.raws or [None] * len(board.sequences)
    for (start, stop), labels, raw in zip(board.ranges(), rows, raws, strict=True):
        yield describe(board.fragments[start:stop], _names(board, labels), raw)


def _names(board: RuledBoard, labels: Labels) -> list[str]:
    return [board.labels[label] for label in labels.tolist()]


def _add_confidences(found: list[_Labeled], decoder: Decoder, describe: Describer) -> None:
    spans = [
        [
            (start + span.start, start + span.stop, span.type)
            for (start, _), tagged in zip(each.board.ranges(), each.tagged, strict=True)
            for span in tagged._stretches
        ]
        for each in found
    ]
    results = decoder.confidences([each.board for each in found], spans, describe.reader)
    for each, result in zip(found, results, strict=True):
        if isinstance(result, GugoError):
            each.error = result
            continue
        marginals, of_spans = result[0], iter(result[1].tolist())
        own = marginals.probabilities[np.arange(len(each.labels)), each.labels].tolist()
        each.tagged = [
            tagged._with_confidences(own[start:stop], of_spans, marginals.exact)
            for (start, stop), tagged in zip(each.board.ranges(), each.tagged, strict=True)
        ]


def _add_n_best(each: _Labeled, decoder: Decoder, describe: Describer, k: int) -> None:
    board = each.board
    try:
        for at, ranked in enumerate(decoder.ranked(board, each.labels, k)):
            best, raw = each.tagged[at], board.raws[at] if board.raws else None
            others = [
                replace(describe(best.fragments, _names(board, labels), raw), probability=share)
                for labels, share in ranked
            ]
            each.tagged[at] = replace(best, n_best=others)
    except GugoError as error:
        each.error = failure(board, error)
