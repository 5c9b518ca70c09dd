"""What a clue can see of the text. A feature is a string, `template=value`.

Saved models hold these strings, so a template's meaning never changes: add a new one instead.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple
from unicodedata import category, normalize

Sequences = Sequence[Sequence[str]]
Reading = tuple[int, int, int]  # An aspect, an affix's length or 0, and an offset.


_WORDS = re.compile(r"\w+|[^\w\s]")
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])"
_PUNCTUATION = "\"'()[]{}<>.,:;!?*\u00ab\u00bb\u2018\u2019\u201c\u201d\u201e"
_FARTHEST_PLACE = 8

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
    "shapes": "the previous word, this one and the next are shaped like {}",
    "form": "the word has the form {}",
    "core": "the word without its punctuation is {}",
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
    "given": "it has the feature {}",
}
_NUMERIC = {"size", "from-start", "from-end", "fifth"}
# The templates on which a transition may be conditioned.
CONDITIONS = {"word", "word-1", "ending", "ending-1", "shape", "opens", "closes", "closes-1"}

_LOWER, _SHAPE, _ENDING, _FORM, _CORE = range(5)  # The places in `aspects`.


def _reading(template: str, aspect: int, *affixes: int) -> list[tuple[str, list[Reading]]]:
    """The features of one word, whose offset ends the template's name."""
    offset = int(template[-2:]) if template[-1].isdigit() else 0
    return [(f"{template}=", [(aspect, affix, offset)]) for affix in affixes or [0]]


# As cpp/features/word_features.hpp takes them. Those that read letter case come first.
CASED_TEMPLATES = [
    *_reading("shape", _SHAPE),
    *_reading("form", _FORM),
    *_reading("shape-1", _SHAPE),
    *_reading("shape+1", _SHAPE),
    ("shapes=", [(_SHAPE, 0, -1), (_SHAPE, 0, 0), (_SHAPE, 0, 1)]),
]
WORD_TEMPLATES = [
    *CASED_TEMPLATES,
    *_reading("word", _LOWER),
    *_reading("ending", _ENDING),
    *_reading("core", _CORE),
    *_reading("prefix", _LOWER, 1, 2, 3, 4, 6),
    *_reading("suffix", _LOWER, -1, -3, -4, -5),
    *_reading("word-2", _LOWER),
    *_reading("word-1", _LOWER),
    *_reading("ending-1", _ENDING),
    *_reading("suffix-1", _LOWER, -1, -3),
    *_reading("word+1", _LOWER),
    *_reading("suffix+1", _LOWER, -1, -2, -3),
    *_reading("word+2", _LOWER),
    ("pair-1=", [(_LOWER, 0, -1), (_LOWER, 0, 0)]),
    ("pair+1=", [(_LOWER, 0, 0), (_LOWER, 0, 1)]),
]
PLACES = [f"from-{end}={k + 1}" for k in range(_FARTHEST_PLACE) for end in ("start", "end")]


def aspects(word: str, accents: bool = True) -> tuple[str, ...]:
    """What is read of a word: "(McCain-08)" has the core "mccain-08".

    cpp/features/lexicon.cpp gives the same for a word in ASCII, and asks here for any other.
    """
    word = normalize("NFC", word)
    lower, kinds = word.lower(), word.translate(_KINDS)
    core = lower.strip(_PUNCTUATION)
    return lower, _shape(kinds), lower[-2:], kinds[:8], core, searchable(word, accents)


def searchable(text: str, accents: bool) -> str:
    """The text in which a table's pieces are looked for: lower case, with marks set apart."""
    if text.isascii():
        return text.lower()
    return normalize("NFKC" if accents else "NFKD", text).lower().translate(_SEARCHED[accents])


def own_features(text: str, unit: str) -> list[str]:
    """The features of a fragment alone that MM-Tag's models hold."""
    if unit == "text":
        return _of_text(text).features
    lower, shape, ending, *_ = aspects(text)
    affixes = [f"prefix={lower[:k]}" for k in (2, 3) if k < len(lower)]
    affixes += [f"suffix={lower[-k:]}" for k in (1, 3, 4) if k < len(lower)]
    return [f"word={lower}", f"shape={shape}", f"ending={ending}", *affixes]


def text_features(sequence: Sequence[str]) -> Iterator[list[str]]:
    """Each fragment's features, where fragments are clauses or sentences."""
    texts, n = list(map(_of_text, sequence)), len(sequence)
    for i, text in enumerate(texts):
        found = [*text.features, f"fifth={5 * (2 * i + 1) // (2 * n) + 1}"]
        for side, j in (("-1", i - 1), ("+1", i + 1)):
            if 0 <= j < n:
                found += [f"opens{side}={texts[j].opens}", f"closes{side}={texts[j].closes}"]
        yield found


class _Text(NamedTuple):
    opens: str
    closes: str
    features: list[str]


def _of_text(text: str) -> _Text:
    cased = _WORDS.findall(re.sub(_UNSPACED, r" \1 ", normalize("NFC", text))) or [""]
    words = [word.lower() for word in cased]
    first, last = words[0], words[-1][-1:]
    features = [
        *(f"has={word}" for word in dict.fromkeys(words)),
        f"opens={first}",
        f"opens-two={' '.join(words[:2])}",
        f"opens-suffix={first[-3:]}",
        f"opens-shape={_shape(cased[0].translate(_KINDS))}",
        f"closes={last}",
        f"size={1 << (len(words).bit_length() - 1)}",
    ]
    return _Text(first, last, features)


def detect_unit(sequences: Sequences) -> str:
    """Gives "text" if most fragments hold several words, and else "word"."""
    counts = Counter(chain.from_iterable(sequences))
    several = sum(
        count
        for text, count in counts.items()
        if len(text.split()) > 1 or len(re.findall(_UNSPACED, text)) > 5
    )
    return "text" if 2 * several > counts.total() else "word"


def in_words(feature: str) -> str:
    if not feature:
        return "it has a feature of just one training sequence, whose text is withheld"
    name, _, value = feature.partition("=")
    phrase = PHRASES.get(name, PHRASES["given"])
    return phrase.format(value if name in _NUMERIC and value.isdigit() else repr(value))


class _Kinds(dict[int, str]):
    """For `str.translate`: "McCain-08" becomes "AaAaaa-00"."""

    def __missing__(self, code: int) -> str:
        c = chr(code)
        self[code] = "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c
        return self[code]


class _Searched(dict[int, str]):
    """For `str.translate`: spaces go round each sign that is not ASCII, and accents may go."""

    def __init__(self, accents: bool) -> None:
        self._accents = accents

    def __missing__(self, code: int) -> str:
        c = chr(code)
        if category(c) == "Mn" and not self._accents:
            self[code] = ""
        else:
            self[code] = c if c.isascii() or category(c)[0] in "LMN" else f" {c} "
        return self[code]


_KINDS, _SEARCHED = _Kinds(), (_Searched(False), _Searched(True))


@lru_cache(maxsize=1 << 12)
def _shape(kinds: str) -> str:
    """For example, "AaAaaa-00" is "AaAa-0"."""
    return "".join(kind for kind, _ in groupby(kinds))[:8]
