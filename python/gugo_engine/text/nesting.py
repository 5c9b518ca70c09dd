"""Spans that lie inside one another."""

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from ..errors import InputError
from .sequences import listed
from .spans import Span


def layers(spans: Iterable[Span]) -> tuple[list[list[Span]], list[Span]]:
    """The spans of each depth, from the outermost, and those left out because they cross another.

    Each layer is in the text's order. Of two spans that cross, the longer stays, and then the
    earlier. Of two with one extent, the earlier is the outer. A repeated span counts once.
    """
    kept: list[Span] = []
    crossing: list[Span] = []
    edges: list[int] = []
    for span in sorted(dict.fromkeys(spans), key=lambda span: span[0] - span[1]):
        # No kept span is shorter, so one with an edge inside this span must cross it.
        after = bisect_right(edges, span[0])
        if after < len(edges) and edges[after] < span[1]:
            crossing.append(span)
        else:
            kept.append(span)
            insort(edges, span[0])
            insort(edges, span[1])
    found: list[list[Span]] = []
    open_stops: list[int] = []
    for span in sorted(kept, key=lambda span: span[0]):
        while open_stops and open_stops[-1] <= span[0]:
            open_stops.pop()
        if len(open_stops) == len(found):
            found.append([])
        found[len(open_stops)].append(span)
        open_stops.append(span[1])
    return found, crossing


def iob2_labels(spans: Iterable[Span], length: int) -> list[str]:
    """The labels of one layer of spans."""
    labels = ["O"] * length
    for start, stop, kind in spans:
        labels[start:stop] = [f"B-{kind}", *[f"I-{kind}"] * (stop - start - 1)]
    return labels


def checked_spans(spans: Any, sequences: Sequence[Sequence[Any]]) -> list[list[Span]]:
    """A caller's `(start, stop, type)` triples for each sequence."""
    given = listed(spans, "spans", "a list of (start, stop, type) for each sequence")
    if len(given) != len(sequences):
        raise InputError(f"{len(sequences)} sequences, but spans for {len(given)}")
    return [
        [
            _checked_span(span, index, len(sequences[index]))
            for span in listed(own, f"spans[{index}]", "a list of (start, stop, type)")
        ]
        for index, own in enumerate(given)
    ]


def _checked_span(span: Any, index: int, length: int) -> Span:
    match span:
        case (Integral() as start, Integral() as stop, str(kind)):
            if kind and 0 <= int(start) < int(stop) <= length:
                return int(start), int(stop), kind
    raise InputError(
        f"spans[{index}] holds {span!r:.40}, which is not a start, a stop and a type within "
        f"{length} fragments; the stop is one past the span's last fragment"
    )
