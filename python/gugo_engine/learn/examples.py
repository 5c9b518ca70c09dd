"""A user's labeled sequences: checked, numbered, and dealt into dev and folds."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues, Scheme
from ..errors import InputError
from ..text.sequences import as_sequences, documents
from ..text.spans import detect_scheme, spans
from .squares import Indices

MOST_LABELS = 4096  # Pair tables are dense, so memory grows with the square of this.
_LONGEST_PIECE, _SHORTEST_PIECE = 200, 20
_DEV_SHARE, _LARGEST_DEV = 0.1, 20_000  # Of the fragments; and their number.

Labeled = tuple[list[list[str]], list[list[str]]]


@dataclass(frozen=True)
class Examples:
    """Train, then any given dev, end to end.

    Pieces are what is dealt out, and what the network and the chain are fitted on. A piece is a
    sequence or part of a long one, so that even a corpus of one sequence has dev and folds.
    """

    sequences: list[list[str]]
    names: list[list[str]]  # The labels as given.
    classes: tuple[str, ...]
    labels: NDArray[np.int32]  # (N,)
    starts: Indices  # Piece p is fragments starts[p]..starts[p+1]-1.
    units: Indices  # By piece: those with the same number stay together. -1 marks dev.
    dev_given: bool  # If so, no weight is ever fitted to it.

    @property
    def dev(self) -> NDArray[np.bool_]:
        return np.asarray(self.units < 0)

    def scheme(self, asked: str | None) -> str | None:
        """The span scheme to enforce. One that most spans break would make them unpredictable."""
        if asked is None or asked == "auto":
            return asked and detect_scheme(self.names)
        scheme = "iob2" if asked == "bio" else asked
        Clues([Scheme(scheme)], labels=self.classes)  # Raises if a label has no place in it.
        allowed, found = (
            sum(len(spans(row, scheme, strict)) for row in self.names) for strict in (True, False)
        )
        if 2 * allowed < found:
            raise InputError(
                f"scheme: {scheme!r} allows only {allowed:,} of the {found:,} spans in the labels; "
                "leave it out to have it detected"
            )
        return scheme

    def pieces(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        """Views, one a piece, of arrays with a row for each fragment of each sequence."""
        firsts = np.cumsum([0, *map(len, arrays)])
        owners = np.searchsorted(firsts, self.starts[:-1], "right") - 1
        return [
            arrays[owner][start - firsts[owner] : stop - firsts[owner]]
            for owner, (start, stop) in zip(owners, pairwise(self.starts), strict=True)
        ]

    def folds(self, count: int) -> Indices:
        """Each piece's fold, from 0 and below `count` with none empty; -1 for dev."""
        ranks = np.searchsorted(np.unique(self.units[~self.dev]), self.units)
        return np.where(self.dev, -1, ranks % count)


def gather(
    fragments: Iterable[Sequence[str]],
    labels: Iterable[Sequence[str]],
    groups: Sequence[Hashable] | None,
    dev: Any,
    rng: np.random.Generator,
) -> Examples:
    sequences, names = _checked(fragments, labels, "")
    count, size = len(sequences), sum(map(len, sequences))
    if not size:
        raise InputError("nothing to train on: no sequence holds a labeled fragment")
    document = np.zeros(count, np.int64)
    for number, members in enumerate(documents(groups, count)):
        document[members] = number
    if dev is not None:
        if not isinstance(dev, tuple | list) or len(dev) != 2:
            raise InputError("dev: give a pair, (fragments, labels)")
        dev_sequences, dev_names = _checked(dev[0], dev[1], "dev: ")
        if not any(dev_sequences):
            raise InputError(
                "dev holds no labeled fragment; leave it out to hold out some of train"
            )
        sequences, names = sequences + dev_sequences, names + dev_names
    classes = tuple(sorted({str(name) for row in names for name in row}))
    if len(classes) > MOST_LABELS:
        raise InputError(
            f"labels: {len(classes):,} different ones, and the limit is {MOST_LABELS:,}; "
            "check that the text was not read as the labels"
        )
    index = {name: number for number, name in enumerate(classes)}
    numbers = np.array([index[name] for row in names for name in row], np.int32)

    longest = (
        _LONGEST_PIECE if count >= 10 else min(_LONGEST_PIECE, max(_SHORTEST_PIECE, size // 10))
    )
    starts, owners = _cut([len(row) for row in sequences], longest)
    trained = owners < count
    units = np.full(len(owners), -1)
    units[trained] = _deal(document[owners[trained]], np.diff(starts)[trained], dev is None, rng)
    return Examples(sequences, names, classes, numbers, starts, units, dev is not None)


def _checked(fragments: Any, labels: Any, prefix: str) -> Labeled:
    if labels is None:
        raise InputError(f"{prefix}nothing to train on: the fragments have no labels")
    try:
        sequences = as_sequences(fragments)
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
    try:
        names = as_sequences(labels)
    except InputError as error:
        raise InputError(prefix + str(error).replace("fragments", "labels", 1)) from None
    if len(sequences) != len(names):
        raise InputError(f"{prefix}{len(sequences)} sequences, but labels for {len(names)}")
    for index, (sequence, row) in enumerate(zip(sequences, names, strict=True)):
        if len(sequence) != len(row):
            raise InputError(
                f"{prefix}sequence {index} has {len(sequence)} fragments, but {len(row)} labels"
            )
    return sequences, names


def _cut(lengths: Sequence[int], longest: int) -> tuple[Indices, Indices]:
    """The pieces' starts, and each one's sequence. An empty sequence has no piece."""
    starts, owners = [0], []
    for owner, length in enumerate(lengths):
        first, parts = starts[-1], -(-length // longest)
        starts += [first + length * (part + 1) // parts for part in range(parts)]
        owners += [owner] * parts
    return np.array(starts), np.array(owners)


def _deal(document: Indices, sizes: Indices, hold_out: bool, rng: np.random.Generator) -> Indices:
    """Numbers the documents at random, or the pieces where documents are too few or uneven."""
    unit = np.unique(document, return_inverse=True)[1]
    if unit.max() < 9 or np.bincount(unit, sizes).max() > sizes.sum() / 3:
        unit = np.arange(len(sizes))
    unit = rng.permutation(int(unit.max()) + 1)[unit]
    if hold_out and unit.max() >= 4:
        wanted = min(_DEV_SHARE * sizes.sum(), _LARGEST_DEV)
        held = max(1, int(np.searchsorted(np.bincount(unit, sizes).cumsum(), wanted, "right")))
        unit = np.where(unit < held, -1, unit)
    return unit
