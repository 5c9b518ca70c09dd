"""What MM-Tag's word LSTM reads: an encoder's vectors, or features whose vectors are learned."""

import hashlib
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
        """A feature seen once is left out, so training meets words as new as those to come.

        One that only a single sequence has is known by its hash, since it may be private.
        """
        own = {text: own_features(text, unit) for text in dict.fromkeys(chain(*sequences))}
        counts = Counter(name for text in chain(*sequences) for name in own[text])
        holders = Counter(chain(*({n for text in each for n in own[text]} for each in sequences)))
        kept = [name for name, times in counts.most_common(_MOST_FEATURES) if times > 1] or counts
        return cls([name if holders[name] > 1 else _hashed(name) for name in kept])

    def embed(
        self, sequences: Sequence[Sequence[str]], unit: str, report: Report | None = None
    ) -> list[Words]:
        rows = {text: self._rows_of(text, unit) for text in set(chain.from_iterable(sequences))}
        return [[rows[text] for text in sequence] for sequence in sequences]

    def _rows_of(self, text: str, unit: str) -> list[int]:
        names = (name if name in self._rows else _hashed(name) for name in own_features(text, unit))
        return [self._rows[name] for name in names if name in self._rows]


def _hashed(name: str) -> str:
    return hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).hexdigest()
