"""The one parser of span labels, the list of schemes, and the spans that labels mark.

A label's usual spelling is `O`, or a prefix and a type as in `B-PER`. Whether `B_PER` or `S_VP`
is a span label cannot be told from it alone, so `usual` judges a whole set of labels and respells
them; all else reads the usual spelling.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Span = tuple[int, int, str]  # Start, stop (one past the last fragment) and type.
Mask = NDArray[np.bool_]


class Prefixes(NamedTuple):
    """A scheme, as its prefixes and what each asks of a neighbour of the same type."""

    used: str
    after_own: str  # Must follow B or I.
    before_own: str  # Must come before I or the scheme's end prefix.


SCHEMES = {
    "iob1": Prefixes("BI", "B", ""),
    "iob2": Prefixes("BI", "I", ""),
    "bioes": Prefixes("BIES", "IE", "BI"),
    "bilou": Prefixes("BILU", "IL", "BI"),
    "ioe1": Prefixes("IE", "", "E"),
    "ioe2": Prefixes("IE", "", "I"),
    "io": Prefixes("I", "", ""),
    "iobs": Prefixes("BIS", "I", "B"),  # IOB2, but a span of one fragment is S.
    "iobe": Prefixes("BIE", "IE", "I"),  # IOB2, but a longer span ends in E.
}
ALIASES = {"bio": "iob2", "iobes": "bioes", "bmes": "bioes", "biluo": "bilou", "ioe": "ioe2"}

OPENING = frozenset("BSU")
CONTINUING = frozenset("IEL")
_CLOSING = frozenset("ESLU")

# Each takes any letter, so that vitamin-C beside vitamin-B shows that the letters are no prefixes.
_SPELLINGS = (
    re.compile(r"(?P<letter>[A-Za-z])(?:[-_.:/– ](?P<type>.*))?", re.DOTALL),
    re.compile(r"(?P<type>.+)[-_.:/– ](?P<letter>[A-Za-z])", re.DOTALL),
)
_LETTERS = {**{letter: letter for letter in OPENING | CONTINUING}, "M": "I", "W": "S"}
_OUTSIDE = ("o", "0", "_", "other", "out", "outside", "none")
_MOST_SLIPS = 0.1  # The share of malformed spans that a corpus may hold and still have a scheme.
_FEW = 3  # More malformed spans than this of one sort are a habit, not slips.


def scheme_name(name: str) -> str:
    """The key in `SCHEMES` of a scheme's name or alias."""
    key = ALIASES.get(name.lower(), name.lower()) if isinstance(name, str) else None
    if key is None or key not in SCHEMES:
        raise InputError(f"scheme: {name!r:.40} is not one of {', '.join(SCHEMES)}")
    return key


@lru_cache(maxsize=4096)
def _split(label: str) -> tuple[str, str]:
    prefix, _, kind = label.partition("-")
    return (prefix, kind) if prefix in OPENING | CONTINUING else ("", label)


@lru_cache(maxsize=4096)
def is_span_label(text: str) -> bool:
    """Whether one cell of a file looks like a span label, which tells its column from others."""
    return re.fullmatch(r"O|[BIESLUM][-_]\S.*|[A-Z]\S+[-_][BIES]|[BI]", text) is not None


def prefix_of(label: str) -> str:
    """`B` for `B-PER`; empty for a label that marks no span. Takes the usual spelling."""
    return _split(label)[0]


def type_of(label: str) -> str:
    """`PER` for `B-PER`; the whole name for a label that marks no span."""
    return _split(label)[1]


def usual(labels: Sequence[str]) -> tuple[str, ...]:
    """Each label in its usual spelling: `B_PER`, `b-PER` and `PER-B` as `B-PER`, `M-` as `I-`.

    Labels that are not span labels, judged as a set, come back as they are.
    """
    respelled = _respelled(frozenset(labels)) or {}
    return tuple(respelled.get(label, label) for label in labels)


@lru_cache(maxsize=1024)
def _respelled(labels: frozenset[str]) -> dict[str, str] | None:
    """The usual spelling of the span labels and of `O`; None for a set of whole classes."""
    others = sorted(label for label in labels if label.casefold() in _OUTSIDE)
    outside = {"O"} if "O" in labels else set(others[:1])
    inside = labels.difference(others)
    for spelling in _SPELLINGS:
        matches = filter(None, map(spelling.fullmatch, inside))
        parts = {m[0]: (_LETTERS.get(m["letter"].upper(), ""), m["type"] or "") for m in matches}
        if any(kind for _, kind in parts.values()):  # A bare X or s is then no part of a span.
            parts = {label: part for label, part in parts.items() if part[1] or prefix_of(label)}
        if _are_spans(parts, len(inside), bool(outside)):
            names = {
                label: "-".join(filter(None, part)) for label, part in parts.items() if part[0]
            }
            return names | dict.fromkeys(outside, "O")
    return None


