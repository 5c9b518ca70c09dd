"""The steps of tuning: the map of scores, then long-range clues, then the rules' weights."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...clues.board import SequenceBoard
from ...learn.long_range.learning import learn_long_range
from ...learn.long_range.model import LongRange
from ...rules import Rules
from ...text.batches import in_batches
from ...text.sequences import Groups, documents
from ...text.spans import span_labels
from ..boards import BATCH_FRAGMENTS, RuledBoard
from ..setting import Model, Setting
from ..tuning import Tuning
from .gold import Gold
from .report import TuningReport, labels_of, quality, rule_report
from .rule_weights import fit_rule_weights
from .score_map import fit_map

Progress = Callable[[str, int, int], None]


class _Remembering:
    """Stands in for a model, which so reads each sequence only once."""

    def __init__(self, model: Model, sequences: list[list[str]], progress: Progress) -> None:
        self._model = model
        self.boards: list[SequenceBoard] = []
        for batch in in_batches(sequences, map(len, sequences), BATCH_FRAGMENTS // 4):
            progress("Reading", len(self.boards), len(sequences))
            self.boards += model.sequence_boards(batch)
        progress("Reading", len(sequences), len(sequences))
        self._of = dict(zip(map(id, sequences), self.boards, strict=True))

    def sequence_boards(self, fragments: Sequence[Sequence[str]]) -> list[SequenceBoard]:
        return [self._of[id(sequence)] for sequence in fragments]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


def fit_tuning(
    model: Model,
    classes: tuple[str, ...],
    own: LongRange | None,
    sequences: list[list[str]],
    labels: Iterable[Sequence[str | None]],
    groups: Groups,
    rules: Rules | None,
    progress: Progress | None = None,
) -> tuple[Tuning, Rules | None, TuningReport]:
    """`own` are the model's long-range clues. The rules come back with their learned weights."""
    progress = progress or (lambda stage, done, total: None)
    members = documents(groups, len(sequences))
    unweighted = rules and rules.with_weights({rule: 0.0 for rule in rules if rule.learns})
    setting = Setting(model, classes, [unweighted] if unweighted else [], own, None)
    meaning = span_labels(tuple(setting.span_labels or setting.labels))
    given = Gold(labels, sequences, setting.labels, meaning)
    frozen = _Remembering(model, sequences, progress)
    spelled = given.spelled(frozen.boards, len(classes))
    widened = given.with_added_types(spelled, len(classes))

    def ruled(
        tuning: Tuning | None, applied: Rules | None
    ) -> tuple[list[RuledBoard], list[NDArray[np.int64]]]:
        batches = Setting(frozen, classes, [applied] if applied else [], own, tuning).batches
        boards = [board for batch in batches(sequences, groups) for board in batch]
        return boards, [np.concatenate([widened[i] for i in board.sequences]) for board in boards]

    progress("Tuning", 0, 3)
    tuning = Tuning(*fit_map(frozen.boards, spelled), LongRange.none(classes))
    progress("Tuning", 1, 3)
    mapped = tuning.boards(frozen.boards)
    learned = learn_long_range(
        classes,
        model.span_labels(),
        sequences,
        spelled,
        mapped,
        members,
        links=not (own and own.has_links),  # A second set would count the same evidence twice.
    )
    tuning = replace(tuning, long_range=learned)
    progress("Tuning", 2, 3)
    if rules and any(rule.learns for rule in rules):
        rules = rules.with_weights(fit_rule_weights(*ruled(tuning, unweighted)))

    plain, plain_gold = ruled(None, None)
    boards, gold = ruled(tuning, rules)
    found, written = labels_of(boards), {rule.key for rule in rules or ()}
    report = TuningReport(
        sequences=len(sequences),
        metric="span F1" if meaning.marked else "accuracy",
        before=quality(plain, labels_of(plain), plain_gold, meaning),
        after=quality(boards, found, gold, meaning),
        unused_types=given.unused_types,
        long_range=learned.families,
        rules=tuple(
            rule_report(r, boards, found, gold) for r in boards[0].rules if r.key in written
        ),
    )
    progress("Tuning", 3, 3)
    return tuning, rules, report
