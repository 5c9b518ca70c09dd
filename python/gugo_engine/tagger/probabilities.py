"""Adds confidences, and the next best labelings, to one board's results."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..clues.board import Board
from ..errors import GugoError
from .decoding import Decoder
from .tagged import Describer, Tagged


def with_confidences(
    tagged: list[Tagged],
    board: Board,
    labels: NDArray[np.int64],
    decoder: Decoder,
    describe: Describer,
) -> list[Tagged]:
    """`tagged` has a result for each sequence of the board, which has these `labels`."""
    reader, ranges = describe.reader, board.document.ranges()
    spans = [
        (start + span.start, start + span.stop, reader.type_names.index(span.type))
        for (start, _), each in zip(ranges, tagged, strict=True)
        for span in each._stretches
    ]
    (found,) = decoder.engine._marginals_with_spans(
        spans=[spans],
        types=reader.types,
        joins=reader.joins,
        breaks=[[a for a, b in board.document.part_ranges() if 0 < a < b]],
        **decoder.arguments([board]),
    )
    if isinstance(found, GugoError):
        raise found
    marginals, of_spans = found[0], iter(found[1].tolist())
    own = marginals.probabilities[np.arange(len(labels)), labels].tolist()
    return [
        each._with_confidences(own[start:stop], of_spans, marginals.exact)
        for (start, stop), each in zip(ranges, tagged, strict=True)
    ]


def with_n_best(
    tagged: list[Tagged],
    board: Board,
    labels: NDArray[np.int64],
    decoder: Decoder,
    describe: Describer,
    k: int,
) -> list[Tagged]:
    """A document's other sequences are held at `labels`, so that all `k` differ in this one."""
    document, seen, engine = board.document, decoder.seen(board), decoder.engine
    held = np.where(np.arange(seen.scores.shape[1]) == labels[:, None], seen.scores, -np.inf)
    found = []
    for best, raw, (start, stop) in zip(tagged, document.raws, document.ranges(), strict=True):
        free = np.concatenate([held[:start], seen.scores[start:stop], held[stop:]])
        log_z = engine.marginals(free, seen.clues, logits=True).log_partition
        others = [
            replace(
                describe(best.fragments, each.labels[start:stop].tolist(), raw),
                probability=None if log_z is None else math.exp(min(each.score - log_z, 0)),
            )
            for each in engine.top_k(free, seen.clues, k=k, logits=True)
        ]
        found.append(replace(best, n_best=others))
    return found