def _are_spans(parts: dict[str, tuple[str, str]], count: int, has_outside: bool) -> bool:
    """Whether these prefixes and types, found among `count` labels other than O, mark spans."""
    letters: dict[str, set[str]] = {}
    for letter, kind in parts.values():
        letters.setdefault(kind, set()).add(letter)
    fitting = sum(bool(letter) for letter, _ in parts.values())
    mostly = fitting == count or (has_outside and 2 * fitting > count)
    if set(letters) <= {""}:  # Bare letters could be any classes.
        bare = letters.get("", set())
        return mostly and "" not in bare and (bare >= {"B", "I"} or bare >= {"B", "E", "S"})
    if mostly and all(map(prefix_of, parts)):
        return True
    paired = any(
        "" not in own and any(own >= set(pair) for pair in ("BI", "BE", "BL", "IE"))
        for own in letters.values()
    )
    return paired or (mostly and has_outside and set().union(*letters.values()) <= {"B", "I"})


class SpanLabels:
    """What each of a list of C labels means to a span.

    Where the labels are whole classes (`marked` is false), a run of one class counts as a span
    whose type is the class, and `O` stands outside. Among span labels, `strays` such as `[PAD]`
    or a mistyped `0` stand outside too.
    """

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = tuple(labels)
        respelled = _respelled(frozenset(self.labels))
        self.marked = respelled is not None
        self.strays = tuple(name for name in self.labels if respelled and name not in respelled)
        # Each label as O or in its usual spelling; a whole class X is I-X.
        self.marks = tuple(
            respelled.get(name, "O") if respelled else name if name == "O" else f"I-{name}"
            for name in self.labels
        )
        self.type_names = tuple(dict.fromkeys(type_of(m) for m in self.marks if m != "O"))
        self._mark = dict(zip(self.labels, self.marks, strict=True))

    @cached_property
    def types(self) -> NDArray[np.int32]:
        """(C,): each label's index in `type_names`, or -1 outside spans."""
        index = {name: number for number, name in enumerate(self.type_names)}
        return np.array([-1 if m == "O" else index[type_of(m)] for m in self.marks], np.int32)

    @cached_property
    def joins(self) -> Mask:
        """(C, C): whether label b after label a continues a's span, in the CoNLL reading."""
        return _pairs(self.marks, "BI", CONTINUING)

    def spans(
        self, labels: Sequence[str | None], scheme: str | None = None, strict: bool = False
    ) -> list[Span]:
        """As the function `spans`, runs included. A label not in this list, or None, is outside."""
        return _spans([self._mark.get(label or "", "O") for label in labels], scheme, strict)


def bans(marks: Sequence[str], scheme: str) -> tuple[Mask, Mask, Mask]:
    """What `scheme` forbids: between neighbours (C, C), at the start (C,), at the end (C,).

    `marks` are C labels in their usual spelling, and may repeat.
    """
    _, after_own, before_own = SCHEMES[scheme_name(scheme)]
    start, end = _having(marks, after_own), _having(marks, before_own)
    lacks_before = start & ~_pairs(marks, "BI", after_own)
    lacks_after = end[:, None] & ~_pairs(marks, before_own, CONTINUING)
    return lacks_before | lacks_after, start, end


def _having(marks: Sequence[str], prefixes: Iterable[str]) -> Mask:
    return np.isin(np.array([prefix_of(mark) for mark in marks], str), np.array([*prefixes], str))


def _pairs(marks: Sequence[str], first: Iterable[str], second: Iterable[str]) -> Mask:
    """(C, C): two labels of one type, with a prefix of `first` and then one of `second`."""
    types = np.unique([type_of(mark) for mark in marks], return_inverse=True)[1]
    same_type = types[:, None] == types
    return np.asarray(_having(marks, first)[:, None] & _having(marks, second) & same_type)


@lru_cache(maxsize=64)
def span_labels(labels: tuple[str, ...]) -> SpanLabels:
    """`SpanLabels(labels)`, shared between callers, who must not change it."""
    return SpanLabels(labels)


