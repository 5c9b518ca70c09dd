"""From a batch's boards to a `Tagged` for each sequence."""

from collections.abc import Sequence
from typing import Any

from ..clues.board import Boards
from ..errors import GugoError
from ..text.document import Batch, RawText
from ..text.sequences import Groups
from .decoding import Decoded, Decoder
from .probabilities import probabilities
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
        answer = decoder.labels(boards)
        batch.place(tagged_batch(decoder, batch, boards, answer, confidence, n_best), found)
    return found


def tagged_batch(
    decoder: Decoder,
    batch: Batch,
    boards: Boards,
    answer: Decoded,
    confidence: bool = False,
    n_best: int | None = None,
) -> Sequence[Tagged | GugoError]:
    """The same for an `answer` on the boards, in the batch's order."""
    describe = decoder.pipeline.describe
    tagged = list(map(describe, batch.sequences, batch.split(answer.labels.tolist()), batch.raws))
    if confidence or n_best:
        weighed = probabilities(decoder, batch, boards, answer, (n_best or 1) - 1)
        for each, found in zip(tagged, weighed, strict=True):
            if found is not None:
                describe.add_probabilities(each, found, confidence, bool(n_best))
    return list(map(answer.errors.get, batch.owners(), tagged)) if answer.errors else tagged
