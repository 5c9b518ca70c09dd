"""What tuning did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...rules.base import Rule
from ...rules.text import TextRule
from ...text.document import Document
from ...text.labelings import Labelings
from ...text.spans import SpanLabels
from .trial import Trial


@dataclass(frozen=True)
class RuleReport:
    """`fixed` sequences are wholly right with the rule and not without it; `broke`, the reverse.

    A `[[text]]` rule has `fired` where it finds its text, whatever its weight's sign, and any
    other where it weighs on the labels, or on those that would stand without it.
    That and `broken_by_gold` count sequences, or documents for a rule that spans them.
    """

    name: str
    weight: float
    learned: bool
    fired: int
    broken_by_gold: int
    fixed: int
    broke: int


@dataclass(frozen=True)
class TuningReport:
    """`before` is the `metric` of the model alone, and `after` with its tuning and rules.

    `after` is cross-validated: each quarter of the data is labeled by stages fitted to the rest.
    `unused_types` are the model's that the data lacks, and `long_range` the families that stayed.
    """

    sequences: int
    metric: str
    before: float
    after: float
    unused_types: tuple[str, ...]
    long_range: tuple[str, ...]
    rules: tuple[RuleReport, ...]


def quality(trial: Trial, found: Sequence[NDArray[np.int64]], meaning: SpanLabels) -> float:
    """Span F1, or accuracy for plain labels. Each board has a row; unknown squares are left out."""

    def known(rows: Sequence[NDArray[np.int64]]) -> Labelings:
        parts = [
            row[start:stop][right[start:stop] >= 0]
            for board, row, right in zip(trial.boards, rows, trial.gold, strict=True)
            for start, stop in board.document.ranges()
        ]
        return Labelings(parts, meaning)

    return known(found).match(known(trial.gold)).f1()


def rule_report(rule: Rule, trial: Trial, found: Sequence[NDArray[np.int64]]) -> RuleReport:
    """`found` are the trial's labels with `rule`. They stand in for unknown gold."""
    touched, gold = trial.touched_by(rule), trial.gold
    without = trial.labels(touched, without=[rule.key])
    fired = broken = fixed = broke = 0
    for k, labels in zip(touched, without, strict=True):
        document, known = trial.boards[k].document, gold[k] >= 0
        rows = np.stack([found[k], labels, np.where(known, gold[k], found[k])])
        for start, stop in _scopes(rule, document):
            arguments = document.fragments[start:stop], trial.pipeline.labels, rows[:, start:stop]
            breaches = rule.breaches(*arguments)
            if isinstance(rule, TextRule):
                fired += bool(rule.stretches(arguments[0]))
            else:
                fired += bool(breaches[:2].any() or rule.counts(*arguments)[:2].any())
            broken += bool(breaches[2])
        wrong = (rows[:2] != gold[k]) & known
        for start, stop in document.ranges():
            with_rule, without_rule = wrong[:, start:stop].any(axis=1).tolist()
            fixed += without_rule and not with_rule
            broke += with_rule and not without_rule
    return RuleReport(rule.name, rule.weight, rule.learns, fired, broken, fixed, broke)


def _scopes(rule: Rule, document: Document) -> Iterator[tuple[int, int]]:
    ranges = [(0, len(document.fragments))] if rule.spans_document else document.ranges()
    return ((start, stop) for start, stop in ranges if stop > start)
