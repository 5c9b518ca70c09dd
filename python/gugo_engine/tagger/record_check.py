"""`tag(check=...)`: each sequence's best labeling whose whole `Tagged` passes a user's function."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..clues.board import Board, Boards
from ..errors import BudgetError, GugoError, InputError
from ..text.document import Batch, RawText
from ..text.sequences import Groups
from .decoding import Decoded, Decoder
from .probabilities import probabilities
from .results import tagged_batch
from .tagged import Tagged


class _Outcome(NamedTuple):
    """One sequence's labelings that pass, best first, and how many were tried."""

    passing: list[NDArray[np.int64]]
    tried: int


class RecordCheck(NamedTuple):
    """Tries up to `budget` labelings of each sequence on `function`, in order of score."""

    decoder: Decoder
    function: Callable[[Tagged], object]
    budget: int

    def tagged_sequences(
        self,
        sequences: list[list[str]],
        raws: Sequence[RawText | None],
        groups: Groups,
        confidence: bool,
        n_best: int | None,
    ) -> list[Tagged | GugoError]:
        found: list[Any] = [None] * len(sequences)
        for batch in self.decoder.pipeline.batches(sequences, groups, raws):
            batch.place(self._tagged_batch(batch, confidence, n_best), found)
        return found

    def _tagged_batch(
        self, batch: Batch, confidence: bool, n_best: int | None
    ) -> Iterator[Tagged | GugoError]:
        """The probabilities are the model's, which knows nothing of the check: none is exact."""
        decoder, boards = self.decoder, self.decoder.pipeline.boards(batch)
        decoded, outcomes = decoder.labels(boards), []
        for number, board in enumerate(boards):
            labels = decoded.labels[boards.starts[number] : boards.starts[number + 1]]
            for place in range(len(board.document.indices)):
                failed = number in decoded.errors
                outcomes.append(
                    _Outcome([], 0) if failed else self._search(board, labels, place, n_best or 1)
                )
        results = tagged_batch(decoder, batch, boards, decoded, confidence)
        ranks = range(n_best or 0)
        others = [self._of_rank(rank, batch, boards, decoded, outcomes) for rank in ranks]
        for at, (result, (passing, tried)) in enumerate(zip(results, outcomes, strict=True)):
            if isinstance(result, Tagged):
                result = replace(result, check_passed=bool(passing), labelings_checked=tried)
                if confidence or n_best:
                    result = replace(result, confidences_exact=False)
                if n_best:
                    ranked = [each[at] for each in others[: len(passing)]]
                    result = replace(result, n_best=ranked, probability=others[0][at].probability)
            yield result

    def _search(self, board: Board, labels: NDArray[np.int64], place: int, wanted: int) -> _Outcome:
        """Leaves the first that passes in `labels`. A document's other sequences are held there."""
        start, stop = board.document.ranges()[place]
        best, passing, tried = labels[start:stop].copy(), [], 0
        ranked = self.decoder.checked(board).ranked(self.decoder.engine, labels, start, stop)
        others = (each[start:stop] for each in ranked if (each[start:stop] != best).any())
        try:
            for row in islice(chain([best], others), self.budget):
                tried += 1
                if self._passes(board.document.sequences[place], row, board.document.raws[place]):
                    passing.append(row)
                    if len(passing) == wanted:
                        break
        except BudgetError:  # The engine's own budget ended first, and the result says the same.
            pass
        labels[start:stop] = passing[0] if passing else best
        return _Outcome(passing, tried)

    def _passes(self, words: list[str], row: NDArray[np.int64], raw: RawText | None) -> bool:
        tagged: Tagged | GugoError = self.decoder.pipeline.describe(words, row.tolist(), raw)
        if self.decoder.inner is not None:
            (tagged,) = self.decoder.inner.added([tagged], [raw], self.decoder, False)
        try:
            return isinstance(tagged, Tagged) and bool(self.function(tagged))
        except Exception as error:
            name = getattr(self.function, "__qualname__", type(self.function).__name__)
            text = raw.text if raw else " ".join(words)
            raise InputError(
                f"check: {name} raised {error!r} on {text!r:.200}, with the fields"
                f" {getattr(tagged, 'fields', None)!r:.200}"
            ) from error

    def _of_rank(
        self, rank: int, batch: Batch, boards: Boards, decoded: Decoded, outcomes: list[_Outcome]
    ) -> list[Tagged]:
        """Each sequence's passing labeling of this rank, or its answer if it has too few."""
        rows = [
            passing[rank] if rank < len(passing) else row
            for row, (passing, _) in zip(batch.split(decoded.labels), outcomes, strict=True)
        ]
        ranked = Decoded(np.concatenate(rows), dict(decoded.errors))
        weighed = probabilities(self.decoder, batch, boards, ranked)
        describe = self.decoder.pipeline.describe
        return [
            replace(describe(words, row.tolist(), raw), probability=own.sequence if own else 0.0)
            for words, row, raw, own in zip(batch.sequences, rows, batch.raws, weighed, strict=True)
        ]
