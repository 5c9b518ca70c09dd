"""Word vectors as dense features: a square reads its own, and part of each neighbour's."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import learning
from .features import Sequences, searchable
from .rows import VectorRows
from .vocabulary import has_text

NEIGHBOUR_SIZE = 24


class WordVectors:
    """A table of `(pieces, size)` whole numbers, which `scale` turns into vectors.

    The pieces of words lie end to end in `text`, as UTF-8; cpp/features/word_vectors.hpp says how a
    fragment is cut into them. `accents` is whether they have any.
    """

    def __init__(
        self,
        text: bytes,
        ends: NDArray[np.int64],
        table: NDArray[np.int8],
        scale: float,
        accents: bool,
    ) -> None:
        self.text, self.ends, self.table = text, ends, table
        self.scale, self.accents = scale, accents
        self.compiled = learning.WordVectors(text, ends, table, scale)

    def __reduce__(self) -> tuple[Any, ...]:
        return WordVectors, (self.text, self.ends, self.table, self.scale, self.accents)

    @cached_property
    def sizes(self) -> NDArray[np.int32]:
        """How much is read of a fragment's own vector, of the previous one's and of the next's."""
        own = self.table.shape[1]
        return np.array([own, min(own, NEIGHBOUR_SIZE), min(own, NEIGHBOUR_SIZE)], np.int32)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self.compiled.embed([searchable(text, self.accents) for text in texts])

    def rows(self, sequences: Sequences) -> VectorRows:
        """Beyond a sequence's ends, and for a feature dict with no text, the vectors are 0."""
        fragments = list(chain.from_iterable(sequences))
        numbers = {text: k for k, text in enumerate(dict.fromkeys(["", *fragments]))}
        own = np.fromiter(map(numbers.__getitem__, fragments), np.int32, len(fragments))
        rows = np.column_stack([own, np.roll(own, 1), np.roll(own, -1)])
        lengths = np.array([len(sequence) for sequence in sequences if sequence], np.int64)
        rows[lengths.cumsum() - lengths, 1] = rows[lengths.cumsum() - 1, 2] = 0
        rows[~has_text(fragments)] = 0
        return VectorRows(self.embed(list(numbers)), self.sizes, rows)
