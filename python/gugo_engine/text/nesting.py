"""Spans that lie inside one another."""

from bisect import bisect_right, insort
from collections.abc import Iterable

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
