"""Numbers for features, and each fragment's features as rows of those numbers."""

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import learning
from ..text.sequences import Featured
from .feature_dicts import given_features
from .features import FARTHEST_POSITION, WORD_TEMPLATES, Sequences, aspects, text_features
from .rows import Indices, Rows

_PLACES = [f"from-{end}={k + 1}" for k in range(FARTHEST_POSITION) for end in ("start", "end")]


class Vocabulary:
    """The features that a model knows. Their names lie end to end in `text`, as UTF-8."""

    def __init__(self, text: bytes, ends: Indices) -> None:
        self.text, self.ends = text, ends
        self._index = learning.FeatureIndex(text, ends)

    @classmethod
    def of(cls, sequences: Sequences, unit: str) -> tuple["Vocabulary", Rows]:
        """All the features of these sequences, and their rows."""
        index = _empty_index()
        rows = _rows(index, sequences, unit, grow=True).compact()
        return cls(*index.names()), rows

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, number: int) -> str:
        name = self.text[self.ends[number - 1] if number else 0 : self.ends[number]]
        try:
            return name.decode(errors="surrogatepass")
        except UnicodeDecodeError:  # Only a file made by hand has such a name, which never fires.
            return name.decode(errors="replace")

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.text, self.ends)

    def rows(self, sequences: Sequences, unit: str) -> Rows:
        """A row for each fragment of each sequence. A feature that is not known is -1."""
        return _rows(self._index, sequences, unit, grow=False)

    def has_any(self, names: list[str]) -> bool:
        return bool((self._index.numbers(names, False) >= 0).any())

    def having(self, templates: Container[str]) -> NDArray[np.bool_]:
        """(F,): whether each feature is of one of these templates."""
        return np.array([self[k].partition("=")[0] in templates for k in range(len(self))], bool)

    def select(self, kept: NDArray[np.bool_]) -> "Vocabulary":
        sizes = np.diff(self.ends, prepend=0)
        text = np.frombuffer(self.text, np.uint8)[np.repeat(kept, sizes)]
        return Vocabulary(text.tobytes(), sizes[kept].cumsum())


def extract(sequence: Sequence[str], unit: str) -> list[tuple[str, ...]]:
    """The names of each fragment's features, none of them twice."""
    vocabulary, rows = Vocabulary.of([sequence], unit)
    return [tuple(vocabulary[k] for k in row) for row in rows.split()]


def _empty_index() -> learning.FeatureIndex:
    return learning.FeatureIndex(b"", np.empty(0, np.int64))


def _rows(index: learning.FeatureIndex, sequences: Sequences, unit: str, grow: bool) -> Rows:
    fragments = list(chain.from_iterable(sequences))
    starts = np.cumsum([0, *map(len, sequences)])
    table = _places(index.numbers(_PLACES, grow), starts)
    if unit == "word":
        types: dict[str, int] = defaultdict(count().__next__)
        type_of = np.fromiter(map(types.__getitem__, fragments), np.int32, len(fragments))
        words = index.word_numbers(WORD_TEMPLATES, aspects(types), type_of, starts, grow)
        rows = Rows.of_table(np.concatenate([words, table]).T)
    else:
        names = list(chain.from_iterable(map(text_features, sequences)))
        rows = _named(index, names, grow).beside(Rows.of_table(table.T))
    if Featured not in set(map(type, fragments)):
        return rows
    dicts = [text.features if isinstance(text, Featured) else {"text": text} for text in fragments]
    rows = rows.compact(np.repeat(["text" in each for each in dicts], np.diff(rows.starts)))
    given = list(map(given_features, dicts))
    values = np.fromiter(chain.from_iterable(map(dict.values, given)), np.float32)
    return rows.beside(_named(index, given, grow)._replace(values=values))


def _places(numbers: NDArray[np.int32], starts: Indices) -> NDArray[np.int32]:
    """(2, N): the features for each square's distance from either end, given those of `_PLACES`."""
    lengths, squares = np.diff(starts), np.arange(starts[-1])
    before, after = squares - starts[:-1].repeat(lengths), starts[1:].repeat(lengths) - squares - 1
    places = np.array([2 * before, 2 * after + 1])
    return np.append(numbers, np.int32(-1)).take(places, mode="clip")


def _named(index: learning.FeatureIndex, rows: Sequence[Any], grow: bool) -> Rows:
    numbers = index.numbers(list(chain.from_iterable(rows)), grow)
    return Rows(np.cumsum([0, *map(len, rows)]), numbers)
