"""Span schemes: which one a corpus uses, and the spans that its labels mark."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..errors import InputError

Span = tuple[int, int, str]

# Where two schemes fit the data equally well, the earlier one wins.
_PREFIXES = {"iob2": "BI", "iob1": "BI", "bioes": "BIES", "bilou": "BILU"}
_ENDS = ("E", "S", "L", "U")
_STARTS = ("B", "S", "U")


@lru_cache(maxsize=4096)
def _split(label: str) -> tuple[str, str]:
    """A label's prefix and type. The prefix is empty for a label that marks no span."""
    prefix, _, kind = label.partition("-")
    return (prefix, kind) if prefix in ("B", "I", *_ENDS) else ("", "")


def spans(labels: Sequence[str], scheme: str | None = None, strict: bool = False) -> list[Span]:
    """The `(start, stop, type)` of each span, `stop` being one past its last fragment.

    By default this is the CoNLL reading, which is the same for every scheme: a stray `I-X`
    opens a span. With `strict`, spans that `scheme` does not allow are left out; without a
    `scheme`, it is detected from these labels.
    """
    scheme = "iob2" if scheme == "bio" else scheme
    if scheme is not None and scheme not in _PREFIXES:
        raise InputError(f"scheme: {scheme!r} is not one of {', '.join(_PREFIXES)}")
    found: list[Span] = []
    start, open_kind = 0, None
    for position, label in enumerate(labels):
        prefix, kind = _split(label)
        if open_kind is not None and (not prefix or prefix in _STARTS or kind != open_kind):
            found.append((start, position, open_kind))
            open_kind = None
        if prefix and open_kind is None:
            start, open_kind = position, kind
        if prefix in _ENDS:
            found.append((start, position + 1, kind))
            open_kind = None
    if open_kind is not None:
        found.append((start, len(labels), open_kind))
    if not strict:
        return found
    scheme = scheme or detect_scheme([labels]) or "iob2"
    return [span for span in found if _well_formed(labels, span, scheme)]


def _well_formed(labels: Sequence[str], span: Span, scheme: str) -> bool:
    start, stop, kind = span
    first, last = _split(labels[start])[0], _split(labels[stop - 1])[0]
    if scheme in ("bioes", "bilou"):
        end, single = _PREFIXES[scheme][2], _PREFIXES[scheme][3]
        return first == single or (first, last) == ("B", end)
    if last in _ENDS:
        return False
    if scheme == "iob2":
        return first == "B"
    return first == "I" or (start > 0 and _split(labels[start - 1]) in (("B", kind), ("I", kind)))


def detect_scheme(label_sequences: Iterable[Sequence[str]]) -> str | None:
    """`"iob1"`, `"iob2"`, `"bioes"` or `"bilou"`; None where the labels are whole classes.

    Real corpora hold a few malformed spans, so the scheme is the one that allows the most,
    provided that it allows at least half.
    """
    sequences = list(label_sequences)
    parts = {_split(label) for label in set().union(*sequences) if label != "O"}
    prefixes = {prefix for prefix, _ in parts}
    # Bare letters could be any classes; only B beside I marks untyped spans.
    if "" in prefixes or not (any(kind for _, kind in parts) or prefixes >= {"B", "I"}):
        return None
    found = [(labels, span) for labels in sequences for span in spans(labels)]
    allowed = {
        scheme: sum(_well_formed(labels, span, scheme) for labels, span in found)
        for scheme, letters in _PREFIXES.items()
        if prefixes <= set(letters)
    }
    best = max(allowed, key=allowed.__getitem__, default=None)
    return best if best is not None and 2 * allowed[best] >= len(found) else None
