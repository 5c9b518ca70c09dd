"""A transformers model as a scorer: its logits, and the transitions of any CRF that it has."""

from collections.abc import Sequence

from ..clues import Clues
from ..tagger.scorer import LogitScorer
from .model import HubModel


class HubScorer(LogitScorer):
    """`with_crf` adds the model's CRF, which is read anew in each call, like its other weights."""

    def __init__(
        self, model: HubModel, labels: Sequence[str], scheme: str, guessed: bool, with_crf: bool
    ) -> None:
        super().__init__(model, labels, scheme, guessed)
        self._model, self.with_crf, self.hub_commit = model, with_crf, model.classifier.commit

    def own_clues(self) -> Clues | None:
        return self._model.classifier.crf() if self.with_crf else None
