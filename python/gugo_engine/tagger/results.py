"""From a batch's boards to a `Tagged` for each sequence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clues.board import Boards
from ..errors import GugoError
from ..text.document import Batch, RawText
from ..text.sequences import Groups
from .decoding import Decoder
from .probabilities import with_confidences, with_n_best
from .tagged import Tagged


def tagged_sequences(
    decoder: Decoder,
    sequences: list[list[str]],
    raws: Sequence[RawText | None],
    groups: Groups,
    confidence: bool,
    n_best: int | None,
) -> list[Tagged | GugoError]:
    """Each sequence's result, or its board's error."""
    found: list[Any] = [None] * len(sequences)
    for batch in decoder.pipeline.batches(sequences, groups, raws):
        boards = decoder.pipeline.boards(batch)
        batch.place(tagged_batch(decoder, batch, boards, confidence, n_best), found)
    return found


def tagged_batch(
    decoder: Decoder, batch: Batch, boards: Boards, confidence: bool, n_best: int | None
) -> Sequence[Tagged | GugoError]:
    """The same, in the batch's order."""
    labels, failed = decoder.labels(boards)
    rows = batch.split(labels.tolist())
    tagged = list(map(decoder.pipeline.describe, batch.sequences, rows, batch.raws))
    if confidence or n_best:
        tagged = _with_probabilities(tagged, boards, labels, failed, decoder, confidence, n_best)
    if not failed:
        return tagged
    owners = (number for number, document in enumerate(batch) for _ in document.indices)
    return list(map(failed.get, owners, tagged))


def _with_probabilities(
    tagged: list[Tagged],
    boards: Boards,
    labels: NDArray[np.int64],
    failed: dict[int, GugoError],
    decoder: Decoder,
    confidence: bool,
    n_best: int | None,
) -> list[Tagged]:
    """A board that fails joins `failed`."""
    found: list[Tagged] = []
    describe = decoder.pipeline.describe
    for number, board in enumerate(boards):
        own = tagged[len(found) : len(found) + len(board.document.indices)]
        row = labels[boards.starts[number] : boards.starts[number + 1]]
        try:
            if confidence and number not in failed:
                own = with_confidences(own, board, row, decoder, describe)
            if n_best and number not in failed:
                own = with_n_best(own, board, row, decoder, describe, n_best)
        except GugoError as error:
            failed[number] = decoder.failure(board.document, error)
        found += own
    return found
