"""`[[span]]`: the length and the text of each span of one type.

The rule is an automaton whose arcs differ from square to square. Its state is `_OUTSIDE`, or
`_CHARGED` inside a span that has paid, or one of the `_Open` spans that may reach this square
and could still obey. Spans are read as CoNLL reads them, which suits every scheme.

A `check` is too dear to call on every stretch of text, so it is no part of the automaton: a tagger
asks `fails_check` of the spans that could win, and adds the `charges` for those that do.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..clues import Clue, SpanScores
from ..clues.automata import Automaton, LayeredAutomaton
from ..errors import InputError
from ..text.spans import prefix_of, span_labels
from .base import Gaps, LabelNames, Rule
from .fields import Fields
from .label_sets import type_index
from .regexes import Regex
from .span_text import Progress, SpanText, readings

# Each square has a state for each open span, so time and memory grow with this.
MAX_OPEN = 500
MAX_CHECKED = 100_000  # Spans checked in one go, which takes about a second.

_OUTSIDE, _CHARGED = 0, 1
_COLUMNS = {"B": 1, "I": 2, "E": 3, "L": 3, "S": 4, "U": 4}  # 0 is any label of another type.


class _Open(NamedTuple):
    length: int  # Counted only as far as the rule cares.
    text: Progress | None
    obeys: bool  # If it ends here.


class _Layer(NamedTuple):
    """One square. For each state: where one more word leads, and whether a span may end free."""

    grown: tuple[int, ...]
    free_before: tuple[bool, ...]
    free_after: tuple[bool, ...]


class SpanRule(Rule):
    """Each span of a type, or each run of a plain label, has some length or some text."""

    kind = "span"
    keys = ("type", "regex", "ignore_case", "min_length", "max_length", "check", "exact")
    least_weight = 0.0

    def _read(self, fields: Fields) -> None:
        self.type = fields.text("type")
        if not any(key in fields for key in ("regex", "min_length", "max_length", "check")):
            raise InputError(
                "give `regex`, `min_length`, `max_length` or `check`, to say what spans may be"
            )
        ignore_case = fields.flag("ignore_case")
        self.regex = fields.regex("regex", ignore_case) if "regex" in fields else None
        self.shortest = fields.integer("min_length", 1, most=MAX_OPEN)
        self.longest = None
        if "max_length" in fields:
            self.longest = fields.integer("max_length", least=max(self.shortest, 1), most=MAX_OPEN)
        self.weight = fields.cost()
        self.check_name = fields.text("check") if "check" in fields else None
        if self.check_name is not None and fields.learns("weight"):
            raise InputError('the weight of a `check` is not learned; give a number or "always"')
        self.reads_text = self.regex is not None or self.check_name is not None
        self.constant, self.exact = self.regex is None, fields.flag("exact")
        self._walker = _Walker(self.regex, self.shortest, self.longest, self.exact)

    def _describe(self) -> str:
        terms = [f"matches /{self.regex.pattern}/"] if self.regex else []
        terms += [] if self.check_name is None else [f"passes the check {self.check_name}"]
        if self.shortest > 1 or self.longest or not terms:
            length = f"{self.shortest} to {self.longest}" if self.longest else f"{self.shortest}+"
            terms += [f"has length {self.shortest if self.shortest == self.longest else length}"]
        return f"each {self.type} {' and '.join(terms)}"

    def matches(self, fragments: Sequence[str], gaps: Gaps = None) -> bool:
        layers = self._walker.layers(fragments, gaps)
        return self.regex is None or any(any(layer.free_after[2:]) for layer in layers)

    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        columns = _columns(self.type, labels)
        if self.regex is None and self.shortest <= 1 and self.longest is None:
            return []
        if self.regex is None:
            return [_on_lengths(self._walker, self.type, labels, self.weight)]
        numbers: dict[_Layer, int] = {}
        layers = self._walker.layers(fragments, gaps)
        layer_of = [numbers.setdefault(layer, len(numbers)) for layer in layers]
        if not layer_of:
            return []
        distinct = tuple(numbers)
        targets, weights = _tables(distinct, self.weight)
        final = _final(distinct[layer_of[-1]], targets.shape[1], self.weight)
        return [LayeredAutomaton(targets, weights, final, columns, np.array(layer_of))]

    def fails_check(self, words: Sequence[str], gaps: Sequence[str]) -> bool:
        """False for a span that breaks the rule in another way, since that one has been charged.

        `gaps` stand before the words. The check sees only text that the regex matches.
        """
        if not self.shortest <= len(words) <= (self.longest or len(words)):
            return False
        texts = readings(words, gaps, self.exact, self.regex)
        return bool(texts) and not any(map(self._passes, texts))

    def _passes(self, text: str) -> bool:
        assert self.check_function is not None
        try:
            return bool(self.check_function(text))
        except Exception as error:
            raise InputError(
                f"{self.place}: the check of the rule {self.name!r} raised {error!r}"
                f" on {text!r:.200}"
            ) from error

    def stretches_within(self, start: int, stop: int) -> list[tuple[int, int]] | None:
        """Each start and stop that has a length the rule allows; None if there are too many."""
        lengths = range(max(self.shortest, 1), min(self.longest or stop, stop - start) + 1)
        if sum(stop - start - length + 1 for length in lengths) > MAX_CHECKED:
            return None
        return [(i, i + length) for length in lengths for i in range(start, stop - length + 1)]

    def charges(self, failed: Sequence[tuple[int, int]]) -> SpanScores:
        return SpanScores([(*each, self.type) for each in failed], [-self.weight] * len(failed))

    def all_charges(self, words: Sequence[str]) -> list[Clue]:
        """For a search that cannot call back: every span is checked beforehand."""
        stretches, gaps = self.stretches_within(0, len(words)), [" "] * len(words)
        if stretches is None:
            raise InputError(
                f"{self.place}: {len(words):,} fragments hold more than the limit of"
                f" {MAX_CHECKED:,} spans to check; give `max_length`, or use a tagger"
            )
        failed = [(a, b) for a, b in stretches if self.fails_check(words[a:b], gaps[a:b])]
        return [self.charges(failed)] if failed else []


class _Walker:
    """Follows the open spans along a sequence. The same words and spans recur, so it remembers."""

    def __init__(
        self, regex: Regex | None, shortest: int, longest: int | None, exact: bool
    ) -> None:
        self._regex, self._shortest, self._longest, self._exact = regex, shortest, longest, exact
        self._text = SpanText(regex, exact) if regex else None
        # About 100,000 open spans are kept. Those that hold their own text would never recur.
        remembered = (
            100_000 // max(longest or shortest, 8) if self._text and self._text.recurs else 0
        )
        self.step = functools.lru_cache(maxsize=remembered)(self._new_step)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Walker, (self._regex, self._shortest, self._longest, self._exact)

    def layers(self, fragments: Sequence[str], gaps: Gaps) -> Iterator[_Layer]:
        spans: tuple[_Open, ...] = ()
        for word, gap in zip_longest(fragments, (gaps or ())[1:]):
            layer, spans = self.step(spans, word, gap == "")
            yield layer

    def _new_step(
        self, spans: tuple[_Open, ...], word: str, touches_next: bool
    ) -> tuple[_Layer, tuple[_Open, ...]]:
        states: dict[_Open, int] = {}
        opened, *grown = (
            _CHARGED if span is None else states.setdefault(span, len(states) + 2)
            for span in (self._grown(span, word, touches_next) for span in (None, *spans))
        )
        if self._regex and len(states) > MAX_OPEN:
            raise InputError(
                f"{self._regex.owner}: /{self._regex.pattern}/ leaves more than the limit of"
                f" {MAX_OPEN} spans open at once; give `max_length`"
            )
        before, after = ((True, True, *(span.obeys for span in each)) for each in (spans, states))
        return _Layer((opened, _CHARGED, *grown), before, after), tuple(states)

    def _grown(self, span: _Open | None, word: str, touches_next: bool) -> _Open | None:
        """`span`, or a new one, with one more word. None where it can no longer obey."""
        length = 1 if span is None else span.length + 1
        text = (
            self._text.after(span.text if span else None, word, touches_next)
            if self._text
            else None
        )
        obeys = length >= self._shortest and (text is None or text.matches)
        if (self._longest and length > self._longest) or (text and not (obeys or text.ways)):
            return None
        return _Open(length if self._longest else min(length, self._shortest), text, obeys)


@functools.lru_cache(maxsize=256)
def _columns(kind: str, labels: LabelNames) -> NDArray[np.int32]:
    spans = span_labels(labels)
    of_type = spans.types == type_index(kind, labels)
    own = [ours and _COLUMNS[prefix_of(m)] for ours, m in zip(of_type, spans.marks, strict=True)]
    return np.array(own, np.int32)


@functools.lru_cache(maxsize=1024)
def _arcs(layer: _Layer) -> NDArray[np.int16]:
    """(2, states, 5): each arc's target, and how many spans it shows to have broken the rule."""
    opened, arcs = layer.grown[_OUTSIDE], []
    for state, grown in enumerate(layer.grown):
        leave = int(not layer.free_before[state])
        begin = leave + (opened == _CHARGED)
        inside = int(grown == _CHARGED and state != _CHARGED)
        end = inside + (not layer.free_after[grown])
        single = begin + (not layer.free_after[opened])
        targets = [_OUTSIDE, opened, grown, _OUTSIDE, _OUTSIDE]
        arcs.append([targets, [leave, begin, inside, end, single]])
    return np.array(arcs, np.int16).swapaxes(0, 1)


