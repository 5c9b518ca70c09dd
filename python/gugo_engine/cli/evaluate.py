"""`gugo evaluate`."""

import json
from functools import partial
from typing import Any

import click

from ..corpus.records import ReadOptions
from ..jobs.evaluation import evaluate_records
from ..jobs.inputs import check_inputs
from ..jobs.runner import Job, Runner
from . import options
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
@options.as_json
@options.tag_names
@options.search
@options.reading
def evaluate(
    job: Job,
    test: str,
    as_json: bool,
    tag_names: str | None,
    reading: ReadOptions,
) -> None:
    """Score a model on a labeled file.

    Argmax, Viterbi and the engine stand side by side.
    MODEL is a saved model's folder, or a transformers tagger's folder or hub name.
    """
    check_inputs([test])
    job, reading = options.with_gold(job, reading, tag_names)
    with progress() as report:
        count = partial(report, "labeling sequences")
        runner = Runner(job)
        scores = evaluate_records(runner, runner.labeled(test, reading, tell).records, count)
    if as_json:
        print(json.dumps(scores))
    else:
        _print(dict(reversed(scores.items())))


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
