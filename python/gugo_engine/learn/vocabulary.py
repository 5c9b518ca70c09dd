"""Numbers for features, and each fragment's features as rows of those numbers."""

from collections.abc import Container, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import learning
from ..text.sequences import Featured
from .feature_dicts import given_features
from .features import CASED_TEMPLATES, PLACES, WORD_TEMPLATES, Sequences, aspects, text_features
from .rows import Indices, Rows

_CASES = (str.lower, str.upper, str.title)
NO_HASHES = np.empty(0, np.uint64)


class Vocabulary:
    """The features that a model knows. Their names lie end to end in `text`, as UTF-8.

    A name that is empty there is known only by its hash, which is the next of `withheld`.
    """

    def __init__(
        self, text: bytes, ends: Indices, withheld: NDArray[np.uint64] = NO_HASHES
    ) -> None:
        self.text, self.ends, self.withheld = text, ends, withheld
        self.index = learning.FeatureIndex(text, ends, withheld)

    @classmethod
    def of(
        cls, sequences: Sequences, unit: str, recased: bool = False
    ) -> tuple["Vocabulary", Rows]:
        """All the features of these sequences, and their rows.

        With `recased`, also those that words would have in lower, upper and title case.
        """
        index = learning.FeatureIndex(b"", np.empty(0, np.int64), NO_HASHES)
        rows = _rows(index, sequences, unit, grow=True).compact()
        if recased and unit == "word":
            rows = rows._replace(recased=_recased(index, sequences))
        return cls(*index.added()), rows

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, number: int) -> str:
        name = self.text[self.ends[number - 1] if number else 0 : self.ends[number]]
        try:
            return name.decode(errors="surrogatepass")
        except UnicodeDecodeError:  # Only a file made by hand has such a name, which never fires.
            return name.decode(errors="replace")

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.text, self.ends, self.withheld)

    def rows(self, sequences: Sequences, unit: str) -> Rows:
        """A row for each fragment of each sequence. A feature that is not known is -1."""
        return _rows(self.index, sequences, unit, grow=False)

    def numbers(self, names: list[str]) -> NDArray[np.int32]:
        """Each name's number, or -1."""
        return self.index.numbers(names, False)

    def has_any(self, names: list[str]) -> bool:
        return bool((self.numbers(names) >= 0).any())

    def having(self, templates: Container[str]) -> NDArray[np.bool_]:
        """(F,): whether each feature is of one of these templates."""
        return np.array([self[k].partition("=")[0] in templates for k in range(len(self))], bool)

    def select(self, kept: NDArray[np.bool_], withheld: NDArray[np.bool_]) -> "Vocabulary":
        """The features that are `kept`, without the names of those that are `withheld`."""
        sizes = np.diff(self.ends, prepend=0)
        named = kept & ~withheld & (sizes > 0)
        text = np.frombuffer(self.text, np.uint8)[np.repeat(named, sizes)].tobytes()
        return Vocabulary(text, (sizes * named)[kept].cumsum(), self.index.hashes()[kept & ~named])


def extract(sequence: Sequence[str], unit: str) -> list[tuple[str, ...]]:
    """The names of each fragment's features, none of them twice."""
    vocabulary, rows = Vocabulary.of([sequence], unit)
    return [tuple(vocabulary[k] for k in row) for row in rows.split()]


def has_text(fragments: Sequence[str]) -> NDArray[np.bool_]:
    """False for each feature dict without a "text"."""
    if Featured not in set(map(type, fragments)):
        return np.ones(len(fragments), bool)
    return np.array([not isinstance(f, Featured) or "text" in f.features for f in fragments])


def _rows(index: learning.FeatureIndex, sequences: Sequences, unit: str, grow: bool) -> Rows:
    fragments = list(chain.from_iterable(sequences))
    table = _places(index.numbers(PLACES, grow), np.cumsum([0, *map(len, sequences)]))
    if unit == "word":
        words = index.word_numbers(WORD_TEMPLATES, list(sequences), aspects, grow)
        rows = Rows.of_table(np.concatenate([words, table]).T)
    else:
        names = list(chain.from_iterable(map(text_features, sequences)))
        rows = _named(index, names, grow).beside(Rows.of_table(table.T))
    if Featured not in set(map(type, fragments)):
        return rows
    rows = rows.compact(np.repeat(has_text(fragments), np.diff(rows.starts)))
    given = [given_features(f.features) if isinstance(f, Featured) else {} for f in fragments]
    values = np.fromiter(chain.from_iterable(map(dict.values, given)), np.float32)
    return rows.beside(_named(index, given, grow)._replace(values=values))


def _recased(index: learning.FeatureIndex, sequences: Sequences) -> NDArray[np.int32]:
    """As `Rows.recased`."""
    copies = ([list(map(recase, sequence)) for sequence in sequences] for recase in _CASES)
    tables = [index.word_numbers(CASED_TEMPLATES, copy, aspects, True).T for copy in copies]
    recased = np.stack(tables, axis=1)
    recased[~has_text(list(chain.from_iterable(sequences)))] = -1
    return recased


def _places(numbers: NDArray[np.int32], starts: Indices) -> NDArray[np.int32]:
    """(2, N): the features for each square's distance from either end, given those of `PLACES`."""
    lengths, squares = np.diff(starts), np.arange(starts[-1])
    before, after = squares - starts[:-1].repeat(lengths), starts[1:].repeat(lengths) - squares - 1
    places = np.array([2 * before, 2 * after + 1])
    return np.append(numbers, np.int32(-1)).take(places, mode="clip")


def _named(index: learning.FeatureIndex, rows: Sequence[Any], grow: bool) -> Rows:
    numbers = index.numbers(list(chain.from_iterable(rows)), grow)
    return Rows(np.cumsum([0, *map(len, rows)]), numbers)
