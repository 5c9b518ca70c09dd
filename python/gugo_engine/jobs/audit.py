"""An audit's mistakes in terms of the file that was read: its lines, and the text around them."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ..corpus.records import Record
from ..display.audit import Finding
from ..text.spans import Span, SpanLabels

if TYPE_CHECKING:
    from ..labeler.audit import Mistake

_USAGES_SHOWN = 4


class Audited:
    """A labeled file, in which each `Mistake` of its audit can be looked up."""

    def __init__(self, records: Sequence[Record], mistakes: Sequence["Mistake"]) -> None:
        names = set[str | None]().union(
            *(record.labels or () for record in records), *(each.suggested for each in mistakes)
        )
        self._records = records
        self._reader = SpanLabels(name for name in names if name is not None)
        self._places: dict[str, list[tuple[Record, int]]] = {}  # Of each fragment's text.
        for record in records:
            for position, fragment in enumerate(record.fragments):
                self._places.setdefault(fragment, []).append((record, position))

    def row(self, mistake: "Mistake") -> dict[str, Any]:
        """The mistake's fields, with its file, its line and its text."""
        record = self._records[mistake.sequence]
        line = record.lines[mistake.start] if record.lines else record.line
        text = " ".join(record.fragments[mistake.start : mistake.stop])
        return {"file": record.reader.layout.name, "line": line, "text": text, **vars(mistake)}

    def finding(self, mistake: "Mistake") -> Finding:
        record, start, stop = self._records[mistake.sequence], mistake.start, mistake.stop
        labels = record.labels or []
        given = self._spans(labels)
        suggested = self._spans([*labels[:start], *mistake.suggested, *labels[stop:]])
        inner = [span for span in record.spans or () if span not in given]
        if given == suggested:  # Only the spelling differs, as when a span opens with I-.
            suggested = self._spelled(given, mistake.suggested, start)
            given = self._spelled(given, mistake.given, start)
        return Finding(
            record.reader.layout.at(self.row(mistake)["line"]),
            mistake.probability,
            record.fragments,
            start,
            stop,
            [(*span, None) for span in given + inner],
            [(*span, None) for span in suggested + [s for s in inner if not start <= s[0] < stop]],
            self._neighbour(mistake.sequence, -1),
            self._neighbour(mistake.sequence, 1),
            self._usages(record, start, stop),
        )

    def _spans(self, labels: Sequence[str | None]) -> list[Span]:
        """A label that is neither O nor part of a span is shown as it stands."""
        strays = self._reader.strays
        own = [(i, i + 1, name) for i, name in enumerate(labels) if name and name in strays]
        return self._reader.spans(labels) + own

    @staticmethod
    def _spelled(spans: list[Span], labels: Sequence[str | None], start: int) -> list[Span]:
        outside = [span for span in spans if not start <= span[0] < start + len(labels)]
        return outside + [(i, i + 1, name or "?") for i, name in enumerate(labels, start)]

    def _neighbour(self, index: int, step: int) -> list[str]:
        other = self._records[index + step] if 0 <= index + step < len(self._records) else None
        return other.fragments if other and other.document == self._records[index].document else []

    def _usages(self, record: Record, start: int, stop: int) -> list[tuple[str, int]]:
        words = record.fragments[start:stop]
        found = Counter(
            _in_short(labels)
            for other, at in self._places[words[0]]
            if other.fragments[at : at + len(words)] == words
            and (other is not record or at != start)
            and None not in (labels := (other.labels or [])[at : at + len(words)])
        )
        return found.most_common(_USAGES_SHOWN)


def _in_short(labels: Sequence[str | None]) -> str:
    """Such as `B-title I-title(7)`."""
    runs = ((str(name), len(list(run))) for name, run in groupby(labels))
    return " ".join(name if count == 1 else f"{name}({count})" for name, count in runs)
