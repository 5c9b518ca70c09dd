"""What a clue can see of the text. A feature is a template and a value, as in `word=oslo`.

Saved models hold these, so a template's meaning never changes: add a new one instead.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import Any, NamedTuple
from unicodedata import normalize

from ..errors import InputError
from ..text.sequences import Featured

Sequences = Sequence[Sequence[str]]
Values = Sequence[str | None]  # None is no value, and gives no feature.

_WORDS = re.compile(r"\w+|[^\w\s]")
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])")
_PUNCTUATION = "\"'()[]{}<>.,:;!?*\u00ab\u00bb\u2018\u2019\u201c\u201d\u201e"
FARTHEST_POSITION = 8
# A feature's weight is about one over its values, and must be a number that a model can hold.
_LEAST_VALUE, _LARGEST_VALUE = 1e-7, 1e20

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

_BASIC = [
    ("word", "lower"),
    ("shape", "shape"),
    ("ending", "ending"),
    *(("prefix", f"first{k}") for k in (2, 3)),
    *(("suffix", f"last{k}") for k in (1, 3, 4)),
]
# A word's features. For each offset from it: the templates, and what each reads of the word there.
ONE_WORD = {
    -2: [("word-2", "lower")],
    -1: [
        ("word-1", "lower"),
        ("shape-1", "shape"),
        ("suffix-1", "last1"),
        ("suffix-1", "last3"),
        ("ending-1", "ending"),
    ],
    0: [
        *_BASIC,
        ("form", "form"),
        ("core", "core"),
        *(("prefix", f"first{k}") for k in (1, 4, 6)),
        ("suffix", "last5"),
    ],
    1: [("word+1", "lower"), ("shape+1", "shape"), *(("suffix+1", f"last{k}") for k in (1, 2, 3))],
    2: [("word+2", "lower")],
}
# Those that read several words, and join what they read with spaces. For each pattern of aspects
# and offsets: the templates, and how far each moves the pattern from the word.
SEVERAL_WORDS = {
    (("lower", 0), ("lower", 1)): [("pair-1", -1), ("pair+1", 0)],
    (("shape", 0), ("shape", 1), ("shape", 2)): [("shapes", -1)],
}


def aspect(name: str, words: list[str], lowered: list[str]) -> Values:
    """What each of these words, which are in normal form C, shows under that name."""
    if name == "shape":
        return [_shape(word.translate(_KINDS)) for word in words]
    if name == "form":
        return [word[:8].translate(_KINDS) for word in words]
    if name == "lower":
        return lowered
    if name == "core":
        return [word.strip(_PUNCTUATION) or None for word in lowered]
    if name == "ending":
        return [word[-2:] for word in lowered]
    k = int(name[-1])
    affix = slice(k) if name.startswith("first") else slice(-k, None)
    return [word[affix] if len(word) > k else None for word in lowered]


def own_features(text: str, unit: str) -> list[str]:
    """Some features of this fragment alone, as `template=value`. MM-Tag's models hold them."""
    text = normalize("NFC", text)
    if unit == "text":
        return [f"{template}={value}" for template, value in _of_text(text).items]
    read = ((t, aspect(name, [text], [text.lower()])[0]) for t, name in _BASIC)
    return [f"{template}={value}" for template, value in read if value is not None]


