"""Span types that a model lacks and a rule adds, such as ID numbers."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from ..clues import Clue, Pattern
from ..text.spans import (
    SCHEMES,
    SpanLabels,
    prefix_of,
    scheme_name,
    span_labels,
    span_prefixes,
    type_of,
)
from .base import Gaps, LabelNames, Rule
from .fields import Fields
from .text import Offsets, TextRule


class NewType(Rule):
    """Bans a new type but as one well-formed span over each stretch that its rules match."""

    kind = "new_type"
    keys = ()
    reads_text = True

    def __init__(
        self, kind: str, rules: Sequence[TextRule], labels: LabelNames, scheme: str | None
    ):
        self._rules, self.new_type = rules, kind
        spans = span_labels(labels)
        self._scheme = scheme_name(scheme) if scheme and spans.marked else _implied_scheme(spans)
        self._spelled = {p: _spelled(spans, p, kind) for p in SCHEMES[self._scheme].used}
        self.labels = tuple(self._spelled.values())
        super().__init__(Fields({"name": self._describe()}, rules[0].place))

    def _read(self, fields: Fields) -> None:
        self.weight = math.inf

    def _describe(self) -> str:
        return f"{self.new_type} only where its rules match"

    def _stretches(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> Offsets:
        """Of stretches that overlap, an "always" rule's is kept, then the first and the longest."""
        found = {
            (rule.weight < math.inf, start, -stop)
            for rule in self._rules
            for start, stop in rule.standing(fragments, labels, gaps)
        }
        kept: Offsets = []
        taken: set[int] = set()
        for _, start, minus_stop in sorted(found):
            if taken.isdisjoint(squares := range(start, -minus_stop)):
                kept.append((squares.start, squares.stop))
                taken.update(squares)
        return kept

    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        stretches = self._stretches(fragments, labels, gaps)
        starts, stops = {start for start, _ in stretches}, {stop for _, stop in stretches}
        allowed: dict[int, str] = {}
        together = defaultdict(list)
        for start, stop in stretches:
            prefixes = span_prefixes(self._scheme, stop - start, start in stops, stop in starts)
            names = [self._spelled[prefix] for prefix in prefixes]
            allowed.update(enumerate(names, start))
            for square, pair in enumerate(pairwise(names), start):
                together[pair].append(square)
        clues: list[Clue] = []
        for name in self.labels:
            squares = [i for i in range(len(fragments)) if allowed.get(i) != name]
            clues += [Pattern([name], -math.inf, at=squares)] if squares else []
        for (first, second), squares in together.items():
            clues.append(Pattern([first, set(labels) - {second}], -math.inf, at=squares))
            clues.append(Pattern([set(labels) - {first}, second], -math.inf, at=squares))
        return clues


def added_types(rules: Sequence[Rule], labels: LabelNames) -> list[str]:
    """The types that `rules` add and `labels` lack."""
    known = {*labels, *span_labels(labels).type_names}
    asked = dict.fromkeys(rule.new_type for rule in rules)
    return [kind for kind in asked if kind is not None and kind not in known]


def new_type(kind: str, rules: Sequence[Rule], labels: LabelNames, scheme: str | None) -> NewType:
    """An "always" rule for the type makes spans of it too, though another rule added it."""
    texts = (rule for rule in rules if isinstance(rule, TextRule))
    own = [r for r in texts if r.new_type == kind or (r.adds_type and str(r.label) == kind)]
    return NewType(kind, own, labels, scheme)


def _implied_scheme(spans: SpanLabels) -> str:
    prefixes = set(map(prefix_of, spans.marks)) - {""}
    order = ("io", "iob2", "ioe2", "iobs", "iobe", "bioes", "bilou")
    return next((name for name in order if prefixes <= set(SCHEMES[name].used)), "bioes")


def _spelled(spans: SpanLabels, prefix: str, kind: str) -> str:
    """The label for `prefix` and `kind`, spelled like the model's own."""
    if not spans.marked:
        return kind
    typed = [pair for pair in zip(spans.labels, spans.marks, strict=True) if "-" in pair[1]]
    alike = [pair for pair in typed if prefix_of(pair[1]) == prefix]
    label, mark = (*alike, *typed, ("B-X", "B-X"))[0]
    if label[2:] == type_of(mark):
        return (label[0] if alike else prefix) + label[1] + kind
    return kind + label[-2] + (label[-1] if alike else prefix)
