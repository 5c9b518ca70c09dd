"""Cuts inside words, learned from where annotated spans end: `250|ml`, `Oslo|-based`, `서울|에서`.

A split is written as a short string with a bar at the cut. It is one of:

    0|a     between two kinds of character: 0 a digit, a a letter that has case, x one that has
            none, and any other sign itself. `a|A` is a capital after a small letter
    A*|s    before this suffix, in words whose first character is of this kind (A is a capital)
    ב|*     after this prefix

A split also cuts words in which no span ends. That does no harm, since the training text is cut in
the same way and a span may cover several pieces.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

_LONGEST_AFFIX = 8
# A split is kept if spans need it in this many sequences, and at this share of the places where it
# would cut their words. Rarer ones are slips, and one sequence's text must not be saved.
_LEAST_SEQUENCES, _LEAST_SHARE = 2, 0.05


class Edge(NamedTuple):
    """A span starts or stops inside a word."""

    sequence: int
    word: str
    place: int
    stops: bool


def learn_splits(words: Mapping[str, int], edges: Iterable[Edge]) -> list[str]:
    """The splits that the edges call for. `words` counts the words that spans cover or end in."""
    needed: dict[str, list[int]] = {}
    for sequence, word, place, stops in edges:
        if split := _split_at(word, place, stops):
            needed.setdefault(split, []).append(sequence)
    possible: Counter[str | None] = Counter()
    for word, count in words.items() if needed else ():
        for place in range(1, len(word)):
            for split in _splits_at(word, place):
                possible[split] += count
    return sorted(
        split
        for split, sequences in needed.items()
        if len(set(sequences)) >= _LEAST_SEQUENCES
        and len(sequences) >= _LEAST_SHARE * possible[split]
    )


@lru_cache(maxsize=1 << 16)
def split_places(word: str, splits: frozenset[str]) -> tuple[int, ...]:
    """Where the splits cut a word."""
    return tuple(place for place in range(1, len(word)) if _splits_at(word, place) & splits)


def _splits_at(word: str, place: int) -> set[str | None]:
    return {_split_at(word, place, True), _split_at(word, place, False)}


def _split_at(word: str, place: int, stops: bool) -> str | None:
    """The split that cuts here. Between like letters, what lies outside the span is the affix."""
    left, right = _kind(word[place - 1]), _kind(word[place])
    if right is None:
        return None  # An accent stays on its letter.
    left = left or next(filter(None, map(_kind, reversed(word[:place]))), "x")
    if (left, right) == ("a", "A"):
        return "a|A"
    if left.lower() != right.lower():
        return f"{left}|{right}".lower()
    if not left.isalpha() or (len(word) - place if stops else place) > _LONGEST_AFFIX:
        return None
    return f"{_kind(word[0]) or 'x'}*|{word[place:]}" if stops else f"{word[:place]}|*"


@lru_cache(maxsize=1 << 12)
def _kind(character: str) -> str | None:
    category = unicodedata.category(character)
    if category[0] == "L":
        return {"Lu": "A", "Ll": "a"}.get(category, "x")
    return {"N": "0", "M": None}.get(category[0], character)
