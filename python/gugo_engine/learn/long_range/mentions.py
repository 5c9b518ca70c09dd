"""Finds the squares of a document that are likely to share a type, and describes each pair of them.

A repeat pairs a word with its next occurrence, in any case. An alias, as in "myotonic dystrophy
( DM )", pairs the word before the bracket with each later use of what the bracket holds. A list
pairs the words on either side of a comma, "and" or the like.
Saved models hold a weight for each of `CONDITIONS`, so a condition's meaning never changes.
"""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, repeat

import numpy as np
from numpy.typing import NDArray

_HOW_COMMON = ("new to the model", "rare in training", "common in training", "very common")
_SEPARATORS = (",", "and", "or", "/", ";", "&", "\u3001")  # The last is the ideographic comma.
_CHANCES = ("not in a span", "hardly in a span", "likely in a span", "surely in a span")
# A pair meets one condition of each row of its kind, and its table is the sum of theirs.
_KINDS = {
    "a repeated word": (
        ("",),
        ("with no letter", "in lower case", "capitalised", "with inner capitals or digits"),
        _HOW_COMMON,
        ("between other words", "with one neighbour the same", "with both the same"),
        ("used twice", "used 3 or 4 times", "used 5 to 8 times", "used 9 times or more"),
        ("seldom in a span", "at times in a span", "often in a span", "mostly in a span"),
        ("in another case", "in the same case"),
        ("of 1 character", "of 2 or 3 characters", "of 4 or 5 characters", "of 6 or more"),
    ),
    "a name and its alias in brackets": (
        ("",),
        ("with other letters", "with the name's letters"),
        ("where it is used again", "where it is defined"),
        ("of one word", "of several words"),
        _HOW_COMMON,
        tuple(f"the name {chance}" for chance in _CHANCES),
        (
            "known, with other letters",
            "known and fitting",
            "new, with other letters",
            "new and fitting",
        ),
    ),
    "two words of a list": (
        ("",),
        tuple(f"parted by {separator!r}" for separator in _SEPARATORS),
        ("of different shapes", "of one shape"),
    ),
}
CONDITIONS = tuple(
    f"{kind}, {text}".rstrip(", ") for kind, rows in _KINDS.items() for row in rows for text in row
)
# For each kind, the index in `CONDITIONS` at which each of its rows starts.
_FIRSTS = [
    CONDITIONS.index(kind) + np.cumsum([0, *map(len, rows[:-1])]) for kind, rows in _KINDS.items()
]
OF_REPEATS = int(_FIRSTS[1][0])  # The conditions of repeats come first, and are this many.

_SURE = 0.95  # Where a chain gives all of a word's uses one label this surely, links change none.
_FARTHEST = 500  # Fragments. Longer links would tangle a long document into one region.
_FREQUENCIES = (1, 4, 30)  # Documents, at the steps from new to very common.
_LONGEST_ALIAS = 3
_CLOSERS = (")", ";", ",")
_INNER_CAPITALS = 3


@dataclass(frozen=True)
class Mentions:
    """`pairs` (P, 2) are squares; `conditions` (P, K) index `CONDITIONS`, or lie one past it."""

    pairs: NDArray[np.int64]
    conditions: NDArray[np.int64]


def find_mentions(
    documents: Sequence[Sequence[str]],
    marginals: NDArray[np.float64],
    inside: np.ndarray,
    frequencies: Mapping[str, int],
    counted: bool = False,
) -> list[Mentions]:
    """`marginals` (N, C) run through all the documents, and `inside` marks the labels of spans.

    `frequencies` count the training documents with each lower-cased word. With `counted`, these
    documents are among them.
    """
    text = _Text(documents, marginals, inside, frequencies, counted)
    blocks = text.repeats(), text.aliases(), text.lists()
    pairs = np.concatenate([block[:, :2] for block in blocks])
    conditions = np.full((len(pairs), max(map(len, _FIRSTS))), len(CONDITIONS))
    stops = accumulate(map(len, blocks))
    for block, firsts, stop in zip(blocks, _FIRSTS, stops, strict=True):
        conditions[stop - len(block) : stop, 0] = firsts[0]
        conditions[stop - len(block) : stop, 1 : len(firsts)] = block[:, 2:] + firsts[1:]
    order = np.argsort(pairs[:, 0], kind="stable")
    pairs, conditions = pairs[order], conditions[order]
    seams = np.searchsorted(pairs[:, 0], text.starts).tolist()
    return [
        Mentions(pairs[first:last] - start, conditions[first:last])
        for first, last, start in zip(seams, seams[1:], text.starts, strict=False)
    ]


def describe(fragments: Sequence[str], first: int, second: int) -> str:
    earlier, later = fragments[first], fragments[second]
    if earlier.lower() == later.lower():
        return f"{later!r} is repeated"
    if second == first + 2 and fragments[first + 1] in _SEPARATORS:
        return f"{earlier!r} and {later!r} are in one list"
    return f"{later!r} is an alias of the name that ends with {earlier!r}"


