"""What MM-Tag's word LSTM reads: an encoder's vectors, or features whose vectors are learned."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Self

from ..learn.features import own_features
from ..neural.encoder import Report
from .network import Words

LEARNED_DIMENSION = 64
_MOST_FEATURES = 100_000  # 26 MB of vectors, which each step of training updates whole.


class Vocabulary:
    """A fragment's vector is the mean of its own features' vectors: it sees no other fragment."""

    def __init__(self, features: Sequence[str]) -> None:
        self.features = list(features)
        self._rows = {feature: row for row, feature in enumerate(features)}

    @classmethod
    def count(cls, sequences: Sequence[Sequence[str]], unit: str) -> Self:
        """A feature seen once is left out, so training meets words as new as those to come."""
        counts: Counter[str] = Counter()
        for text, times in Counter(chain.from_iterable(sequences)).items():
            counts.update(dict.fromkeys(own_features(text, unit), times))
        common = counts.most_common(_MOST_FEATURES)
        return cls([feature for feature, times in common if times > 1] or list(counts))

    def embed(
        self, sequences: Sequence[Sequence[str]], unit: str, report: Report | None = None
    ) -> list[Words]:
        rows = {
            text: [self._rows[name] for name in own_features(text, unit) if name in self._rows]
            for text in set(chain.from_iterable(sequences))
        }
        return [[rows[text] for text in sequence] for sequence in sequences]
