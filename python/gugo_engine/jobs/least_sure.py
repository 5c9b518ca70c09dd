"""The sequences that a model is least sure of: those that it has most to learn from."""

import heapq
from collections.abc import Callable, Iterable, Iterator

from ..corpus.records import Block, Record
from ..errors import GugoError
from ..tagger import Tagged
from .runner import Runner, located

Result = tuple[Record, Tagged | GugoError]


def least_sure(
    runner: Runner, parts: Iterable[list[Block]], count: int, report: Callable[[int], None]
) -> list[Result]:
    """The least sure first, and ties in the input's order. Only `count` are held at any time."""

    def results() -> Iterator[Result]:
        done = 0
        for part in parts:
            with located(part):
                records = [block.record() for block in part]
                pairs = zip(records, runner.tag(records), strict=True)
            yield from ((record, result) for record, result in pairs if record.fragments)
            report(done := done + len(part))

    return heapq.nsmallest(count, results(), key=_probability)


def _probability(result: Result) -> float:
    """A sequence that has no labeling is the least sure of all."""
    return -1.0 if isinstance(result[1], GugoError) else result[1].probability or 0.0