def spans(labels: Sequence[str], scheme: str | None = None, strict: bool = False) -> list[Span]:
    """The `(start, stop, type)` of each span, `stop` being one past its last fragment.

    By default this is the CoNLL reading, which is the same for every scheme: a stray `I-X`
    opens a span. With `strict`, spans that `scheme` does not allow are left out; without a
    `scheme`, it is detected from these labels. One sequence may be too little to show an unusual
    spelling, so prefer `SpanLabels.spans` where all the labels are known.
    """
    return _spans(usual(labels), scheme, strict)


def _spans(marks: Sequence[str], scheme: str | None, strict: bool) -> list[Span]:
    scheme = scheme if scheme is None else scheme_name(scheme)
    found: list[Span] = []
    start, open_kind = 0, None
    for position, mark in enumerate(marks):
        prefix, kind = _split(mark)
        if open_kind is not None and (prefix not in CONTINUING or kind != open_kind):
            found.append((start, position, open_kind))
            open_kind = None
        if prefix and open_kind is None:
            start, open_kind = position, kind
        if prefix in _CLOSING:
            found.append((start, position + 1, kind))
            open_kind = None
    if open_kind is not None:
        found.append((start, len(marks), open_kind))
    if not strict:
        return found
    scheme = scheme or detect_scheme([marks]) or "iob2"
    return [span for span in found if _well_formed(marks, span, scheme)]


def span_prefixes(scheme: str, length: int, after_own: bool, before_own: bool) -> str:
    """The prefixes of one span, which may touch another of its type on either side."""
    used = SCHEMES[scheme].used
    if length == 1 and (single := set(used) & set("SU")):
        return single.pop()
    opens = "B" in used and (scheme != "iob1" or after_own)
    closes = (scheme != "ioe1" or before_own) and not (opens and length == 1)
    last = next((prefix for prefix in "EL" if prefix in used and closes), "")
    return "B" * opens + "I" * (length - opens - len(last)) + last


def _well_formed(marks: Sequence[str], span: Span, scheme: str) -> bool:
    start, stop, kind = span
    own = [
        i in range(len(marks)) and marks[i] != "O" and type_of(marks[i]) == kind
        for i in (start - 1, stop)
    ]
    return "".join(map(prefix_of, marks[start:stop])) == span_prefixes(scheme, stop - start, *own)


def detect_scheme(
    label_sequences: Iterable[Sequence[str | None]], nearest: bool = False
) -> str | None:
    """The key of `SCHEMES` that these labels keep to, if they mark spans and keep to one.

    A scheme bans what it does not allow, so it must allow nearly all the spans, and most of those
    of each type, short and long. With `nearest`, it need only allow more than any other does.
    A sequence with an unknown label (None) shows those of its spans that touch no unknown one.
    """
    sequences = list(label_sequences)
    known = SpanLabels(label for label in set().union(*sequences) if label is not None)
    if not known.marked:
        return None
    shapes: Counter[tuple[str, ...]] = Counter()  # Each span's marks, between its neighbours'.
    for labels in sequences:
        marks = ["O", *(known._mark.get(label or "", "O") for label in labels), "O"]
        for start, stop, _ in _spans(marks, None, False):
            if None not in list(labels[max(start - 2, 0) : stop]):
                shapes[tuple(marks[start - 1 : stop + 1])] += 1
    prefixes = set(map(prefix_of, known.marks)) - {""}
    fitting = [name for name in ("iob2", *SCHEMES) if prefixes <= set(SCHEMES[name].used)]
    sorts = _sorts(shapes, None)
    banned = {name: _sorts(shapes, name) for name in fitting}
    best = min(banned, key=lambda name: banned[name].total(), default=None)  # Or the earlier.
    if best is None or nearest:
        return best
    habit = any(count > max(_FEW, sorts[sort] / 2) for sort, count in banned[best].items())
    return None if habit or banned[best].total() > _MOST_SLIPS * shapes.total() else best


def _sorts(shapes: Counter[tuple[str, ...]], banned_by: str | None) -> Counter[tuple[str, bool]]:
    """The spans, or those that a scheme bans, counted by type and by whether they are long."""
    counts: Counter[tuple[str, bool]] = Counter()
    for marks, count in shapes.items():
        kind = type_of(marks[1])
        if not (banned_by and _well_formed(marks, (1, len(marks) - 1, kind), banned_by)):
            counts[kind, len(marks) > 3] += count
    return counts
