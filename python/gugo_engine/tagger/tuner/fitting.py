"""The steps of tuning: the map of scores, then long-range clues, then the rules' weights."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ...clues.board import Board
from ...display.shown import Reason
from ...learn.long_range.learning import learn_long_range
from ...rules import Rules
from ...text.batches import in_batches
from ...text.sequences import Groups, documents
from ...text.spans import span_labels
from ..learned import Learned
from ..pipeline import BATCH_FRAGMENTS, Pipeline
from ..score_map import ScoreMap
from ..scorer import Scorer, Sequences
from .gold import Gold
from .report import TuningReport, quality, rule_report
from .rule_weights import fit_rule_weights
from .score_map import fit_map
from .trial import Trial

Progress = Callable[[str, int, int], None]


class _Remembering(Scorer):
    """Stands in for a scorer, which so reads each of `sequences` only once."""

    def __init__(self, scorer: Scorer, sequences: list[list[str]], progress: Progress) -> None:
        super().__init__(scorer.labels, scorer.scheme)
        self._scorer, self.span_marks = scorer, scorer.span_marks
        boards: list[Board] = []
        for batch in in_batches(sequences, map(len, sequences), BATCH_FRAGMENTS // 4):
            progress("Reading", len(boards), len(sequences))
            boards += scorer.boards(batch)
        progress("Reading", len(sequences), len(sequences))
        self._of = dict(zip(map(id, sequences), boards, strict=True))

    def boards(self, sequences: Sequences) -> list[Board]:
        return [replace(self._of[id(sequence)]) for sequence in sequences]

    def reasons(self, fragments: Sequence[str], labels: list[int]) -> list[Reason]:
        return self._scorer.reasons(fragments, labels)


def fit_tuning(
    scorer: Scorer,
    fitted: tuple[Learned, ...],
    sequences: list[list[str]],
    labels: Iterable[Sequence[str | None]],
    groups: Groups,
    rules: Rules | None,
    progress: Progress | None = None,
) -> tuple[tuple[Learned, ...], Rules | None, TuningReport]:
    """The stages to put on top of those `fitted`, and the rules with their learned weights."""
    progress = progress or (lambda stage, done, total: None)
    classes, members = scorer.labels, documents(groups, len(sequences))
    unweighted = rules and rules.with_weights({rule: 0.0 for rule in rules if rule.learns})
    widest = Pipeline(scorer, (), (unweighted,) if unweighted else ())
    meaning = span_labels(tuple(widest.span_marks or widest.labels))
    given = Gold(labels, sequences, widest.labels, meaning)
    frozen = _Remembering(scorer, sequences, progress)
    boards = frozen.boards(sequences)
    for stage in fitted:
        boards = stage.boards(boards)
    spelled = given.spelled(boards, len(classes))
    widened = given.with_added_types(spelled, len(classes))

    def trial(tuned: tuple[Learned, ...], applied: Rules | None) -> Trial:
        pipeline = Pipeline(frozen, fitted + tuned, (applied,) if applied else ())
        return Trial(pipeline, sequences, groups, widened)

    progress("Tuning", 0, 3)
    score_map = ScoreMap(classes, *fit_map(boards, spelled))
    progress("Tuning", 1, 3)
    long_range = learn_long_range(
        classes,
        scorer.span_marks,
        sequences,
        spelled,
        score_map.boards(boards),
        members,
        # A second set would count the same evidence twice.
        links=not any(stage.has_links for stage in fitted),
    )
    tuned: tuple[Learned, ...] = (score_map, long_range) if long_range else (score_map,)
    progress("Tuning", 2, 3)
    if rules and any(rule.learns for rule in rules):
        rules = rules.with_weights(fit_rule_weights(trial(tuned, unweighted)))

    before, after = trial((), None), trial(tuned, rules)
    found, written = after.labels(), {rule.key for rule in rules or ()}
    report = TuningReport(
        sequences=len(sequences),
        metric="span F1" if meaning.marked else "accuracy",
        before=quality(before, before.labels(), meaning),
        after=quality(after, found, meaning),
        unused_types=given.unused_types,
        long_range=long_range.families,
        rules=tuple(rule_report(r, after, found) for r in after.pipeline.rules if r.key in written),
    )
    progress("Tuning", 3, 3)
    return tuned, rules, report
