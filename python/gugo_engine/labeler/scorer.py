"""A trained labeler's scorer: the chain over features of the text, and any network under it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..clues import Clues, Scheme
from ..clues.board import Board
from ..display.shown import Reason
from ..learn.clue_set import ClueSet
from ..learn.feature_dicts import check_keys
from ..tagger.scorer import Scorer, Sequences

if TYPE_CHECKING:
    from ..neural.priors import Priors


class ChainScorer(Scorer):
    """Every fragment must have the `feature_keys`; a string has only "text"."""

    def __init__(
        self, clues: ClueSet, priors: "Priors | None", feature_keys: tuple[str, ...]
    ) -> None:
        super().__init__(clues.labels, clues.scheme)
        self.clues, self.priors, self.feature_keys = clues, priors, feature_keys
        self.hub_commit = priors.encoder.commit if priors else None

    def boards(self, sequences: Sequences) -> list[Board]:
        check_keys(sequences, self.feature_keys)
        log_priors = self.priors.log_priors(sequences, self.clues.unit) if self.priors else None
        return self.clues.boards(sequences, log_priors)

    def reasons(self, fragments: Sequence[str], labels: list[int]) -> list[Reason]:
        found = [Reason(*fired) for fired in self.clues.fired(fragments, labels)]
        if self.scheme:
            found += self._broken_bans(Clues([Scheme(self.scheme)], self.labels), labels)
        return found
