"""What every kind of rule has: a name, a weight that may be learned, and clues."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..clues import Clue, Clues, Link, Pattern
from ..engine import score
from ..errors import InputError
from ..text.spans import usual
from .checks import Check
from .fields import Fields

LabelNames = tuple[str, ...]
# What stood before each fragment in raw text, "" where it touched the last. None is one space each.
Gaps = Sequence[str] | None


class Rule(ABC):
    """One table of a rules file. It never changes.

    `name` is what explanations call it, `place` is where errors say that it stands, and `key`
    tells it from other rules in any process. A rule that `spans_document` is given all of a
    document's fragments at once. A `constant` one gives the same clues for any fragments.
    """

    kind: ClassVar[str]  # Its header in a file. Saved models know a learned weight by it.
    keys: ClassVar[tuple[str, ...]]
    least_weight: ClassVar[float] = -math.inf
    weight: float
    spans_document = False
    reads_text = False
    constant = False
    exact = False  # It takes fragments and labels to the letter.
    new_type: str | None = None
    check_name: str | None = None
    has_own_check = False  # It is the user's, and not built in.
    check_function: Check | None = None  # None until a saved model is given its user's check.
    scheme: str | None = None  # The model's, where it is known.

    def __init__(self, fields: Fields) -> None:
        fields.allow((*self.keys, "weight", "name"))
        self.place = fields.place
        self._name = fields.text("name", "")
        self._read(fields)
        self.learns = fields.learns("weight")
        self.tuned = not self.learns
        self.key = fields.digest(self.kind)

    @abstractmethod
    def _read(self, fields: Fields) -> None: ...

    @abstractmethod
    def _describe(self) -> str: ...

    @abstractmethod
    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        """Raises InputError, whatever the fragments, if the rule does not fit the labels."""

    @property
    def name(self) -> str:
        return self._name or self._describe()

    @property
    def note(self) -> str:
        """What to say where `matches` was false for a whole run."""
        return f"the rule {self.name!r} ({self.place}) matched nothing"

    @property
    def lacks_check(self) -> bool:
        return self.check_name is not None and self.check_function is None

    def matches(self, fragments: Sequence[str], gaps: Gaps = None) -> bool:
        """Whether the rule finds its text here. True for a rule that reads none."""
        return True

    def check(self, labels: LabelNames) -> None:
        try:
            Clues(self._clues([], labels, None), labels)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None

    def clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps = None) -> list[Clue]:
        if not self.tuned:
            raise InputError(
                f'{self.place}: the weight of {self.name!r} is "learn", and has not been learned;'
                " run `gugo tune` (or tagger.tune) with these rules, or give a number"
            )
        if self.lacks_check:
            raise InputError(
                f"{self.place}: the check {self.check_name!r} is a function of your own, and a"
                " saved model holds no code. Give it in Python: tagger.rules ="
                f" tagger.rules.with_checks({{{self.check_name!r}: function}})"
            )
        return self._clues(fragments, labels, gaps) if len(fragments) else []

    def with_weight(self, weight: float) -> Self:
        changed = copy.copy(self)
        changed.weight, changed.tuned = weight, True
        return changed

    def with_check(self, function: Check) -> Self:
        changed = copy.copy(self)
        changed.check_function = function
        return changed

    def for_scheme(self, scheme: str | None) -> Self:
        """This rule for a model with `scheme`: itself, unless that changes its meaning."""
        return self

    def counts(
        self, fragments: Sequence[str], labels: LabelNames, labelings: ArrayLike, gaps: Gaps = None
    ) -> NDArray[np.float64]:
        """(k,) for (k, n) labelings: what the rule adds to each, for each unit of its weight."""
        unit = 1.0 if self._favours else -1.0
        clues = Clues(self.with_weight(unit).clues(fragments, labels, gaps), labels)
        zeros = np.zeros((len(fragments), len(labels)))
        return np.array([unit * score(zeros, clues, y, logits=True) for y in np.asarray(labelings)])

    def breaches(
        self, fragments: Sequence[str], labels: LabelNames, labelings: ArrayLike, gaps: Gaps = None
    ) -> NDArray[np.float64]:
        """(k,): how often each labeling goes against the rule."""
        counts = self.counts(fragments, labels, labelings, gaps)
        if self.weight < 0:
            return counts
        clues = self.with_weight(1.0).clues(fragments, labels, gaps)
        chances = sum(len(clue.at or ()) for clue in clues if isinstance(clue, Pattern))
        chances += sum(len(clue.pairs) for clue in clues if isinstance(clue, Link))
        return np.maximum(chances - counts, 0.0)

    @property
    def _favours(self) -> bool:
        """A learned weight of either sign multiplies the same count."""
        return self.weight > 0 or self.learns

    def _marks(self, labels: LabelNames) -> LabelNames:
        """The labels, spelled so that their prefixes and types can be read."""
        return labels if self.exact else usual(labels)

    def _verb(self) -> str:
        if math.isinf(self.weight):
            return "always" if self.weight > 0 else "never"
        return "favour" if self.weight >= 0 else "avoid"

    def _on_squares(self, wanted: frozenset[int], squares: list[int], total: int) -> list[Clue]:
        """The engine has bans but no `+inf`, so "always" bans every other label."""
        weight = self.weight
        if weight == math.inf:
            wanted, weight = frozenset(range(total)) - wanted, -math.inf
        return [Pattern([wanted], weight, at=squares)] if wanted and squares else []


class ConstantRule(Rule):
    """A rule on the labels alone, whose weight is the cost of breaking it."""

    least_weight = 0.0
    constant = True
    _last: tuple[tuple[LabelNames, float, str | None], Clue] | None = None

    @abstractmethod
    def _clue(self, labels: LabelNames) -> Clue: ...

    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        last, key = self._last, (labels, self.weight, self.scheme)
        if last is None or last[0] != key:
            last = self._last = key, self._clue(labels)
        return [last[1]]
