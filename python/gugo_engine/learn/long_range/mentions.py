"""The kinds of pair that a link may join, and the conditions on which its weights depend.

A repeat pairs a word with its next occurrence, in any case. An alias, as in "myotonic dystrophy
( DM )", pairs the name's last word with each later use of what the bracket holds, and its first
word with the first use. A list pairs the words on either side of a comma, "and" or the like.
cpp/links/mentions.cpp finds the pairs, and says which condition of each row they meet.
"""

from collections.abc import Sequence
from itertools import accumulate, product

import numpy as np
from numpy.typing import NDArray

from ... import _core

# A document's pairs of squares, (P, 2), and their indices into `CONDITIONS`, padded with -1.
Mentions = tuple[NDArray[np.int64], NDArray[np.int32]]


def _both(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(" and ".join, product(first, second)))


def _neighbours(side: str) -> list[str]:
    spans = ("outside spans", "once in a span", "in spans")
    return [f"{side} {words} {where}" for words in ("other words", "one word") for where in spans]


_REPEAT, _ALIAS = "a repeated word", "a name and its alias in brackets"
_LISTED, _NAME_START = "two words of a list", "a name's first word and its alias"
_SHAPES = ("with no letter", "in lower case", "capitalised", "with inner capitals or digits")
_HOW_COMMON = ("new to the model", "rare in training", "common in training", "very common")
_SHARES = ("seldom in a span", "at times in a span", "often in a span", "mostly in a span")
_CHANCES = tuple(f"the name {how} in a span" for how in ("not", "hardly", "likely", "surely"))
_SEPARATORS = (",", "and", "or", "/", ";", "&", "\u3001")  # The last is the ideographic comma.
# A pair meets one condition of each row of its kind, and its weights are the sum of theirs.
# Saved models hold weights in this order, so a new row goes at the end.
_ROWS = (
    (_REPEAT, ("",)),
    (_REPEAT, _SHAPES),
    (_REPEAT, _HOW_COMMON),
    (_REPEAT, ("between other words", "with one neighbour the same", "with both the same")),
    (_REPEAT, ("used twice", "used 3 or 4 times", "used 5 to 8 times", "used 9 times or more")),
    (_REPEAT, _SHARES),
    (_REPEAT, ("in another case", "in the same case")),
    (_REPEAT, ("of 1 character", "of 2 or 3 characters", "of 4 or 5 characters", "of 6 or more")),
    (_ALIAS, ("",)),
    (_ALIAS, ("with other letters", "with the name's letters")),
    (_ALIAS, ("where it is used again", "where it is defined")),
    (_ALIAS, ("of one word", "of several words")),
    (_ALIAS, _HOW_COMMON),
    (_ALIAS, _CHANCES),
    (_ALIAS, _both(("known", "new"), ("with other letters", "fitting"))),
    (_LISTED, ("",)),
    (_LISTED, tuple(f"parted by {separator!r}" for separator in _SEPARATORS)),
    (_LISTED, ("of different shapes", "of one shape")),
    (_REPEAT, _both(_neighbours("after"), _neighbours("before"))),
    (_REPEAT, _both(_SHAPES, _HOW_COMMON)),
    (_REPEAT, _both(_SHAPES, _SHARES)),
    (_NAME_START, ("",)),
    (_NAME_START, _CHANCES),
    (_NAME_START, ("with another number of words", "with a word for each letter")),
)
CONDITIONS = tuple(f"{kind}, {text}".rstrip(", ") for kind, row in _ROWS for text in row)
OF_REPEATS = np.array([kind == _REPEAT for kind, row in _ROWS for _ in row])


def mention_finder(frequencies: dict[str, int]) -> "_core.links.MentionFinder":
    """`frequencies` count the training documents that hold each lower-cased word."""
    firsts = list(zip(_ROWS, accumulate((len(row) for _, row in _ROWS), initial=0), strict=False))
    by_kind = [
        [first for (own, _), first in firsts if own == kind]
        for kind in (_REPEAT, _ALIAS, _LISTED, _NAME_START)
    ]
    return _core.links.MentionFinder(by_kind, frequencies)


def describe(fragments: Sequence[str], first: int, second: int) -> str:
    earlier, later = fragments[first], fragments[second]
    if earlier.lower() == later.lower():
        return f"{later!r} is repeated"
    if second == first + 2 and fragments[first + 1] in _SEPARATORS:
        return f"{earlier!r} and {later!r} are in one list"
    return f"{later!r} is an alias of the name that holds {earlier!r}"
