"""A user's labeled sequences: checked, numbered, and dealt into dev and folds."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import as_array
from ..clues import Clues, Scheme
from ..errors import InputError
from ..text.sequences import Fragments, Groups, as_sequences, documents, listed
from ..text.spans import SpanLabels, detect_scheme, scheme_name
from .feature_dicts import check_keys, common_keys
from .folds import deal, first_units, folds_of
from .rows import Float32Array, Indices
from .tables import MOST_LABELS

_LONGEST_PIECE, _SHORTEST_PIECE = 200, 20
_DEV_SHARE, _LARGEST_DEV = 0.1, 20_000  # Of the fragments; and their number.
_LEAST_UNITS_FOR_DEV = 5
# A stray label with more cases than this, and a greater share of the fragments, is surely meant.
_RARE_CASES, _RARE_SHARE = 3, 0.001

_STRAY_CLASS = "is a class that marks no span; give it a prefix such as B- if it should"

Names = list[list[str | None]]


@dataclass(frozen=True)
class Examples:
    """Train, then any given dev, end to end.

    Pieces are what is dealt out, and what the network and the chain are fitted on. A piece is a
    sequence or part of a long one, so that even a corpus of one sequence has dev and folds.
    """

    sequences: list[list[str]]
    names: Names  # The labels as given; None is unknown.
    classes: tuple[str, ...]
    labels: NDArray[np.int32]  # (N,); -1 is unknown.
    starts: Indices  # Piece p is fragments starts[p]..starts[p+1]-1.
    # The rest are by piece.
    owners: Indices  # Its sequence.
    documents: Indices
    importance: Float32Array  # Its sample weight, scaled so that those of train average 1.
    units: Indices  # Those with the same number stay together. -1 marks a given dev.
    dev: NDArray[np.bool_]  # Given, or else held out of train.

    def scheme(self, asked: str | None) -> str | None:
        """The span scheme to enforce. One that most spans break would make them unpredictable."""
        if asked is None or asked == "auto":
            return asked and detect_scheme(self.names)
        scheme = scheme_name(asked)
        Clues([Scheme(scheme)], labels=self.classes)  # Raises if a label has no place in it.
        spans, whole = SpanLabels(self.classes).spans, [r for r in self.names if None not in r]
        allowed, found = (
            sum(len(spans(row, scheme, strict)) for row in whole) for strict in (True, False)
        )
        if 2 * allowed < found:
            raise InputError(
                f"scheme: {scheme!r} allows only {allowed:,} of the {found:,} spans in the labels; "
                "leave it out to have it detected"
            )
        return scheme

    def feature_keys(self) -> tuple[str, ...]:
        """The keys that every fragment has. A given dev may not lack what all of train has."""
        count = self.owners[self.units >= 0].max() + 1
        try:
            check_keys(self.sequences[count:], common_keys(self.sequences[:count]))
        except InputError as error:
            raise InputError(f"dev: {error}") from None
        return common_keys(self.sequences)

    def pieces(self, rows: Sequence[Any]) -> list[Any]:
        """A slice for each piece, of arrays or lists with an entry for each fragment."""
        firsts = np.cumsum([0, *map(len, rows)]).tolist()
        return [
            rows[owner][start - firsts[owner] : stop - firsts[owner]]
            for owner, (start, stop) in zip(self.owners, pairwise(self.starts), strict=True)
        ]

    def folds(self, count: int, with_held_out: bool = False) -> Indices:
        """Each piece's fold, from 0 and below `count` with none empty; -1 for dev.

        `with_held_out` deals out a dev that was held out of train too.
        """
        return folds_of(self.units if with_held_out else np.where(self.dev, -1, self.units), count)


class _Part(NamedTuple):
    """Train or dev. Each field has an entry for each sequence."""

    sequences: list[list[str]]
    names: Names
    documents: list[int]
    weights: list[float]


def gather(
    fragments: Fragments,
    labels: Iterable[Sequence[str | None]],
    groups: Sequence[Hashable] | None,
    dev: Any,
    rng: np.random.Generator,
    sample_weight: ArrayLike | None = None,
    unknown: bool = False,
) -> Examples:
    """With `unknown`, a label may be None, and a rare stray among span labels becomes None."""
    train = _checked(fragments, labels, groups, sample_weight, unknown)
    count, size = len(train.sequences), sum(map(len, train.sequences))
    if not size:
        raise InputError("nothing to train on: no sequence holds a labeled fragment")
    given = _Part([], [], [], []) if dev is None else _checked_dev(dev, unknown)
    sequences, names = train.sequences + given.sequences, train.names + given.names
    if unknown:
        names = _without_strays(names, count)
    classes = tuple(sorted({str(name) for name in set().union(*names) if name is not None}))
    if len(classes) > MOST_LABELS:
        raise InputError(
            f"labels: {len(classes):,} different ones, and the limit is {MOST_LABELS:,}; "
            "check that the text was not read as the labels"
        )
    index = {None: -1} | {name: number for number, name in enumerate(classes)}
    numbers = np.fromiter(map(index.__getitem__, chain.from_iterable(names)), np.int32)

    longest = (
        _LONGEST_PIECE if count >= 10 else min(_LONGEST_PIECE, max(_SHORTEST_PIECE, size // 10))
    )
    starts, owners = _cut([len(row) for row in sequences], longest)
    document = np.array(train.documents + [count + each for each in given.documents])[owners]
    trained, sizes = owners < count, np.diff(starts)
    weights = np.array(train.weights + given.weights)[owners]
    weights[trained] /= weights[trained].mean()
    units = np.full(len(owners), -1)
    units[trained] = deal(document[trained], sizes[trained], rng)
    held = units < 0
    if dev is None and units.max() + 1 >= _LEAST_UNITS_FOR_DEV:
        held = first_units(units, sizes, min(_DEV_SHARE * size, _LARGEST_DEV))
    by_piece = owners, document, weights.astype(np.float32), units, held
    return Examples(sequences, names, classes, numbers, starts, *by_piece)


def _checked(fragments: Any, labels: Any, groups: Groups, weights: Any, unknown: bool) -> _Part:
    """A sequence that has no known label, or no weight, is emptied."""
    if labels is None:
        raise InputError("nothing to train on: the fragments have no labels")
    sequences, expected = as_sequences(fragments), "a list of sequences, each a list of strings"
    names = [
        listed(row, f"labels[{index}]", expected)
        for index, row in enumerate(listed(labels, "labels", expected))
    ]
    if len(sequences) != len(names):
        raise InputError(f"{len(sequences)} sequences, but labels for {len(names)}")
    weights = _checked_weights(weights, len(names))
    for index, (sequence, row) in enumerate(zip(sequences, names, strict=True)):
        for position, name in enumerate(row):
            if not isinstance(name, str) and not (unknown and name is None):
                wanted = "a string, or None for unknown" if unknown else "a string"
                raise InputError(f"labels[{index}][{position}] is {name!r:.40}, not {wanted}")
        if len(sequence) != len(row):
            raise InputError(
                f"sequence {index} has {len(sequence)} fragments, but {len(row)} labels"
            )
        if not weights[index] or all(name is None for name in row):
            sequences[index], names[index] = [], []
    document = [0] * len(names)
    for number, members in enumerate(documents(groups, len(names))):
        for index in members:
            document[index] = number
    return _Part(sequences, names, document, weights)


def _checked_dev(dev: Any, unknown: bool) -> _Part:
    if not isinstance(dev, tuple | list) or len(dev) not in (2, 3):
        raise InputError("dev: give a pair, (fragments, labels), or (fragments, labels, groups)")
    try:
        part = _checked(dev[0], dev[1], dev[2] if len(dev) == 3 else None, None, unknown)
    except InputError as error:
        raise InputError(f"dev: {error}") from None
    if not any(part.sequences):
        raise InputError("dev holds no labeled fragment; leave it out to hold out some of train")
    return part


def _checked_weights(weights: Any, count: int) -> list[float]:
    if weights is None:
        return [1.0] * count
    array = as_array(weights, "sample_weight")
    if array.shape != (count,):
        raise InputError(
            f"sample_weight has shape {array.shape}; give one for each of {count} sequences"
        )
    if (bad := np.flatnonzero(~(np.isfinite(array) & (array >= 0)))).size:
        raise InputError(f"sample_weight[{bad[0]}] is {array[bad[0]]}; give a number from 0")
    return list(map(float, array))


def _without_strays(names: Names, trained: int) -> Names:
    """One `0` typed for `O` would otherwise become a class, and cost the model its scheme."""
    counts = Counter(chain.from_iterable(names))
    strays = SpanLabels(name for name in counts if name is not None).strays
    rare = {
        name for name in strays if counts[name] <= max(_RARE_CASES, _RARE_SHARE * counts.total())
    }
    for name in sorted(strays):
        index = next(index for index, row in enumerate(names) if name in row)
        place = f"labels[{index}]" if index < trained else f"dev's labels[{index - trained}]"
        outcome = "is taken as unknown" if name in rare else _STRAY_CLASS
        warnings.warn(
            f"the label {name!r} ({counts[name]:,} in all, first at {place}"
            f"[{names[index].index(name)}]) is no span label as the others are, and {outcome}",
            stacklevel=4,
        )
    return [[None if name in rare else name for name in row] for row in names] if rare else names


def _cut(lengths: Sequence[int], longest: int) -> tuple[Indices, Indices]:
    """The pieces' starts, and each one's sequence. An empty sequence has no piece."""
    starts, owners = [0], []
    for owner, length in enumerate(lengths):
        first, parts = starts[-1], -(-length // longest)
        starts += [first + length * (part + 1) // parts for part in range(parts)]
        owners += [owner] * parts
    return np.array(starts), np.array(owners)