def text_features(sequence: Sequence[str]) -> Iterator[list[tuple[str, str]]]:
    """The templates and values of each fragment, where fragments are clauses or sentences."""
    texts, n = [_of_text(normalize("NFC", text)) for text in sequence], len(sequence)
    for i, text in enumerate(texts):
        found = [*text.items, ("fifth", str(5 * (2 * i + 1) // (2 * n) + 1))]
        for side, j in (("-1", i - 1), ("+1", i + 1)):
            if 0 <= j < n:
                found += [("opens" + side, texts[j].opens), ("closes" + side, texts[j].closes)]
        yield found


class _Text(NamedTuple):
    opens: str
    closes: str
    items: list[tuple[str, str]]


def _of_text(text: str) -> _Text:
    cased = _WORDS.findall(_UNSPACED.sub(r" \1 ", text)) or [""]
    words = [word.lower() for word in cased]
    first, last = words[0], words[-1][-1:]
    items = [
        *(("has", word) for word in dict.fromkeys(words)),
        ("opens", first),
        ("opens-two", " ".join(words[:2])),
        ("opens-suffix", first[-3:]),
        ("opens-shape", _shape(cased[0].translate(_KINDS))),
        ("closes", last),
        ("size", str(1 << (len(words).bit_length() - 1))),
    ]
    return _Text(first, last, items)


def given_features(features: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """A feature dict as names and values, read as python-crfsuite reads it.

    `{"pos": "NN"}` is `pos:NN` with the value 1; a number or a boolean is a value; a list or a
    dict holds more features. One whose value is 0, False or None is left out, as is the text.
    """
    found = {}
    for key, value in features.items():
        if isinstance(value, str):
            if prefix or key != "text":
                found[f"{prefix}{key}:{value}"] = 1.0
        elif value is True:
            found[f"{prefix}{key}"] = 1.0
        elif value is False or value is None:
            continue
        elif hasattr(value, "__float__") and not getattr(value, "ndim", 0):
            if not abs(number := float(value)) < _LARGEST_VALUE:
                raise InputError(
                    f"the feature {prefix + str(key)!r} is {value}; give a number within "
                    f"{_LARGEST_VALUE:g} of 0, or None"
                )
            if abs(number) > _LEAST_VALUE:
                found[f"{prefix}{key}"] = number
        elif isinstance(value, Mapping):
            found |= given_features(value, f"{prefix}{key}:")
        elif isinstance(value, list | tuple | set | frozenset) and all(
            isinstance(item, str) for item in value
        ):
            found |= {f"{prefix}{key}:{item}": 1.0 for item in sorted(value)}
        else:
            raise InputError(
                f"the feature {prefix + str(key)!r} is {value!r:.40}; give a string, a number, a "
                "boolean, a list of strings or a dict (for a vector, dict(enumerate(vector)))"
            )
    return found


def common_keys(sequences: Sequences) -> tuple[str, ...]:
    """The keys that every fragment has. A string has only "text"."""
    layouts = {tuple(_keys(fragment)) for fragment in chain.from_iterable(sequences)}
    common = set.intersection(*map(set, layouts))
    return tuple(sorted(key for key in common if isinstance(key, str)))


def check_keys(sequences: Sequences, keys: Sequence[str]) -> None:
    """Labeling without a feature that all training had would be worse, and in silence."""
    for sequence in filter(None, sequences):
        if not keys and not isinstance(sequence[0], Featured):
            raise InputError("the model was trained on feature dicts, and these are strings")
        for key in keys:
            if key not in _keys(sequence[0]) and not any(key in _keys(f) for f in sequence):
                raise InputError(
                    f"the model was trained with the feature {key!r}, which the sequence that "
                    f"starts {' '.join(sequence[:8]).strip()[:40] or _keys(sequence[0])!r:.80} "
                    "lacks: give each fragment as a dict that holds it"
                )


def _keys(fragment: str) -> Collection[str]:
    return fragment.features if isinstance(fragment, Featured) else ("text",)


def detect_unit(sequences: Sequences) -> str:
    """Gives "text" if most fragments hold several words, and else "word"."""
    counts = Counter(chain.from_iterable(sequences))
    several = sum(
        count
        for text, count in counts.items()
        if len(text.split()) > 1 or len(_UNSPACED.findall(text)) > 5
    )
    return "text" if 2 * several > counts.total() else "word"


def in_words(feature: str) -> str:
    name, _, value = feature.partition("=")
    return PHRASES[name].format(value if name in _NUMERIC and value.isdigit() else repr(value))


class _Kinds(dict[int, str]):
    """For `str.translate`: "McCain-08" becomes "AaAaaa-00"."""

    def __missing__(self, code: int) -> str:
        c = chr(code)
        self[code] = "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c
        return self[code]


_KINDS = _Kinds()


@lru_cache(maxsize=1 << 12)
def _shape(kinds: str) -> str:
    """For example, "AaAaaa-00" is "AaAa-0"."""
    return "".join(kind for kind, _ in groupby(kinds))[:8]
