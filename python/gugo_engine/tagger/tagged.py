"""A labeled sequence as people use it: spans, fields, character offsets and confidences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ..text.document import RawText
from ..text.spans import span_labels

if TYPE_CHECKING:
    from .probabilities import Probabilities


@dataclass(frozen=True)
class Span:
    """Fragments `start` to `stop - 1`. For raw text, `text` is `raw[start_char:stop_char]`.

    `parent` is the index, among its sequence's spans, of the one that it lies directly inside.
    """

    type: str
    text: str
    start: int
    stop: int
    start_char: int | None = None
    stop_char: int | None = None
    confidence: float | None = None
    parent: int | None = None


@dataclass(frozen=True)
class Tagged:
    """One labeled sequence. A field that does not apply, or was not asked for, is None.

    Where labels are whole classes there are no `spans`, and `runs` are the stretches of one class.
    Where spans nest, each comes before those inside it, and `labels` are of the outer layer.
    `probability` is that every label is right, and `confidences_exact` says that the numbers are
    within 0.001. `n_best` are this labeling and then the likeliest others, each with its own.
    Under `tag(check=...)`, `check_passed` is False if none of the `labelings_checked` passed.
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
    check_passed: bool | None = None
    labelings_checked: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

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
        record = {**self.__getstate__(), "runs": None}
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

    def _repr_html_(self) -> str:
        from ..display.notebook import tagged_html

        confidences: Sequence[float | None] = self.confidences or [None] * len(self.labels)
        marks = [(i, i + 1, label, confidences[i]) for i, label in enumerate(self.labels)]
        if self.spans is not None:
            marks = [(span.start, span.stop, span.type, span.confidence) for span in self.spans]
        return tagged_html(self.fragments, marks)


def _on_first_use(name: str) -> None:
    """A `Describer` leaves this field unset, since spans cost more to make than labels to find."""

    def read(tagged: Tagged) -> list[Span] | None:
        describer, indices, raw = vars(tagged)["_source"]
        if describer.marked != (name == "spans"):
            return None
        spans: list[Span] = describer.spans(tagged.fragments, indices, raw)
        for span, confidence in zip(spans, vars(tagged).get("_of_spans", ()), strict=False):
            vars(span)["confidence"] = confidence
        return spans

    setattr(Tagged, name, lazy := cached_property(read))
    lazy.__set_name__(Tagged, name)


_on_first_use("spans")
_on_first_use("runs")


def _present(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}


class Describer:
    """Makes a `Tagged` from each labeling over one list of classes.

    `span_marks` say what each class means to a span, and are None for whole classes.
    """

    def __init__(self, classes: Sequence[str], span_marks: Sequence[str] | None) -> None:
        self._classes, self.marked = classes, bool(span_marks)
        self.reader = span_labels(tuple(span_marks or classes))
        self._types = [self.reader.type_names[k] if k >= 0 else None for k in self.reader.types]

    def __call__(self, fragments: list[str], indices: list[int], raw: RawText | None) -> Tagged:
        classes, tagged = self._classes, object.__new__(Tagged)
        own = vars(tagged)  # Several times quicker than a frozen class's constructor.
        own["fragments"], own["labels"] = fragments, [classes[index] for index in indices]
        own["offsets"], own["_source"] = raw and raw.offsets, (self, indices, raw)
        return tagged

    def add_probabilities(
        self, tagged: Tagged, found: "Probabilities", confidence: bool, n_best: bool
    ) -> None:
        """Completes a result that it has just made. The first of the n best is that result."""
        own = vars(tagged)
        own["probability"], own["confidences_exact"] = found.sequence, found.exact
        if confidence:
            own["confidences"], own["_of_spans"] = found.fragments, found.spans
        if n_best:
            _, answer, raw = own["_source"]
            own["n_best"] = []
            for indices, probability in [(answer, found.sequence), *found.rivals]:
                own["n_best"].append(other := self(tagged.fragments, indices, raw))
                vars(other)["probability"] = probability

    def spans(
        self, fragments: Sequence[str], indices: list[int], raw: RawText | None
    ) -> list[Span]:
        """The spans or runs of one labeling. No span goes on past a blank line."""
        types, joins, breaks = (
            self._types,
            self._joins,
            set(raw.breaks if raw and self.marked else ()),
        )
        found, start = [], 0
        for stop, (last, following) in enumerate(pairwise([*indices, -1]), 1):
            if following < 0 or not joins[last][following] or stop in breaks:
                if (kind := types[last]) is not None:
                    found.append(span_of(kind, start, stop, fragments, raw))
                start = stop
        return found

    @cached_property
    def _joins(self) -> list[bytes]:
        return [row.tobytes() for row in self.reader.joins]


def span_of(
    kind: str, start: int, stop: int, fragments: Sequence[str], raw: RawText | None
) -> Span:
    first = last = None
    if raw is None:
        text = " ".join(fragments[start:stop])
    else:
        first, last = raw.offsets[start][0], raw.offsets[stop - 1][1]
        text = raw.text[first:last]
    span = object.__new__(Span)
    vars(span).update(
        type=kind,
        text=text,
        start=start,
        stop=stop,
        start_char=first,
        stop_char=last,
        confidence=None,
        parent=None,
    )
    return span
