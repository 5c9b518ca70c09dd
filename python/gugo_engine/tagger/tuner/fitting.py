"""The steps of tuning: the stages that cross-validation keeps, and then the rules' weights."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...clues.board import Board
from ...learn.evidence import FOLDS, Evidence, Example
from ...learn.long_range.perceptron import link_fitter
from ...learn.long_range.ranking import relation_fitter
from ...learn.openings import opening_fitter
from ...learn.stage import Stage
from ...learn.stages import CLEAR, Learner, learn_stages
from ...rules.collection import Rules
from ...text.batches import in_batches
from ...text.sequences import Groups, documents
from ...text.spans import span_labels
from ..pipeline import BATCH_FRAGMENTS, Pipeline
from .gold import Gold
from .map_fitting import map_fitter, without_unused_types
from .report import TuningReport, quality, rule_report
from .rule_weights import fit_rule_weights
from .trial import Trial

Progress = Callable[[str, int, int], None]


def fit_tuning(
    pipeline_with: Callable[[Rules | None], Pipeline],
    sequences: list[list[str]],
    labels: Iterable[Sequence[str | None]],
    groups: Groups,
    rules: Rules | None,
    progress: Progress,
) -> tuple[tuple[Stage, ...], Rules | None, TuningReport]:
    """The stages to put on top of the pipeline's own, and the rules with their learned weights."""
    members = documents(groups, len(sequences))
    widest = pipeline_with(rules and rules.with_weights({r: 0.0 for r in rules if r.learns}))
    scorer, meaning = widest.scorer, span_labels(tuple(widest.span_marks or widest.labels))
    given = Gold(labels, sequences, widest.labels, meaning)
    boards = _boards(widest, sequences, progress)
    spelled = given.spelled(boards, len(scorer.labels))
    widened = given.with_added_types(spelled, len(scorer.labels))

    examples = (
        Example(boards[k], sequences[k], spelled[k], document, k)
        for document, indices in enumerate(members)
        for k in indices
    )
    frozen = Evidence.of(examples, span_labels(tuple(scorer.span_marks or scorer.labels)))
    for stage in widest.learned:
        frozen = frozen.under([stage] * FOLDS)
    learners: list[Learner] = [partial(map_fitter, scorer.labels)]
    if not any(stage.has_links for stage in widest.learned):  # More would count a pair twice.
        learners.append(link_fitter)
    tuned, held_out = learn_stages(
        frozen,
        [*learners, relation_fitter, opening_fitter],
        lambda done, total: progress("Tuning", done, total + 1),
        least_errors=CLEAR,
        calibrate=not widest.learned,  # It would change those stages' say in the labels.
    )
    if removal := without_unused_types(scorer.labels, held_out):
        tuned, held_out = (*tuned, removal), held_out.under([removal] * FOLDS)
    if rules and any(rule.learns for rule in rules):
        rules = rules.with_weights(fit_rule_weights(Trial(widest, held_out, widened)))

    before = Trial(widest, frozen, widened)
    after = Trial(pipeline_with(rules), held_out, widened)
    found, written = after.labels(), {rule.key for rule in rules or ()}
    report = TuningReport(
        sequences=len(sequences),
        metric="span F1" if meaning.marked else "accuracy",
        before=quality(before, before.labels(without=written), meaning),
        after=quality(after, found, meaning),
        unused_types=given.unused_types,
        long_range=tuple(family for stage in tuned for family in stage.families),
        rules=tuple(rule_report(r, after, found) for r in after.pipeline.rules if r.key in written),
    )
    progress("Tuning", 1, 1)
    return tuned, rules, report


def _boards(pipeline: Pipeline, sequences: list[list[str]], progress: Progress) -> list[Board]:
    boards: list[Board] = []
    for batch in in_batches(sequences, map(len, sequences), BATCH_FRAGMENTS // 4):
        progress("Reading", len(boards), len(sequences))
        boards += pipeline.scorer.boards(batch)
    progress("Reading", len(sequences), len(sequences))
    return boards
