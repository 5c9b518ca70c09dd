"""A labeler whose emission clues are summed into its scores, which leaves one set of clues.

Making each sequence's own clues costs several times what decoding it does. The default search
gives the same answers either way; the paper's search, rules and tuning may not.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clues.board import SequenceBoard
from ..engine import Engine
from ..errors import GugoError
from ..learn.clue_set import ClueSet
from ..learn.rows import Floats
from ..tagger import Tagger
from ..tagger.boards import BATCH_FRAGMENTS
from ..text.batches import in_batches
from ..text.sequences import Groups, documents

Sequences = Sequence[Sequence[str]]


class Summed(Tagger):
    def __init__(
        self, clues: ClueSet, log_priors: Callable[[Sequences], Floats | None], engine: Engine
    ) -> None:
        self.classes_, self._long_range = clues.labels, clues.long_range
        self._clues, self._log_priors, self._engine = clues, log_priors, engine

    def sequence_boards(self, fragments: Sequences) -> list[SequenceBoard]:
        """Their `priors` mean nothing."""
        return [SequenceBoard(rows, self._clues.shared, rows) for rows in self._scores(fragments)]

    def labels(self, sequences: list[list[str]], groups: Groups) -> list[list[str]]:
        if found := self._without_boards(self._engine.label_batch, sequences, groups):
            names = np.array(self.classes_, dtype=object)
            return [names[labeling.labels].tolist() for labeling in found]
        return self.predict(sequences, groups, search=self._engine)

    def marginals(self, sequences: list[list[str]], groups: Groups) -> list[NDArray[np.float64]]:
        if found := self._without_boards(self._engine.marginals_batch, sequences, groups):
            return [marginals.probabilities for marginals in found]
        return self.predict_proba(sequences, groups, search=self._engine)

    def _scores(self, sequences: Sequences) -> list[NDArray[np.float64]]:
        return self._clues.summed_scores(sequences, self._log_priors(sequences))

    def _without_boards(
        self, decode: Callable[..., list[Any]], sequences: list[list[str]], groups: Groups
    ) -> list[Any]:
        """Empty where boards are needed: for links, or to tell of a failure in the user's terms."""
        if self._long_range and self._long_range.has_links:
            return []
        if groups is not None:
            documents(groups, len(sequences))  # Raises unless there is one for each.
        found = []
        for batch in in_batches(sequences, map(len, sequences), BATCH_FRAGMENTS):
            found += decode(self._scores(batch), self._clues.shared, logits=True, errors="return")
        return [] if any(isinstance(result, GugoError) for result in found) else found
