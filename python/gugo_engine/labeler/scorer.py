"""A trained labeler's scorer: the chain over features of the text, and any network under it."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from .._core import learning
from ..clues import Clues, Scheme
from ..clues.board import Boards
from ..display.shown import Reason
from ..files.storage import Folder
from ..learn.clue_set import ClueSet
from ..learn.feature_dicts import check_keys, given_features
from ..learn.features import PLACES, WORD_TEMPLATES, aspects
from ..learn.rows import NO_VALUES
from ..tagger.scorer import Scorer, Sequences
from ..text.sequences import Featured

if TYPE_CHECKING:
    from ..neural.priors import Priors


class ChainScorer(Scorer):
    """Every fragment must have the `feature_keys`; a string has only "text"."""

    def __init__(
        self,
        clues: ClueSet,
        priors: "Priors | None",
        feature_keys: tuple[str, ...],
        encoder: Folder | None,
    ) -> None:
        super().__init__(clues.labels, clues.scheme)
        self.clues, self.priors, self.feature_keys = clues, priors, feature_keys
        self.encoder = priors.encoder.name if priors else encoder and str(encoder)
        self.hub_commit = priors.encoder.commit if priors else None

    def boards(self, sequences: Sequences) -> Boards:
        if self._word_scorer is not None:
            scores, starts = self._word_scorer.scores(list(sequences))
            return Boards(scores, starts, self.clues.shared, None, scores)
        check_keys(sequences, self.feature_keys)
        log_priors = self.priors.log_priors(sequences, self.clues.unit) if self.priors else None
        return self.clues.boards(sequences, log_priors)

    def reasons(self, fragments: Sequence[str], labels: list[int]) -> list[Reason]:
        found = [Reason(*fired) for fired in self.clues.fired(fragments, labels)]
        if self.scheme:
            found += self._broken_bans(Clues([Scheme(self.scheme)], self.labels), labels)
        return found

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_word_scorer"}

    @cached_property
    def _word_scorer(self) -> learning.WordScorer | None:
        """The quick way to the same scores as `ClueSet.boards`, for words with no network."""
        chain, vocabulary, vectors = self.clues.chain, self.clues.vocabulary, self.clues.vectors
        if self.priors or self.clues.unit != "word" or len(chain.conditioned):
            return None
        return learning.WordScorer(
            index=vocabulary.index,
            weights=chain.compiled[0],
            vectors=vectors.compiled if vectors else None,
            vector_weights=NO_VALUES if chain.vector_weights is None else chain.vector_weights,
            bias=chain.bias,
            templates=WORD_TEMPLATES,
            places=vocabulary.numbers(PLACES),
            aspects=partial(aspects, accents=not vectors or vectors.accents),
            featured=Featured,
            given_features=given_features,
            check=partial(check_keys, keys=self.feature_keys),
            keys=self.feature_keys,
        )
