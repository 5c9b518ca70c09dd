"""A model's labels for a file, scored against the file's own or explained."""

import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..corpus import metrics
from ..corpus.records import ReadOptions, Record, shown
from ..files.decoding import source_name
from ..tagger import Explanation, Tagger
from ..text.spans import usual
from .inputs import PART_SIZE, Tell, blocks_of, groups_of, in_parts
from .runner import Runner, located

_EXPLAINED_AT_ONCE = 500  # Fragments: the first should not wait for text that is never shown.


def evaluate_file(
    runner: Runner, path: str, options: ReadOptions, tell: Tell, count: Callable[[int, int], None]
) -> dict[str, dict[str, Any]]:
    """The metrics of the engine, of Viterbi and of argmax. `count` takes sequences done, of all."""
    records, _, gold = runner.labeled(path, options, tell)
    predicted: dict[str, list[list[str]]] = {}
    count(0, len(gold))
    for part in in_parts(records, PART_SIZE, runner.needs.whole_documents):
        with located(part):
            for name, labels in _decoded(runner, part):
                predicted.setdefault(name, []).extend(labels)
        count(len(predicted["engine"]), len(gold))
    theirs = sorted(set().union(*gold) - {None})
    known = set(usual(tuple(runner.model.classes_))).union(*predicted["engine"])
    unknown = [
        name for name, mark in zip(theirs, usual(tuple(theirs)), strict=True) if mark not in known
    ]
    notes = [f"the model lacks these labels of {source_name(path)}: {shown(unknown)}"] * bool(
        unknown
    )
    for message in notes + runner.needs.unmatched(runner.matched):
        warnings.warn(message, stacklevel=1)
    return {name: metrics.evaluate(gold, labels) for name, labels in predicted.items()}


def _decoded(runner: Runner, records: list[Record]) -> Iterator[tuple[str, list[list[str]]]]:
    model, job = runner.model, runner.job
    fragments = [record.inputs for record in records]  # Never cut again: gold is for these words.
    runner.see(fragments)
    if isinstance(model, Tagger):
        boards = model.boards(fragments, groups_of(records), job.rules)
        yield "engine", model.decode(boards, runner.search, job.rules)
        yield "viterbi", model.decode(boards, "viterbi", job.rules)
        yield "argmax", model.decode(boards, "argmax", job.rules)
    else:  # MM-Tag has no clues, and so no chain for Viterbi.
        yield "engine", model.predict(fragments, search=job.search, simulations=job.simulations)
        yield "argmax", model.predict(fragments, search="argmax")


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
