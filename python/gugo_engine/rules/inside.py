"""`[[inside]]`: spans of one type occur only within spans of another."""

from collections.abc import Collection, Sequence

import numpy as np

from ..clues import Boundary, Clue, Transition
from ..errors import InputError
from ..text.spans import span_labels
from .base import Gaps, LabelNames, Rule
from .fields import Fields
from .label_sets import type_index


class InsideRule(Rule):
    """Each span of `type` lies, at any depth, in a span of one of the types `of`.

    Its clues charge every span of `type`, as is right for the outer layer. For the words of a span,
    a tagger leaves the rule out where it `is_met_within` that span and those around it.
    """

    kind = "inside"
    keys = ("type", "of")
    least_weight = 0.0
    constant = True

    def _read(self, fields: Fields) -> None:
        self.type, self.of = fields.text("type"), fields.texts("of")
        self.weight = fields.cost()
        if self.of == (self.type,):
            raise InputError("`of` is the same as `type`, so no such span could be the outermost")

    def _describe(self) -> str:
        return f"each {self.type} lies in {' or '.join(self.of)}"

    def is_met_within(self, enclosing_types: Collection[str]) -> bool:
        return any(kind in enclosing_types for kind in self.of)

    def check_types(self, labels: LabelNames) -> None:
        """Raises InputError unless `labels`, those of every depth, have the types `of`."""
        try:
            for kind in self.of:
                type_index(kind, labels)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None

    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        spans = span_labels(labels)
        own = spans.types == type_index(self.type, labels)
        opens = np.where(own & ~spans.joins, -self.weight, 0.0)
        return [Transition(opens), Boundary(np.where(own, -self.weight, 0.0), np.zeros(len(own)))]