def _tables(layers: Sequence[_Layer], cost: float) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """(layers, states, 5) targets and weights."""
    states = max(max(len(layer.grown), len(layer.free_after)) for layer in layers)
    arcs = np.zeros((2, len(layers), states, 5), np.int32)
    for number, layer in enumerate(layers):
        arcs[:, number, : len(layer.grown)] = _arcs(layer)
    if cost == math.inf:
        return np.where(arcs[1], -1, arcs[0]), np.zeros(arcs.shape[1:])
    return arcs[0], arcs[1] * -cost


def _final(last: _Layer, states: int, cost: float) -> NDArray[np.float64]:
    padding = [0.0] * (states - len(last.free_after))
    return np.array([0.0 if free else -cost for free in last.free_after] + padding)


@functools.lru_cache(maxsize=256)
def _on_lengths(walker: _Walker, kind: str, labels: LabelNames, cost: float) -> Automaton:
    """With no text to read, the layers soon stop changing, and the last one serves for all."""
    spans: tuple[_Open, ...] = ()
    while (step := walker.step(spans, "", False))[1] != spans:
        spans = step[1]
    targets, weights = (table[0][:, _columns(kind, labels)] for table in _tables([step[0]], cost))
    return Automaton(targets, weights, _final(step[0], len(targets), cost))
