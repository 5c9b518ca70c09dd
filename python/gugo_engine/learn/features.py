"""What a clue can see of the text. A feature is a string, `template=value`.

Saved models hold these strings, so a template's meaning never changes: add a new one instead.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, repeat
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from scipy import sparse

Sequences = Sequence[Sequence[str]]
Features = tuple[str, ...]

_WORDS = re.compile(r"\w+|[^\w\s]")
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])")
_FARTHEST_POSITION = 8

PHRASES = {
    "word": "the word is {}",
    "word-1": "the previous word is {}",
    "word-2": "the word two back is {}",
    "word+1": "the next word is {}",
    "word+2": "the word two ahead is {}",
    "pair-1": "the previous word and this one are {}",
    "pair+1": "this word and the next are {}",
    "prefix": "the word starts with {}",
    "suffix": "the word ends with {}",
    "suffix-1": "the previous word ends with {}",
    "suffix+1": "the next word ends with {}",
    "ending": "the word's last two characters are {}",
    "ending-1": "the previous word's last two characters are {}",
    "shape": "the word is shaped like {}",
    "shape-1": "the previous word is shaped like {}",
    "shape+1": "the next word is shaped like {}",
    "has": "the text has the word {}",
    "opens": "the text's first word is {}",
    "opens-1": "the previous text's first word is {}",
    "opens+1": "the next text's first word is {}",
    "opens-two": "the text's first two words are {}",
    "opens-suffix": "the text's first word ends with {}",
    "opens-shape": "the text's first word is shaped like {}",
    "closes": "the text's last character is {}",
    "closes-1": "the previous text's last character is {}",
    "closes+1": "the next text's last character is {}",
    "size": "the text has about {} words",
    "from-start": "it is fragment {} from the start",
    "from-end": "it is fragment {} from the end",
    "fifth": "it lies in fifth {} of the sequence",
}
_NUMERIC = {"size", "from-start", "from-end", "fifth"}
# The templates on which a transition may be conditioned.
CONDITIONS = {"word", "word-1", "ending", "ending-1", "shape", "opens", "closes", "closes-1"}


class _Seen(NamedTuple):
    """The features that one fragment gives to itself and to those around it."""

    own: Features = ()
    to_next: Features = ()
    to_previous: Features = ()
    two_ahead: Features = ()
    two_back: Features = ()


def detect_unit(sequences: Sequences) -> str:
    """Gives "text" if most fragments hold several words, and else "word"."""
    fragments = list(chain.from_iterable(sequences))
    several = sum(len(text.split()) > 1 or len(_UNSPACED.findall(text)) > 5 for text in fragments)
    return "text" if 2 * several > len(fragments) else "word"


def extract(sequence: Sequence[str], unit: str) -> Iterator[Features]:
    """Each fragment's features, none of them twice."""
    sequence = [normalize("NFC", text) for text in sequence]
    n, edge = len(sequence), [_Seen()] * 2
    seen = [*edge, *map(_word if unit == "word" else _text, sequence), *edge]
    lowered = [text.lower() for text in sequence] if unit == "word" else []
    for i in range(n):
        found = [*seen[i].two_ahead, *seen[i + 1].to_next, *seen[i + 2].own]
        found += seen[i + 3].to_previous + seen[i + 4].two_back
        if i < _FARTHEST_POSITION:
            found.append(f"from-start={i + 1}")
        if n - i <= _FARTHEST_POSITION:
            found.append(f"from-end={n - i}")
        if unit == "text":
            found.append(f"fifth={5 * (2 * i + 1) // (2 * n) + 1}")
        if lowered and i > 0:
            found.append(f"pair-1={lowered[i - 1]} {lowered[i]}")
        if lowered and i < n - 1:
            found.append(f"pair+1={lowered[i]} {lowered[i + 1]}")
        yield tuple(found)


def feature_matrix(
    sequences: Sequences, unit: str, index: dict[str, int], grow: bool = False
) -> sparse.csr_array:
    """Ones at (fragment, its features' indices). New features join `index` only with `grow`."""
    columns, sizes = [np.empty(0, np.int32)], [0]
    for sequence in sequences:
        rows = list(extract(sequence, unit))
        names = chain.from_iterable(rows)
        found: Iterable[int]
        if grow:
            found = [index.setdefault(name, len(index)) for name in names]
        else:
            found = map(index.get, names, repeat(-1))
        columns.append(np.fromiter(found, np.int32))
        sizes += map(len, rows)
    flat = np.concatenate(columns)
    known = flat >= 0
    starts = np.concatenate([[0], np.cumsum(known)])[np.cumsum(sizes)]
    ones = np.ones(starts[-1], np.float32)
    return sparse.csr_array((ones, flat[known], starts), shape=(len(sizes) - 1, len(index)))


def template(feature: str) -> str:
    return feature.partition("=")[0]


def in_words(feature: str) -> str:
    name, _, value = feature.partition("=")
    return PHRASES[name].format(value if name in _NUMERIC and value.isdigit() else repr(value))


def _shape(word: str) -> str:
    """For example, "McCain-08" is "AaAa-0"."""
    kinds = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))[:8]


@lru_cache(maxsize=1 << 15)
def _word(word: str) -> _Seen:
    lower, shape = word.lower(), _shape(word)
    affixes = [f"prefix={lower[:k]}" for k in (2, 3) if k < len(lower)]
    affixes += [f"suffix={lower[-k:]}" for k in (1, 3, 4) if k < len(lower)]

    def from_beside(side: str) -> Features:
        suffixes = (f"suffix{side}={lower[-k:]}" for k in (1, 3) if k < len(lower))
        return (f"word{side}={lower}", f"shape{side}={shape}", *suffixes)

    return _Seen(
        own=(f"word={lower}", f"shape={shape}", f"ending={lower[-2:]}", *affixes),
        to_next=(*from_beside("-1"), f"ending-1={lower[-2:]}"),
        to_previous=(*from_beside("+1"), *([f"suffix+1={lower[-2:]}"] if len(lower) > 2 else [])),
        two_ahead=(f"word-2={lower}",),
        two_back=(f"word+2={lower}",),
    )


def _text(text: str) -> _Seen:
    cased = _WORDS.findall(_UNSPACED.sub(r" \1 ", text)) or [""]
    words = [word.lower() for word in cased]
    first, last = words[0], words[-1][-1:]
    own = (
        *(f"has={word}" for word in dict.fromkeys(words)),
        f"opens={first}",
        f"opens-two={' '.join(words[:2])}",
        f"opens-suffix={first[-3:]}",
        f"opens-shape={_shape(cased[0])}",
        f"closes={last}",
        f"size={1 << (len(words).bit_length() - 1)}",
    )
    return _Seen(
        own, (f"opens-1={first}", f"closes-1={last}"), (f"opens+1={first}", f"closes+1={last}")
    )
