"""The table of every kind of rule, and the three small ones: pattern, count and same_word."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..clues import Clue, Count, Link, Pattern
from ..errors import InputError
from ..text.spans import type_of
from .base import ConstantRule, Gaps, LabelNames, Rule
from .fields import Fields
from .inside import InsideRule
from .order import BeforeRule, ExcludesRule, GrammarRule, RequiresRule
from .phrases import folded
from .span import SpanRule
from .text import TextRule, matching_words


class PatternRule(Rule):
    """Labels that do or do not go together."""

    kind = "pattern"
    keys = ("labels", "offsets", "at", "scope")

    def _read(self, fields: Fields) -> None:
        self.labels = fields.label_sets("labels")
        self.offsets = fields.offsets("offsets", len(self.labels))
        self.at = fields.choice("at", "anywhere", "start", "end")
        self.spans_document = fields.in_document()
        self.weight = fields.weight("weight")
        if self.weight == math.inf and self.at == "anywhere":
            raise InputError(
                '"always" needs at = "start" or at = "end". To say that A is always followed '
                'by B, write labels = ["A", { not = "B" }] with weight = "never"'
            )

    def _describe(self) -> str:
        text = str(self.labels[0])
        for label, gap in zip(self.labels[1:], np.diff(self.offsets), strict=True):
            text += f" then {label}" if gap == 1 else f" then, {gap} later, {label}"
        return f"{self._verb()} {text}" + ("" if self.at == "anywhere" else f" at the {self.at}")

    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        sets = [label.among(labels) for label in self.labels]
        last_start = len(fragments) - 1 - self.offsets[-1]
        if last_start < 0:
            return []
        if self.at == "anywhere":
            return [Pattern(sets, self.weight, offsets=self.offsets)]
        start = 0 if self.at == "start" else last_start
        if self.weight != math.inf:
            return [Pattern(sets, self.weight, offsets=self.offsets, at=[start])]
        return [
            clue
            for wanted, offset in zip(sets, self.offsets, strict=True)
            for clue in self._on_squares(wanted, [start + offset], len(labels))
        ]


class CountRule(ConstantRule):
    """How often a label occurs."""

    kind = "count"
    keys = ("label", "at_least", "at_most", "unit", "scope")

    def _read(self, fields: Fields) -> None:
        self.label = fields.label_set("label")
        if "at_least" not in fields and "at_most" not in fields:
            raise InputError("give `at_least`, `at_most` or both")
        self.at_least = fields.integer("at_least", 0)
        self.at_most = None
        if "at_most" in fields:
            self.at_most = fields.integer("at_most", least=self.at_least)
        self.unit = fields.choice("unit", "fragments", "runs")
        self.spans_document = fields.in_document()
        self.weight = fields.cost()

    def _describe(self) -> str:
        if self.at_most is None:
            amount = f"at least {self.at_least}"
        elif self.at_least == self.at_most:
            amount = f"exactly {self.at_most}"
        else:
            amount = (f"{self.at_least} to" if self.at_least else "at most") + f" {self.at_most}"
        unit = self.unit[:-1] if amount.endswith(" 1") else self.unit
        scope = "document" if self.spans_document else "sequence"
        return f"{amount} {unit} of {self.label} in a {scope}"

    def _clue(self, labels: LabelNames) -> Clue:
        wanted, runs = self.label.among(labels), self.unit == "runs"
        return Count(wanted, self.at_least, self.at_most, runs=runs, weight=-self.weight)


class SameWordRule(Rule):
    """The same word gets the same type."""

    kind = "same_word"
    keys = ("regex", "ignore_case", "scope", "exact")
    least_weight = 0.0
    reads_text = True

    def _read(self, fields: Fields) -> None:
        self.ignore_case, self.exact = fields.flag("ignore_case"), fields.flag("exact")
        self.regex = fields.regex("regex", False) if "regex" in fields else None
        self.spans_document = fields.choice("scope", "document", "sequence") == "document"
        self.weight = fields.weight("weight")
        if self.weight < 0:
            raise InputError('`weight` is what agreeing is worth: give 0 or more, or "always"')

    def _describe(self) -> str:
        return "the same word gets the same type"

    def matches(self, fragments: Sequence[str], gaps: Gaps = None) -> bool:
        """Repeats may lie in other sequences, so any word that it compares will do."""
        return self.regex is None or bool(self._compared(fragments, gaps))

    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        # Linking each occurrence to the one before keeps the links linear in the text's length.
        pairs: list[tuple[int, int]] = []
        last_seen: dict[str, int] = {}
        for position in self._compared(fragments, gaps):
            word = folded(fragments[position], self.ignore_case)
            pairs += [(last_seen[word], position)] if word in last_seen else []
            last_seen[word] = position
        return [Link(pairs, _agreement(self._marks(labels), self.weight))] if pairs else []

    def _compared(self, fragments: Sequence[str], gaps: Gaps) -> Sequence[int]:
        if self.regex is None:
            return range(len(fragments))
        return matching_words(self.regex, fragments, gaps, self.exact)


@lru_cache(maxsize=16)
def _agreement(marks: LabelNames, weight: float) -> NDArray[np.float64]:
    types = np.array(list(map(type_of, marks)))
    agree, differ = (0.0, -math.inf) if weight == math.inf else (weight, 0.0)
    return np.where(types[:, None] == types, agree, differ)


KINDS: dict[str, type[Rule]] = {
    rule.kind: rule
    for rule in (
        TextRule,
        PatternRule,
        CountRule,
        SameWordRule,
        GrammarRule,
        SpanRule,
        InsideRule,
        BeforeRule,
        RequiresRule,
        ExcludesRule,
    )
}
