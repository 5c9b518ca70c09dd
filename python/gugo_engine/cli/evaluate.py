"""`gugo evaluate`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..corpus.records import ReadOptions
from ..files.atomic import replace_file
from ..jobs.acceptance import outcomes_of, thresholds_of
from ..jobs.evaluation import evaluate_records
from ..jobs.inputs import check_inputs
from ..jobs.runner import Job, Runner
from ..tagger.threshold import checked_share
from . import options
from .output import destination
from .terminal import percent, print_table, progress, tell

_TOTALS = {
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "span_f1": "span F1 (CoNLL)",
    "outer_span_f1": "span F1 (outer layer)",
    "strict_span_f1": "span F1 (strict)",
    "field_f1": "field F1",
    "sequence_accuracy": "sequences wholly right",
}


@click.command()
@options.job
@click.argument("test")
@click.option(
    "--precision",
    metavar="P",
    type=float,
    help="Find the probabilities above which sequences, and spans, are right this often.",
)
@click.option(
    "--confidence", metavar="C", type=float, default=0.95, help="How sure that promise must be."
)
@click.option(
    "--plot",
    metavar="FILE",
    type=options.PATH,
    help="Draw precision against the share accepted, and a reliability diagram.",
)
@options.as_json
@options.tag_names
@options.search
@options.reading
def evaluate(
    job: Job,
    test: str,
    precision: float | None,
    confidence: float,
    plot: Path | None,
    as_json: bool,
    tag_names: str | None,
    reading: ReadOptions,
) -> None:
    """Score a model on a labeled file.

    Argmax, Viterbi and the engine stand side by side.
    MODEL is a saved model's folder, or a transformers tagger's folder or hub name.
    """
    check_inputs([test])
    checked_share(confidence, "--confidence")
    if precision is not None:
        checked_share(precision, "--precision")
    if plot is not None:
        from ..display.plot import acceptance_plot, format_of

        format = format_of(plot)
        destination("--plot", plot, [test], job)
    job, reading = options.with_gold(job, reading, tag_names)
    runner = Runner(job)
    records = runner.labeled(test, reading, tell).records
    with progress() as report:
        levels = outcomes_of(runner, records) if precision or plot else {}
        scores = evaluate_records(runner, records, partial(report, "labeling sequences"))
    thresholds = {} if precision is None else thresholds_of(levels, precision, confidence)
    if as_json:
        print(json.dumps(scores | ({"thresholds": thresholds} if thresholds else {})))
    else:
        _print(dict(reversed(scores.items())))
    if thresholds and not as_json:
        print(f"\nFor a precision of {precision:g}, with a confidence of {confidence:g}:\n")
        _print_thresholds(thresholds)
    if plot is not None:
        coverages = {level: each["coverage"] for level, each in thresholds.items()}
        with replace_file(plot) as draft:
            draft.write_bytes(acceptance_plot(levels, precision, coverages, format))


def _print_thresholds(thresholds: dict[str, dict[str, Any]]) -> None:
    """A threshold has all its digits: rounded up it would accept less, and down it may not hold."""
    rows = [
        [
            level,
            f"{each['count']:,}",
            "inf" if each["value"] is None else repr(each["value"]),
            *(percent(each[key]) for key in ("coverage", "right", "calibration_error")),
        ]
        for level, each in thresholds.items()
    ]
    shares = ["accepted, %", "of those right, %", "calibration error, %"]
    print_table(["level", "count", "threshold", *shares], rows)


def _print(scores: dict[str, dict[str, Any]]) -> None:
    columns = [score["per_label"] for score in scores.values()]
    rows = [
        [
            label,
            f"{next(each[label]['support'] for each in columns if label in each):,}",
            *(percent(each[label]["f1"] if label in each else None) for each in columns),
        ]
        for label in sorted(set().union(*columns))
    ]
    totals = [
        [name, "", *(percent(score.get(key)) for score in scores.values())]
        for key, name in _TOTALS.items()
        if any(score.get(key) is not None for score in scores.values())
    ]
    print_table(["F1, %", "support", *scores], rows, totals=totals)