class _Text:
    """Documents end to end. A group is all the uses of one lower-cased word in one document.

    Each kind has a method. It gives a row for each pair: the two squares, and then which condition
    of each of the kind's rows but the first they meet.
    """

    def __init__(
        self,
        documents: Sequence[Sequence[str]],
        marginals: NDArray[np.float64],
        inside: np.ndarray,
        frequencies: Mapping[str, int],
        counted: bool,
    ) -> None:
        self.words = words = [word for document in documents for word in document]
        self.starts = np.cumsum([0, *map(len, documents)])
        self.owners = np.repeat(np.arange(len(documents)), np.diff(self.starts))
        self.index = {word: number for number, word in enumerate(dict.fromkeys(words))}
        self.distinct = list(self.index)
        self.spellings = np.fromiter(map(self.index.__getitem__, words), np.int64, len(words))
        lowered = list(map(str.lower, self.distinct))
        numbers = dict(zip(lowered, range(len(lowered)), strict=True))
        self.lowered = np.array([numbers[word] for word in lowered], np.int64)[self.spellings]
        seen = np.fromiter(map(frequencies.get, lowered, repeat(0)), np.int64) - counted
        self.frequencies = np.digitize(seen, _FREQUENCIES)

        keys = self.owners * len(lowered) + self.lowered
        self.order = np.argsort(keys, kind="stable")
        opens = np.diff(keys[self.order], prepend=-1) != 0
        self.firsts = np.append(np.flatnonzero(opens), len(words))
        self.groups = np.empty(len(words), np.int64)
        self.groups[self.order] = opens.cumsum() - 1
        self.marginals, self.in_span = marginals, marginals @ inside.astype(np.float64)

    def repeats(self) -> NDArray[np.int64]:
        groups, lowered, sizes = self.groups, self.lowered, np.diff(self.firsts)
        usual = self.marginals[self.order[self.firsts[:-1]]].argmax(axis=1)
        doubted = np.zeros(len(sizes), bool)
        doubted[groups[self.marginals[np.arange(len(groups)), usual[groups]] < _SURE]] = True
        a, b = self.order[:-1], self.order[1:]
        kept = (groups[a] == groups[b]) & doubted[groups[a]] & (b - a <= _FARTHEST)
        a, b = a[kept], b[kept]

        group, ends = groups[a], self.starts[self.owners[a] + 1]
        left = (a > self.starts[self.owners[a]]) & (lowered[a - 1] == lowered[b - 1])
        right = (b + 1 < ends) & (lowered[a + 1] == lowered[np.minimum(b + 1, ends - 1)])
        shape, length = self._looks(a, b).max(axis=0).T
        share = np.bincount(groups, self.in_span)[group] / sizes[group]
        values = [
            shape,
            self.frequencies[self.spellings[a]],
            left.astype(np.int64) + right,
            np.digitize(sizes[group], (3, 5, 9)),
            np.digitize(share, (0.25, 0.5, 0.75)),
            self.spellings[a] == self.spellings[b],
            length,
        ]
        return np.stack([a, b, *values], axis=1)

    def lists(self) -> NDArray[np.int64]:
        kinds = np.full(len(self.distinct) + 1, -1)
        kinds[[self.index.get(word, -1) for word in _SEPARATORS]] = range(len(_SEPARATORS))
        a = np.flatnonzero(kinds[self.spellings[1:-1]] >= 0)
        likely = np.maximum(self.in_span[a], self.in_span[a + 2]) > 1 - _SURE
        a = a[likely & (self.owners[a] == self.owners[a + 2])]
        shapes = self._looks(a, a + 2)[..., 0]
        return np.stack([a, a + 2, kinds[self.spellings[a + 1]], shapes[0] == shapes[1]], axis=1)

    def _looks(self, a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
        """(2, P, 2): the shape and the length of the words at `a` and at `b`."""
        spellings, places = np.unique(self.spellings[np.stack([a, b])], return_inverse=True)
        looks = np.array([_looks(self.distinct[k]) for k in spellings.tolist()], np.int64)
        return looks.reshape(-1, 2)[places.reshape(2, -1)]

    def aliases(self) -> NDArray[np.int64]:
        return np.array(list(self._aliases()), np.int64).reshape(-1, 1 + len(_FIRSTS[1]))

    def _aliases(self) -> Iterator[tuple[int, ...]]:
        words, defined = self.words, set()
        for bracket in np.flatnonzero(self.spellings == self.index.get("(", -1)).tolist():
            owner, head, first = self.owners[bracket], bracket - 1, bracket + 1
            start, stop = self.starts[owner : owner + 2].tolist()
            held = words[first : min(first + _LONGEST_ALIAS + 1, stop)]
            alias = held[: next((k for k, word in enumerate(held) if word in _CLOSERS), 0)]
            if head < start or not any(_looks(word)[0] == _INNER_CAPITALS for word in alias):
                continue
            if (owner, *alias) in defined:
                continue
            defined.add((owner, *alias))
            group = self.groups[first]
            uses = self.order[self.firsts[group] : self.firsts[group + 1]].tolist()
            last = min(head + _FARTHEST, stop - len(alias))
            uses = [i for i in uses if head < i <= last and words[i : i + len(alias)] == alias]
            if self.in_span[[head, *uses]].max() <= 1 - _SURE:
                continue
            letters = [letter for letter in "".join(alias).lower() if letter.isalpha()]
            name = iter("".join(words[max(start, head - len(letters) - 1) : bracket]).lower())
            spelled = all(letter in name for letter in letters)  # In order: `in` uses `name` up.
            frequency = self.frequencies[self.spellings[first]]
            chance = bisect((0.1, 0.5, 0.9), self.in_span[head])
            rest = len(alias) > 1, frequency, chance, 2 * (frequency == 0) + spelled
            yield from ((head, i, spelled, i == first, *rest) for i in uses)


@lru_cache(maxsize=1 << 15)
def _looks(word: str) -> tuple[int, int]:
    """A word's conditions in the rows of shape and of length."""
    length = min(len(word), 6) // 2
    if not any(map(str.isalpha, word)):
        return 0, length
    if word == word.lower():
        return 1, length
    return 2 if word.istitle() and word.isalpha() and len(word) > 1 else _INNER_CAPITALS, length
