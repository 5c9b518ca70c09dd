"""A model's answers beside the true ones: how sure each was, and whether it was right."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..text.nesting import checked_spans
from ..text.sequences import Groups, documents, listed
from ..text.spans import Span, SpanLabels
from .tagged import Tagged

LEVELS = ("sequence", "span")


class Truth(NamedTuple):
    """One sequence's true spans, or its runs if labels are whole classes.

    A span that overlaps one of the `unknown` stretches cannot be judged. Both count characters if
    the model is given raw text, and else fragments. Only a `nested` truth judges inner spans.
    """

    spans: set[Span]
    unknown: Sequence[tuple[int, int]] = ()
    nested: bool = False

    def in_characters(self, offsets: Sequence[tuple[int, int]]) -> "Truth":
        spans = {(offsets[i][0], offsets[j - 1][1], kind) for i, j, kind in self.spans}
        unknown = [(offsets[i][0], offsets[j - 1][1]) for i, j in self.unknown]
        return Truth(spans, unknown, self.nested)


class Outcomes(NamedTuple):
    """Each array has an entry for each sequence, or for each span that the model found."""

    probabilities: NDArray[np.float64]
    right: NDArray[np.bool_]
    documents: NDArray[np.int64]

    def curve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each threshold from the top down: the share accepted, and the share of that right."""
        _, ranks, counts = np.unique(-self.probabilities, return_inverse=True, return_counts=True)
        accepted = counts.cumsum()
        return accepted / len(ranks), np.bincount(ranks, self.right).cumsum() / accepted

    def bins(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
        """For each tenth of 0..1 that holds any: the mean probability, share right, and count."""
        tenths = np.minimum(10 * self.probabilities, 9).astype(int)
        _, numbers, counts = np.unique(tenths, return_inverse=True, return_counts=True)
        stated, right = (np.bincount(numbers, each) for each in (self.probabilities, self.right))
        return stated / counts, right / counts, counts

    def calibration_error(self) -> float | None:
        """The mean gap between probability and share right, over `bins`."""
        stated, right, counts = self.bins()
        return float(np.average(abs(stated - right), weights=counts)) if len(counts) else None


def document_numbers(groups: Groups, count: int) -> list[int]:
    numbers = [0] * count
    for number, members in enumerate(documents(groups, count)):
        for index in members:
            numbers[index] = number
    return numbers


def checked_truths(
    sequences: Sequence[Sequence[Any]], labels: Any, spans: Any, classes: Sequence[str]
) -> list[Truth]:
    """From a caller's `labels`, or `spans` of every depth, or both."""
    if labels is None and spans is None:
        raise InputError("the fragments have no labels; give labels or spans")
    blank = [["O"] * len(sequence) for sequence in sequences]
    rows = checked_labels(blank if labels is None else labels, sequences)
    truths = truths_of(rows, classes)
    if spans is None:
        return truths
    pairs = zip(checked_spans(spans, sequences), truths, strict=True)
    return [Truth(set(own), truth.unknown, nested=True) for own, truth in pairs]


def checked_labels(labels: Any, sequences: Sequence[Sequence[Any]]) -> list[list[str | None]]:
    """A caller's true labels: for each fragment a name, or None where it is unknown."""
    rows = listed(labels, "labels", "a list of labels for each sequence")
    if len(rows) != len(sequences):
        raise InputError(f"{len(sequences)} sequences, but labels for {len(rows)}")
    rows = [listed(row, f"labels[{i}]", "a list of labels") for i, row in enumerate(rows)]
    for i, (row, sequence) in enumerate(zip(rows, sequences, strict=True)):
        if len(row) != len(sequence):
            raise InputError(f"sequence {i} has {len(sequence)} fragments, but {len(row)} labels")
        for name in row:
            if not (name is None or isinstance(name, str)):
                raise InputError(f"labels[{i}] holds {name!r:.40}; give names, or None for unknown")
    if all(name is None for row in rows for name in row):
        raise InputError("no sequence holds a labeled fragment")
    return rows


def truths_of(labels: Sequence[Sequence[str | None]], classes: Sequence[str]) -> list[Truth]:
    """Labels are read as spans, so they need not be spelled as the model's `classes` are."""
    given = {name for row in labels for name in row if name is not None}
    reader = SpanLabels(classes if given <= set(classes) else given)
    return [
        Truth(
            set(reader.spans(row)),
            # An unknown label may also continue the span beside it.
            [(max(i - 1, 0), min(i + 2, len(row))) for i, name in enumerate(row) if name is None],
        )
        for row in labels
    ]


def outcomes(
    results: Iterable[Tagged], truths: Iterable[Truth], documents: Iterable[int]
) -> dict[str, Outcomes]:
    """For each of `LEVELS`. A sequence that is empty, or has an unknown label, is not judged."""
    rows: dict[str, list[tuple[float | None, bool, int]]] = {level: [] for level in LEVELS}
    for tagged, truth, document in zip(results, truths, documents, strict=True):
        found = _confidences(tagged, truth.nested)
        if tagged.fragments and not truth.unknown:
            rows["sequence"].append((tagged.probability, found.keys() == truth.spans, document))
        rows["span"] += [
            (confidence, span in truth.spans, document)
            for span, confidence in found.items()
            if not any(start < span[1] and span[0] < stop for start, stop in truth.unknown)
        ]
    tables = {level: np.array(rows[level], float).reshape(-1, 3).T for level in LEVELS}
    return {
        level: Outcomes(probabilities, right.astype(bool), owners.astype(np.int64))
        for level, (probabilities, right, owners) in tables.items()
    }


def _confidences(tagged: Tagged, nested: bool) -> dict[Span, float | None]:
    found = {}
    for span in tagged.spans or tagged.runs or ():
        if nested or span.parent is None:
            start, stop = span.start, span.stop
            if tagged.offsets is not None:
                start, stop = tagged.offsets[start][0], tagged.offsets[stop - 1][1]
            found[start, stop, span.type] = span.confidence
    return found
