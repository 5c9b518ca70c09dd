"""Rules on the order and company of labels: a grammar, and plain words for the commonest ones."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

from ..clues import Clue, Grammar
from ..clues.grammar.compiling import charging
from ..clues.grammar.dfa import Dfa
from ..errors import InputError
from .base import ConstantRule, LabelNames
from .fields import Fields
from .label_sets import LabelSet


class GrammarRule(ConstantRule):
    """A regular expression that the labels must match, or must not."""

    kind = "grammar"
    keys = ("pattern", "forbid", "scope")

    def _read(self, fields: Fields) -> None:
        self.pattern = Grammar(fields.text("pattern")).pattern
        self.forbid = fields.flag("forbid")
        self.spans_document = fields.in_document()
        self.weight = fields.cost()

    def _describe(self) -> str:
        pattern = " ".join(self.pattern.split())
        return f"the labels {'never match' if self.forbid else 'match'} {pattern}"

    def for_scheme(self, scheme: str | None) -> Self:
        changed = copy.copy(self)
        changed.scheme = scheme
        return changed if scheme in ("iob1", "ioe1") else self

    def _clue(self, labels: LabelNames) -> Clue:
        return Grammar(self.pattern, -self.weight, self.forbid, self.scheme)


class _Relation(ConstantRule):
    """A small automaton, with a column for each of `sets` and a first one for all other labels."""

    sets: Sequence[LabelSet]

    @abstractmethod
    def _states(self) -> tuple[list[list[int]], list[bool]]:
        """Each state's arcs, and whether the rule is obeyed there."""

    def _read(self, fields: Fields) -> None:
        self.sets = self._read_sets(fields)
        self.spans_document = fields.in_document()
        self.weight = fields.cost()

    def _read_sets(self, fields: Fields) -> Sequence[LabelSet]:
        return [fields.label_set(key) for key in self.keys[:2]]

    def _classes(self, labels: LabelNames) -> list[int]:
        classes = [0] * len(labels)
        for column, label_set in enumerate(self.sets, 1):
            for c in sorted(label_set.among(labels)):
                if classes[c]:
                    raise InputError(
                        f"{self.sets[classes[c] - 1]} and {label_set} both take in {labels[c]!r};"
                        ' keep them apart, as with { not = "A" }. For repeats, use [[count]]'
                    )
                classes[c] = column
        return classes

    def _clue(self, labels: LabelNames) -> Clue:
        return charging(Dfa(self._classes(labels), *self._states()), -self.weight)


class BeforeRule(_Relation):
    """No `first` comes anywhere after a `then`. Neither has to occur."""

    kind = "before"
    keys = ("first", "then", "scope")

    def _describe(self) -> str:
        return f"{self.sets[0]} comes before {self.sets[1]}"

    def _states(self) -> tuple[list[list[int]], list[bool]]:
        # No `then` yet; a `then`; broken.
        return [[0, 0, 1], [1, 2, 1], [2, 2, 2]], [True, True, False]


class RequiresRule(_Relation):
    """Where `if` occurs, `then` occurs too, on either side."""

    kind = "requires"
    keys = ("if", "then", "scope")

    def _describe(self) -> str:
        return f"{self.sets[0]} requires {self.sets[1]}"

    def _classes(self, labels: LabelNames) -> list[int]:
        cause, effect = (label_set.among(labels) for label_set in self.sets)
        return [2 if c in effect else int(c in cause) for c in range(len(labels))]

    def _states(self) -> tuple[list[list[int]], list[bool]]:
        # Neither yet; only `if`; a `then`.
        return [[0, 1, 2], [1, 1, 2], [2, 2, 2]], [True, False, True]


class ExcludesRule(_Relation):
    """At most one entry of `labels` occurs."""

    kind = "excludes"
    keys = ("labels", "scope")

    def _read_sets(self, fields: Fields) -> Sequence[LabelSet]:
        sets = fields.label_sets("labels")
        if len(sets) < 2:
            raise InputError('`labels` needs two or more that exclude each other: ["A", "B"]')
        return sets

    def _describe(self) -> str:
        return f"at most one of {', '.join(map(str, self.sets))}"

    def _states(self) -> tuple[list[list[int]], list[bool]]:
        # None yet; a state for each entry that came first; broken.
        broken = len(self.sets) + 1
        columns = list(range(broken))
        seen = [[s if k in (0, s) else broken for k in columns] for s in range(1, broken + 1)]
        return [columns, *seen], [True] * broken + [False]
