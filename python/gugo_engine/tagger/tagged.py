"""A labeled sequence as people use it: spans, character offsets and confidences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rules.label_sets import CONTINUING, prefix_of, type_of
from ..text.spans import spans

RawText = tuple[str, list[tuple[int, int]]]  # A text, and the start and stop of each word.


@dataclass(frozen=True)
class Span:
    """Fragments `start` to `stop - 1`. For raw text, `text` is `raw[start_char:stop_char]`."""

    type: str
    text: str
    start: int
    stop: int
    start_char: int | None = None
    stop_char: int | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Tagged:
    """One labeled sequence. A field that does not apply, or was not asked for, is None."""

    fragments: list[str]
    labels: list[str]
    spans: list[Span] | None = None
    offsets: list[tuple[int, int]] | None = None
    confidences: list[float] | None = None
    confidences_exact: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields that are not None, ready for `json.dumps`."""
        record = _present(self)
        if self.spans is not None:
            record["spans"] = [_present(span) for span in self.spans]
        return record

    def _repr_html_(self) -> str:
        from ..display.notebook import tagged_html

        doubts = self.confidences or [None] * len(self.labels)
        marks = {i: (i + 1, label, doubts[i]) for i, label in enumerate(self.labels)}
        if self.spans is not None:
            marks = {span.start: (span.stop, span.type, span.confidence) for span in self.spans}
        return tagged_html(self.fragments, marks)


def _present(result: Span | Tagged) -> dict[str, Any]:
    return {key: value for key, value in vars(result).items() if value is not None}


class Describer:
    """Makes a `Tagged` from each labeling over one list of classes."""

    def __init__(self, classes: Sequence[str], span_labels: Sequence[str] | None) -> None:
        self._column = {label: column for column, label in enumerate(classes)}
        self._span_labels = span_labels
        self._continuing: dict[str, list[int]] = {}
        for column, label in enumerate(span_labels or ()):
            if prefix_of(label) in CONTINUING:
                self._continuing.setdefault(type_of(label), []).append(column)

    def __call__(
        self,
        fragments: Sequence[str],
        labels: list[str],
        raw: RawText | None,
        marginals: tuple[NDArray[np.float64], bool] | None,
    ) -> Tagged:
        columns = [self._column[label] for label in labels]
        confidences = None
        if marginals is not None:
            confidences = marginals[0][np.arange(len(labels)), columns].tolist()
        marks = [self._span_labels[column] for column in columns] if self._span_labels else []
        found = []
        for start, stop, kind in spans(marks):
            text, first, last, confidence = " ".join(fragments[start:stop]), None, None, None
            if raw is not None:
                first, last = raw[1][start][0], raw[1][stop - 1][1]
                text = raw[0][first:last]
            if marginals is not None and confidences is not None:
                ends = self._ends_here(marginals[0], marks, stop)
                confidence = min(*confidences[start:stop], ends)
            found.append(Span(kind, text, start, stop, first, last, confidence))
        return Tagged(
            list(fragments),
            labels,
            found if self._span_labels else None,
            None if raw is None else raw[1],
            confidences,
            None if marginals is None else marginals[1],
        )

    def _ends_here(self, probabilities: NDArray[np.float64], labels: list[str], stop: int) -> float:
        """The probability that the fragment at `stop` does not continue the span before it."""
        last = labels[stop - 1]
        if stop == len(labels) or prefix_of(last) not in ("B", "I"):
            return 1.0
        columns = self._continuing.get(type_of(last), [])
        return max(0.0, 1.0 - float(probabilities[stop, columns].sum()))


def marks_spans(classes: Sequence[str]) -> bool:
    """Whether these are span labels such as B-PER, and not whole classes."""
    inside = [label for label in classes if label != "O"]
    typed = any(map(type_of, inside)) or {"B", "I"} <= set(inside)
    return typed and all(map(prefix_of, inside))
