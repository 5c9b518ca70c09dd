"""`gugo evaluate`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from ..corpus import metrics
from ..corpus.reading import as_corpus, read_records
from ..corpus.records import ReadOptions, shown
from ..corpus.source import source_name
from ..jobs.runner import PART_SIZE, Job, Runner, in_parts
from ..tagger import Tagger
from . import options as shared
from .terminal import cell, console, note, progress

_TOTALS = {
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "span_f1": "span F1 (CoNLL)",
    "strict_span_f1": "span F1 (strict)",
}


@shared.grouped(job=shared.job_options, reading=shared.read_options)
def evaluate(
    job: Job,
    test: Annotated[str, typer.Argument(metavar="TEST", help="A labeled file.")],
    as_json: shared.AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a model on a labeled file: argmax, Viterbi and the engine side by side."""
    records = list(read_records(test, reading))
    gold = shared.labels_of(test, as_corpus(records))
    runner = Runner(job)
    if unknown := sorted(set().union(*gold) - set(runner.model.classes_)):
        name = source_name(test)
        note(f"the model lacks these labels of {name}, and so misses them: {shown(unknown)}")
    predicted: dict[str, list[list[str]]] = {}
    with progress() as report:
        report("labeling sequences", 0, len(gold))
        for part in in_parts(records, PART_SIZE, runner.needs.whole_documents):
            corpus = as_corpus(part)
            for name, labels in _decoded(runner, corpus.fragments, corpus.documents):
                predicted.setdefault(name, []).extend(labels)
            report("labeling sequences", len(predicted["engine"]), len(gold))
    scores = {name: metrics.evaluate(gold, labels) for name, labels in predicted.items()}
    if as_json:
        print(json.dumps(scores))
    else:
        console().print(_table(dict(reversed(scores.items()))))


def _decoded(
    runner: Runner, fragments: list[list[str]], groups: list[int]
) -> Iterator[tuple[str, list[list[str]]]]:
    model, job = runner.model, runner.job
    if isinstance(model, Tagger):
        boards = model.boards(fragments, groups, job.rules)
        yield "engine", model.decode(boards, runner.search)
        yield "viterbi", model.decode(boards, "viterbi")
        yield "argmax", model.decode(boards, "argmax")
    else:  # MM-Tag has no clues, and so no chain for Viterbi.
        yield "engine", model.predict(fragments, search=job.search, simulations=job.simulations)
        yield "argmax", model.predict(fragments, search="argmax")


def _table(scores: dict[str, dict[str, Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column("F1, %", overflow="fold")
    for name in ("support", *scores):
        table.add_column(name, justify="right")
    rows = [score["per_label"] for score in scores.values()]
    for label in sorted(set().union(*rows)):
        support = next(row[label]["support"] for row in rows if label in row)
        figures = [_percent(row[label]["f1"] if label in row else None) for row in rows]
        table.add_row(cell(label), f"{support:,}", *figures)
    table.add_row()
    for key, name in _TOTALS.items():
        totals = [score[key] for score in scores.values()]
        if any(total is not None for total in totals):
            table.add_row(name, "", *map(_percent, totals), style="bold")
    return table


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f}"
