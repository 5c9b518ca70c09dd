"""sklearn-crfsuite's calls and attributes, so that a program written for it can use `Labeler`."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ..learn.clue_set import MinedClue
from ..learn.feature_dicts import GIVEN
from ..tagger import Tagger
from ..tagger.scorer import Scorer

Items = Sequence[str | Mapping[str, Any]]


class _Weights(NamedTuple):
    states: dict[tuple[str, str], float]
    transitions: dict[tuple[str, str], float]
    attributes: list[str]


# Programs look weights up in a loop, and listing a model's clues may take seconds.
_WEIGHTS: WeakKeyDictionary[Scorer, _Weights] = WeakKeyDictionary()


class CRFsuiteMethods(Tagger):
    """As in sklearn-crfsuite, the attributes are None until the model is fitted."""

    mined_clues: Callable[[], list[MinedClue]]

    def predict_single(self, fragments: Items) -> list[str]:
        """One sequence's labels."""
        return self.predict([fragments])[0]

    def predict_marginals(self, fragments: Sequence[Items]) -> list[list[dict[str, float]]]:
        """`predict_proba`, with a dict from label to probability for each fragment."""
        names = self._pipeline(None).labels
        return [
            [dict(zip(names, row, strict=True)) for row in table.tolist()]
            for table in self.predict_proba(fragments)
        ]

    def predict_marginals_single(self, fragments: Items) -> list[dict[str, float]]:
        """One sequence's `predict_marginals`."""
        return self.predict_marginals([fragments])[0]

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """The weight of each (feature, label). `{"w": "Oslo"}` is the feature `w:Oslo`."""
        return weights.states if (weights := self._weights()) else None

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """The weight of each (label, next label), whatever the text."""
        return weights.transitions if (weights := self._weights()) else None

    @property
    def attributes_(self) -> list[str] | None:
        """The features that `state_features_` has weights for."""
        return weights.attributes if (weights := self._weights()) else None

    @property
    def num_attributes_(self) -> int | None:
        return len(weights.attributes) if (weights := self._weights()) else None

    def _weights(self) -> _Weights | None:
        if not hasattr(self, "_scorer"):
            return None
        if self._scorer not in _WEIGHTS:
            _WEIGHTS[self._scorer] = _chain_weights(self.mined_clues())
        return _WEIGHTS[self._scorer]


def _chain_weights(clues: list[MinedClue]) -> _Weights:
    """A clue on a set of labels, such as all those of one type, adds its weight to each."""
    states: dict[tuple[str, str], float] = defaultdict(float)
    transitions: dict[tuple[str, str], float] = defaultdict(float)
    for clue in clues:
        if clue.offsets == (0,) and clue.feature:  # A name that was withheld is empty.
            for label in clue.labels:
                states[clue.feature.removeprefix(GIVEN), label] += clue.weight
        elif clue.offsets == (0, 1) and clue.feature is None:
            transitions[clue.labels[0], clue.labels[1]] += clue.weight
    return _Weights(dict(states), dict(transitions), sorted({feature for feature, _ in states}))
