"""Numbers for features, and each fragment's features as rows of those numbers.

Words are looked at once for each distinct word, and their features reach the squares by indexing.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, count, repeat
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from ..text.sequences import Featured
from . import features
from .features import FARTHEST_POSITION, Sequences, Values
from .rows import Indices, Rows

Numbers = NDArray[np.int32]
_PLACES = [*map(str, range(1, FARTHEST_POSITION + 1)), None]


class Vocabulary:
    """The features that a model knows: each template's values, numbered through them all."""

    def __init__(self, values: Mapping[str, Sequence[str]]) -> None:
        self.values = values

    def __len__(self) -> int:
        return sum(map(len, self.values.values()))

    @classmethod
    def of(cls, sequences: Sequences, unit: str) -> tuple["Vocabulary", Rows]:
        """All the features of these sequences, and their rows."""
        growing = _Growing()
        rows = _rows(growing, sequences, unit)
        numbers = [number for index in growing.index.values() for number in index.values()]
        renumbered = np.append(np.argsort(numbers), -1).astype(np.int32)
        values = {template: list(index) for template, index in growing.index.items()}
        return cls(values), rows._replace(items=renumbered[rows.items]).compact()

    def rows(self, sequences: Sequences, unit: str) -> Rows:
        """A row for each fragment of each sequence. A feature that is not known is -1."""
        return _rows(self, sequences, unit)

    def having(self, templates: Iterable[str]) -> NDArray[np.bool_]:
        """(F,): whether each feature is of one of these templates."""
        wanted = np.array([template in templates for template in self.values], bool)
        return np.repeat(wanted, [len(values) for values in self.values.values()])

    def select(self, kept: NDArray[np.bool_]) -> "Vocabulary":
        flags = iter(kept.tolist())
        left = {t: [v for v in values if next(flags)] for t, values in self.values.items()}
        return Vocabulary({template: values for template, values in left.items() if values})

    @cached_property
    def names(self) -> list[str]:
        """Each feature as `template=value`."""
        return [f"{t}={value}" for t, values in self.values.items() for value in values]

    @cached_property
    def _index(self) -> dict[str, dict[str | None, int]]:
        numbers = count()
        return {t: dict(zip(values, numbers, strict=False)) for t, values in self.values.items()}

    def _reads(self, template: str) -> bool:
        return template in self.values

    def _numbers(self, template: str, values: Values) -> Numbers:
        found = map(self._index.get(template, {}).get, values, repeat(-1))
        return np.fromiter(found, np.int32, len(values))


class _Growing:
    """Gives each feature the next number when it is first asked for."""

    def __init__(self) -> None:
        numbers = count()
        self.index: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(numbers.__next__))

    def _reads(self, template: str) -> bool:
        return True

    def _numbers(self, template: str, values: Values) -> Numbers:
        index = self.index[template]
        return np.array([-1 if value is None else index[value] for value in values], np.int32)


def extract(sequence: Sequence[str], unit: str) -> list[tuple[str, ...]]:
    """Each fragment's features as `template=value`, none of them twice."""
    vocabulary, rows = Vocabulary.of([sequence], unit)
    return [tuple(vocabulary.names[k] for k in row) for row in rows.split()]


def _rows(known: Vocabulary | _Growing, sequences: Sequences, unit: str) -> Rows:
    fragments = list(chain.from_iterable(sequences))
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    # The squares before each one in its sequence, and those after it.
    before = np.arange(len(fragments)) - np.repeat(lengths.cumsum() - lengths, lengths)
    after = np.repeat(lengths, lengths) - before - 1
    columns = [
        known._numbers(template, _PLACES)[np.minimum(distance, FARTHEST_POSITION), None]
        for template, distance in (("from-start", before), ("from-end", after))
    ]
    if unit == "word":
        columns += _word_columns(known, fragments, before, after)
    rows = Rows.of_table(np.concatenate(columns, axis=1))
    if unit == "text":
        rows = rows.beside(_text_rows(known, sequences))
    if Featured not in set(map(type, fragments)):
        return rows
    dicts = [text.features if isinstance(text, Featured) else {"text": text} for text in fragments]
    rows = rows.compact(np.repeat(["text" in each for each in dicts], np.diff(rows.starts)))
    return rows.beside(_given_rows(known, dicts)) if known._reads("given") else rows


