"""A labeled sequence as people use it: spans, fields, character offsets and confidences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from ..text.document import RawText
from ..text.spans import span_labels
from ..text.words import paragraph_starts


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
    """One labeled sequence. A field that does not apply, or was not asked for, is None.

    Where labels are whole classes there are no `spans`, and `runs` are the stretches of one class.
    `n_best` are the best labelings, each with its `probability`.
    """

    fragments: list[str]
    labels: list[str]
    spans: list[Span] | None = None
    offsets: list[tuple[int, int]] | None = None
    confidences: list[float] | None = None
    confidences_exact: bool | None = None
    runs: list[Span] | None = field(default=None, repr=False, compare=False)
    probability: float | None = None
    n_best: list["Tagged"] | None = None

    @property
    def fields(self) -> dict[str, list[str]]:
        """The texts of each type's spans, or of its runs, in the text's order."""
        return self._by_type("text")

    @property
    def field_confidences(self) -> dict[str, list[float]] | None:
        """The confidence of each entry of `fields`."""
        return None if self.confidences is None else self._by_type("confidence")

    def to_dict(self, fields: bool = False) -> dict[str, Any]:
        """What is not None, ready for `json.dumps`; with `fields`, those and their confidences."""
        record = {**vars(self), "runs": None}
        if self.spans is not None:
            record["spans"] = [_present(vars(span)) for span in self.spans]
        if fields:
            record |= {"fields": self.fields, "field_confidences": self.field_confidences}
        if self.n_best is not None:
            same = {"fragments": None, "offsets": None}
            record["n_best"] = [_present(each.to_dict(fields) | same) for each in self.n_best]
        return _present(record)

    def to_pipeline(self) -> list[dict[str, Any]]:
        """The spans or runs, as transformers' pipeline gives them with an aggregation strategy."""
        return [
            {
                "entity_group": span.type,
                "score": span.confidence,
                "word": span.text,
                "start": span.start_char,
                "end": span.stop_char,
            }
            for span in self._stretches
        ]

    @property
    def _stretches(self) -> list[Span]:
        return self.spans or self.runs or []

    def _by_type(self, attribute: str) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for span in self._stretches:
            found.setdefault(span.type, []).append(getattr(span, attribute))
        return found

    def _with_confidences(
        self, of_fragments: list[float], of_stretches: Iterable[float], exact: bool
    ) -> "Tagged":
        """Takes as many of `of_stretches` as there are spans or runs."""
        pairs = zip(self._stretches, of_stretches, strict=False)
        found = [replace(span, confidence=confidence) for span, confidence in pairs]
        spans, runs = (None, found) if self.spans is None else (found, None)
        return replace(
            self, spans=spans, runs=runs, confidences=of_fragments, confidences_exact=exact
        )

    def _repr_html_(self) -> str:
        from ..display.notebook import tagged_html

        confidences: Sequence[float | None] = self.confidences or [None] * len(self.labels)
        marks = {i: (i + 1, label, confidences[i]) for i, label in enumerate(self.labels)}
        if self.spans is not None:
            marks = {span.start: (span.stop, span.type, span.confidence) for span in self.spans}
        return tagged_html(self.fragments, marks)


def _present(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}


class Describer:
    """Makes a `Tagged` from each labeling over one list of classes.

    `span_marks` say what each class means to a span, and are None for whole classes.
    """

    def __init__(self, classes: Sequence[str], span_marks: Sequence[str] | None) -> None:
        self._classes, self._marked = classes, bool(span_marks)
        self.reader = span_labels(tuple(span_marks or classes))

    def __call__(self, fragments: Sequence[str], indices: list[int], raw: RawText | None) -> Tagged:
        labels, marks = (
            [names[i] for i in indices] for names in (self._classes, self.reader.labels)
        )
        breaks = paragraph_starts(*raw) if raw and self._marked else ()
        found = [
            _span(kind, first + start, first + stop, fragments, raw)
            for first, last in pairwise([0, *breaks, len(marks)])
            for start, stop, kind in self.reader.spans(marks[first:last])
        ]
        spans, runs = (found, None) if self._marked else (None, found)
        return Tagged(list(fragments), labels, spans, raw.offsets if raw else None, runs=runs)


def _span(kind: str, start: int, stop: int, fragments: Sequence[str], raw: RawText | None) -> Span:
    if raw is None:
        return Span(kind, " ".join(fragments[start:stop]), start, stop)
    first, last = raw.offsets[start][0], raw.offsets[stop - 1][1]
    return Span(kind, raw.text[first:last], start, stop, first, last)
