"""The punctuation that clings to a word where text is cut at white space, as in `(Oslo),`."""

import functools

from ..text.words import word_offsets

OPENERS = '(["“‘„«¿¡（「『'
CLOSERS = '.,;:!?)]"”»…、。，；：！？）」』،؛؟।'
MOST_CLINGING = 8  # Each way to leave marks out is tried.


def left_trimmed(word: str) -> list[str]:
    """`word`, and then what is left of it as each opening mark is taken off."""
    count = len(word) - len(word.lstrip(OPENERS))
    return [word[i:] for i in range(count + 1)] if _may_trim(word, count) else [word]


def right_trimmed(word: str) -> list[str]:
    """`word`, and then what is left of it as each closing mark is taken off."""
    count = len(word) - len(word.rstrip(CLOSERS))
    return [word[: len(word) - i] for i in range(count + 1)] if _may_trim(word, count) else [word]


def _may_trim(word: str, count: int) -> bool:
    return 0 < count <= MOST_CLINGING and bool(word.strip(OPENERS + CLOSERS))


@functools.lru_cache(maxsize=4096)
def is_abbreviation(word: str) -> bool:
    """Whether raw text is cut so that this word keeps its full stop, as `Dr` does."""
    return word.isalpha() and word_offsets(f"{word}. x")[0][1] > len(word)
