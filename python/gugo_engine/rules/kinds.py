"""The four kinds of rule: what each reads from its table, and the clues that it makes."""

import math
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..clues import Clue, Count, Link, Pattern
from ..errors import InputError
from ..text.words import word_offsets
from .fields import MAX_INTEGER, Fields
from .label_sets import CONTINUING, OPENING, prefix_of, type_of

Labels = tuple[str, ...]


class Rule(ABC):
    """One table of a rules file.

    `name` is what explanations call it and `place` is where errors say that it stands. A rule
    that `spans_document` is given all of a document's fragments at once.
    """

    keys: ClassVar[tuple[str, ...]]
    weight: float
    spans_document = False

    def __init__(self, table: dict[str, Any], place: str) -> None:
        fields = Fields(table, (*self.keys, "weight", "name"))
        self.place = place
        self._read(fields)
        self.name = fields.text("name", "") or self._describe()

    @abstractmethod
    def _read(self, fields: Fields) -> None: ...

    @abstractmethod
    def _describe(self) -> str: ...

    @abstractmethod
    def clues(self, fragments: Sequence[str], labels: Labels) -> list[Clue]:
        """Raises InputError, whatever the fragments, if the rule does not fit the labels."""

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


class TextRule(Rule):
    """Text that speaks for or against a label."""

    keys = ("regex", "words", "ignore_case", "label", "offset")

    def _read(self, fields: Fields) -> None:
        if ("regex" in fields) == ("words" in fields):
            raise InputError("give either `regex` or `words`, to say which text the rule is for")
        self.ignore_case = fields.flag("ignore_case")
        self.regex = fields.regex("regex", self.ignore_case) if "regex" in fields else None
        self.words = fields.texts("words") if "words" in fields else ()
        self.phrases = {_words(phrase, self.ignore_case) for phrase in self.words}
        if () in self.phrases:
            raise InputError("`words` holds an entry with nothing visible in it")
        self.longest = max(map(len, self.phrases), default=0)
        self.first_words = {phrase[0] for phrase in self.phrases}
        self.label = fields.label_set("label")
        self.offset = fields.integer("offset", 0, least=-MAX_INTEGER)
        self.weight = fields.weight("weight")

    def _describe(self) -> str:
        shown = ", ".join(self.words[:3]) + (", ..." if len(self.words) > 3 else "")
        text = f"/{self.regex.pattern}/" if self.regex else shown
        side = "after" if self.offset > 0 else "before"
        where = {0: "for", 1: side}.get(abs(self.offset), f"{abs(self.offset)} {side}")
        return f"{self._verb()} {self.label} {where} {text}"

    def _matches(self, fragments: Sequence[str]) -> Iterator[tuple[int, int]]:
        """Each match's start and stop. Phrases are taken from the left, the longest first."""
        if self.regex:
            yield from ((i, i + 1) for i, text in enumerate(fragments) if self.regex.search(text))
            return
        words = [_words(text, self.ignore_case) for text in fragments]
        taken = 0
        for start, first in enumerate(words):
            if start < taken or not first or first[0] not in self.first_words:
                continue
            phrase: tuple[str, ...] = ()
            for stop, more in enumerate(words[start : start + self.longest], start + 1):
                phrase += more
                if more and phrase in self.phrases:
                    taken = stop
            if taken > start:
                yield start, taken

    def clues(self, fragments: Sequence[str], labels: Labels) -> list[Clue]:
        wanted = self.label.among(labels)
        firsts: list[int] = []
        rest: list[int] = []
        for start, stop in self._matches(fragments):
            first = (stop - 1 if self.offset > 0 else start) + self.offset
            firsts += [first] if 0 <= first < len(fragments) else []
            rest += [] if self.offset else range(start + 1, stop)
        later = wanted
        if self.weight > 0 and any(prefix_of(labels[c]) in CONTINUING for c in wanted):
            # A favoured phrase is one span, so its later words may not open another.
            later = frozenset(c for c in wanted if prefix_of(labels[c]) not in OPENING)
        return [
            *self._on_squares(wanted, firsts, len(labels)),
            *self._on_squares(later, rest, len(labels)),
        ]


class PatternRule(Rule):
    """Labels that do or do not go together."""

    keys = ("labels", "offsets", "at", "scope")

    def _read(self, fields: Fields) -> None:
        self.labels = fields.label_sets("labels")
        self.offsets = fields.offsets("offsets", len(self.labels))
        self.at = fields.choice("at", "anywhere", "start", "end")
        self.spans_document = fields.choice("scope", "sequence", "document") == "document"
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

    def clues(self, fragments: Sequence[str], labels: Labels) -> list[Clue]:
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


class CountRule(Rule):
    """How often a label occurs."""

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
        self.spans_document = fields.choice("scope", "sequence", "document") == "document"
        self.weight = fields.weight("weight", math.inf)
        if self.weight < 0:
            raise InputError('`weight` is how much the range matters: give 0 or more, or "always"')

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

    def clues(self, fragments: Sequence[str], labels: Labels) -> list[Clue]:
        wanted = self.label.among(labels)
        if not fragments:
            return []
        runs = self.unit == "runs"
        return [Count(wanted, self.at_least, self.at_most, runs=runs, weight=-self.weight)]


class SameWordRule(Rule):
    """The same word gets the same type."""

    keys = ("regex", "ignore_case", "scope")

    def _read(self, fields: Fields) -> None:
        self.ignore_case = fields.flag("ignore_case")
        self.regex = fields.regex("regex", False) if "regex" in fields else None
        self.spans_document = fields.choice("scope", "document", "sequence") == "document"
        self.weight = fields.weight("weight")
        if self.weight < 0:
            raise InputError('`weight` is what agreeing is worth: give 0 or more, or "always"')

    def _describe(self) -> str:
        return "the same word gets the same type"

    def clues(self, fragments: Sequence[str], labels: Labels) -> list[Clue]:
        # Linking each occurrence to the one before keeps the links linear in the text's length.
        pairs: list[tuple[int, int]] = []
        last_seen: dict[str, int] = {}
        for position, text in enumerate(fragments):
            if self.regex is None or self.regex.search(text):
                word = _folded(text, self.ignore_case)
                pairs += [(last_seen[word], position)] if word in last_seen else []
                last_seen[word] = position
        return [Link(pairs, _agreement(labels, self.weight))] if pairs else []


def _folded(text: str, ignore_case: bool) -> str:
    return unicodedata.normalize("NFC", text.casefold() if ignore_case else text)


def _words(text: str, ignore_case: bool) -> tuple[str, ...]:
    """Phrases and fragments are cut alike, so `AT&T` matches whether or not it came in pieces."""
    text = _folded(text, ignore_case)
    if text.isascii() and text.isalnum():
        return (text,)
    return tuple(text[start:stop] for start, stop in word_offsets(text))


@lru_cache(maxsize=16)
def _agreement(labels: Labels, weight: float) -> NDArray[np.float64]:
    types = np.array([type_of(label) for label in labels])
    agree, differ = (0.0, -math.inf) if weight == math.inf else (weight, 0.0)
    return np.where(types[:, None] == types, agree, differ)


KINDS: dict[str, type[Rule]] = {
    "text": TextRule,
    "pattern": PatternRule,
    "count": CountRule,
    "same_word": SameWordRule,
}
