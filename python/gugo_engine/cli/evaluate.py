"""`gugo evaluate`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from ..corpus import metrics
from ..corpus.reading import Corpus
from ..corpus.records import ReadOptions, shown
from ..tagger import Tagger
from . import options as shared
from .jobs import PART_SIZE, Job, Runner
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
    corpus, gold = shared.read_labeled(test, reading)
    runner = Runner(job)
    if unknown := sorted(set().union(*gold) - set(runner.model.classes_)):
        note(f"the model lacks these labels of {test}, and so misses them: {shown(unknown)}")
    predicted: dict[str, list[list[str]]] = {}
    with progress() as report:
        report("labeling sequences", 0, len(corpus))
        for part in _slices(corpus, runner.needs.whole_documents):
            for name, labels in _decoded(runner, corpus.fragments[part], corpus.documents[part]):
                predicted.setdefault(name, []).extend(labels)
            report("labeling sequences", part.stop, len(corpus))
    scores = {name: metrics.evaluate(gold, labels) for name, labels in predicted.items()}
    if as_json:
        print(json.dumps(scores))
    else:
        console().print(_table(dict(reversed(scores.items()))))


def _slices(corpus: Corpus, whole_documents: bool) -> Iterator[slice]:
    """The parts that `gugo label` cuts, so that the two commands agree."""
    start = count = 0
    for index, fragments in enumerate(corpus.fragments):
        inside = whole_documents and corpus.documents[index] == corpus.documents[index - 1]
        if count >= PART_SIZE and not inside:
            yield slice(start, index)
            start, count = index, 0
        count += len(fragments) or 1
    yield slice(start, len(corpus))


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
