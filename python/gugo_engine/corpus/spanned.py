"""From the spans that a file lists to words, and the IOB2 labels of the outer spans."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from ..text.nesting import iob2_labels, layers
from ..text.spans import Span
from ..text.splits import Edge, learn_splits
from ..text.words import DEFAULT_CUT, CutWord, cut_at, word_offsets
from .labels import cleaned
from .records import Layout, Record, shown

Kind = TypeVar("Kind")


def label_by_spans(records: Sequence[Record], layout: Layout) -> None:
    """Give each record its `spans` and `labels`, from what was `annotated`.

    Running text is cut as the options say or, if they do not, as these spans need.
    """
    learned = [] if layout.options.cut else _needed_splits(records)
    cut = " ".join([DEFAULT_CUT, *learned])
    for record in records:
        if learned and record.text is not None:
            record.offsets = word_offsets(record.text, cut)
        record.annotated = [
            (start, stop, kind and cleaned(kind, layout, record.line))
            for start, stop, kind in record.annotated
        ]
        label_words(record)
        if learned and record.fragments:
            record.fragments[0] = first = CutWord(record.fragments[0])
            first.cut = cut


def label_words(record: Record) -> None:
    """A word that a span ends in is cut there, so that the labels say just what the file does."""
    annotated = record.annotated
    if record.text is not None:
        edges = [edge for start, stop, _ in annotated for edge in (start, stop)]
        record.set_words(record.text, cut_at(record.offsets, edges))
        annotated = over_words(annotated, record.offsets)
    record.spans = list(dict.fromkeys((start, stop, y) for start, stop, y in annotated if y))
    labels = outer_labels(record.spans, len(record.fragments))
    unknown = {place for start, stop, y in annotated if not y for place in range(start, stop)}
    record.labels = [
        None if label == "O" and (place in unknown or not record.complete) else label
        for place, label in enumerate(labels)
    ]
    for start, stop, kind in layers(record.spans)[1]:
        case = f"{shown(kind)} over {shown(' '.join(record.fragments[start:stop]))}"
        record.doubts.append(("spans that cross a longer one cannot be learned", case))


def outer_labels(spans: Iterable[Span], length: int) -> list[str]:
    return iob2_labels(next(iter(layers(spans)[0]), ()), length)


def nested(rows: Iterable[Sequence[Span]]) -> bool:
    """Whether any sequence has spans that its labels cannot hold."""
    return any(after[0] < before[1] for row in rows for before, after in pairwise(sorted(row)))


def over_words(
    spans: Iterable[tuple[int, int, Kind]], words: Sequence[tuple[int, int]]
) -> list[tuple[int, int, Kind]]:
    """Spans of characters as spans of the words that start in them. White space is no span."""
    found = ((bisect_left(words, (i,)), bisect_left(words, (j,)), kind) for i, j, kind in spans)
    return [(start, stop, kind) for start, stop, kind in found if start < stop]


def _needed_splits(records: Sequence[Record]) -> list[str]:
    edges, words = [], Counter[str]()
    for number, record in enumerate(records):
        for first, last, _ in record.annotated if record.text else ():
            ends = [max(bisect_left(record.offsets, (edge,)) - 1, 0) for edge in (first + 1, last)]
            for index in range(ends[0], min(ends[1] + 1, len(record.offsets))):
                word, (start, stop) = record.fragments[index], record.offsets[index]
                words[word] += 1
                inside = (edge for edge in (first, last) if start < edge < stop)
                edges += [Edge(number, word, edge - start, edge == last) for edge in inside]
    return learn_splits(words, edges)
