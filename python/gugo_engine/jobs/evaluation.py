"""A model's labels for a file, scored against the file's own or explained."""

import warnings
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..corpus import metrics
from ..corpus.records import ReadOptions, Record, shown
from ..corpus.spanned import label_words, nested, outer_labels, over_words
from ..tagger import Tagged
from ..tagger.explanation import Explanation
from ..text.spans import Span, type_of, usual
from .inputs import PART_SIZE, Tell, blocks_of, groups_of, in_parts
from .runner import Runner, located

_EXPLAINED_AT_ONCE = 500  # Fragments: the first should not wait for text that is never shown.


class Compared(NamedTuple):
    """One sequence's gold and prediction, over the same fragments."""

    gold: list[str | None]
    labels: list[str]
    gold_spans: list[Span] | None  # Of every depth, where the file lists them.
    spans: list[Span]


def evaluate_records(
    runner: Runner, records: list[Record], count: Callable[[int, int], None]
) -> dict[str, dict[str, Any]]:
    """The metrics of the engine, of Viterbi and of argmax. `count` takes sequences done, of all."""
    found: dict[str, list[Compared]] = {}
    count(0, len(records))
    for part in in_parts(records, PART_SIZE, runner.needs.whole_documents):
        with located(part):
            for name, tagged in runner.tag_each_way(part).items():
                found.setdefault(name, []).extend(map(compared, part, tagged))
        count(len(found["engine"]), len(records))
    # The model's labels, and those of the types that rules add.
    own = {*runner.model.classes_, *(label for each in found["engine"] for label in each.labels)}
    gold = sorted({label for record in records for label in record.labels or ()} - {None})
    known = set(map(type_of, usual(list(own))))
    if unknown := [
        y for y, mark in zip(gold, usual(gold), strict=True) if type_of(mark) not in known
    ]:
        name = records[0].reader.layout.name
        warnings.warn(f"the model lacks these labels of {name}: {shown(unknown)}", stacklevel=1)
    for message in runner.needs.unmatched(runner.matched):
        warnings.warn(message, stacklevel=1)
    return {name: _scores(rows) for name, rows in found.items()}


def compared(record: Record, tagged: Tagged) -> Compared:
    """Running text was labeled as `gugo label` cuts it. Its words are now cut again wherever a gold
    span ends inside one, so that two spans are equal just if their characters are."""
    found = tagged.spans or tagged.runs or []
    if tagged.offsets is None:
        spans = [(span.start, span.stop, span.type) for span in found]
        return Compared(record.labels or [], tagged.labels, record.spans, spans)
    record = replace(record, offsets=tagged.offsets, doubts=[])
    label_words(record)
    characters = ((span.start_char or 0, span.stop_char or 0, span.type) for span in found)
    spans = over_words(characters, record.offsets)
    labels = outer_labels(spans, len(record.offsets))
    return Compared(record.labels or [], labels, record.spans, spans)


def _scores(rows: list[Compared]) -> dict[str, Any]:
    """Where spans nest, `span_f1` counts those of every depth, and the rest the outer layer."""
    scores = metrics.evaluate([row.gold for row in rows], [row.labels for row in rows])
    gold = [row.gold_spans for row in rows if row.gold_spans is not None]
    if len(gold) < len(rows) or not nested(gold + [row.spans for row in rows]):
        return scores
    judged = [[s for s in row.spans if None not in row.gold[s[0] : s[1]]] for row in rows]
    whole = [
        set(a) == set(b) for a, b, row in zip(gold, judged, rows, strict=True) if any(row.gold)
    ]
    return scores | {
        "span_f1": metrics.evaluate_spans(gold, judged),
        "outer_span_f1": scores["span_f1"],
        "sequence_accuracy": sum(whole) / len(whole),
    }


def explain_file(
    runner: Runner, path: str, options: ReadOptions, against: str | None, tell: Tell
) -> Generator[Explanation, None, None]:
    """Each board's explanation, as it is asked for. Sequences count from the file's first."""
    tagger, needs = runner.tagger("priors or clues to explain"), runner.needs
    before = 0
    blocks = blocks_of([path], replace(needs.reading(options), labels=False), tell)
    try:
        for part in in_parts(blocks, _EXPLAINED_AT_ONCE, needs.whole_documents):
            inputs = runner.inputs([block.record() for block in part])
            with located(part):
                found = tagger.explain(
                    inputs,
                    groups_of(part),
                    rules=runner.job.rules,
                    search=runner.search,
                    against=against,
                )
            for each in found:
                each.sequences = [before + index for index in each.sequences]
                yield each
            before += len(part)
    except GeneratorExit:
        with suppress(StopIteration):
            blocks.send(True)
        raise
    for message in needs.unmatched(runner.matched) if before else ():
        warnings.warn(message, stacklevel=1)