def _word_columns(
    known: Vocabulary | _Growing, fragments: list[str], before: Indices, after: Indices
) -> list[Numbers]:
    """Tables with a row for each square and a column for each feature that it may have."""
    type_of, types = _distinct(fragments)
    words = [normalize("NFC", word) for word in types]
    lowered = [word.lower() for word in words]

    @cache
    def shown(name: str) -> tuple[Indices, list[str | None]]:
        """For each type its value's number, and the distinct values."""
        return _distinct(features.aspect(name, words, lowered))

    @cache
    def inside(offset: int) -> NDArray[np.bool_]:
        return np.asarray(after >= offset if offset > 0 else before >= -offset)

    def moved(by_square: Indices, offset: int, outside: int) -> Indices:
        """What the square at `offset` from each one holds."""
        return (
            np.where(inside(offset), np.roll(by_square, -offset), outside) if offset else by_square
        )

    columns = []
    for offset, templates in features.ONE_WORD.items():
        read = [(template, shown(name)) for template, name in templates if known._reads(template)]
        by_type = np.full((len(words) + 1, len(read)), -1, np.int32)
        for column, (template, (numbers, values)) in enumerate(read):
            by_type[:-1, column] = known._numbers(template, values)[numbers]
        columns.append(by_type.take(moved(type_of, offset, len(words)), axis=0))
    for pattern, placed in features.SEVERAL_WORDS.items():
        if not any(known._reads(template) for template, _ in placed):
            continue
        fits = np.flatnonzero(inside(pattern[-1][1]))
        parts = [shown(name)[0][type_of[fits + offset]] for name, offset in pattern]
        keys = np.ravel_multi_index(parts, [len(shown(name)[1]) or 1 for name, _ in pattern])
        _, firsts, key_of = np.unique(keys, return_index=True, return_inverse=True)
        texts = (
            map(shown(name)[1].__getitem__, part[firsts].tolist())
            for (name, _), part in zip(pattern, parts, strict=True)
        )
        joined = list(map(" ".join, zip(*texts, strict=True)))  # type: ignore[arg-type]
        for template, offset in placed:
            found = np.full(len(fragments), -1)
            found[fits] = known._numbers(template, joined)[key_of]
            columns.append(moved(found, offset, -1).astype(np.int32)[:, None])
    return columns


def _distinct(values: Sequence[str | None]) -> tuple[Indices, list[str | None]]:
    """Each value's number, and the distinct values in the order of their numbers."""
    index: dict[str | None, int] = defaultdict(count().__next__)
    return np.fromiter(map(index.__getitem__, values), np.int64, len(values)), list(index)


def _text_rows(known: Vocabulary | _Growing, sequences: Sequences) -> Rows:
    rows = list(chain.from_iterable(map(features.text_features, sequences)))
    by_template: dict[str, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    for place, (template, value) in enumerate(chain.from_iterable(rows)):
        places, values = by_template[template]
        places.append(place)
        values.append(value)
    starts = np.cumsum([0, *map(len, rows)])
    items = np.empty(starts[-1], np.int32)
    for template, (places, values) in by_template.items():
        items[places] = known._numbers(template, values)
    return Rows(starts, items)


def _given_rows(known: Vocabulary | _Growing, dicts: Sequence[Mapping[str, object]]) -> Rows:
    rows = list(map(features.given_features, dicts))
    starts = np.cumsum([0, *map(len, rows)])
    values = np.fromiter(chain.from_iterable(map(dict.values, rows)), np.float32, starts[-1])
    return Rows(starts, known._numbers("given", list(chain.from_iterable(rows))), values)
