"""Cuts work into batches: in order, to bound memory, or by length, to waste little on padding."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def in_batches(items: Iterable[Item], sizes: Iterable[int], most: int) -> Iterator[list[Item]]:
    """Runs of `items`, each closed once its `sizes` add up to `most`."""
    batch: list[Item] = []
    total = 0
    for item, size in zip(items, sizes, strict=True):
        batch.append(item)
        total += size
        if total >= most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def batch_ranges(sizes: Sequence[int], most: int) -> list[tuple[int, int]]:
    """The start and stop of each of `in_batches`' runs."""
    if 0 < sum(sizes) < most:
        return [(0, len(sizes))]
    return [(run[0], run[-1] + 1) for run in in_batches(range(len(sizes)), sizes, most)]


def by_length(
    indices: Iterable[int],
    lengths: Sequence[int],
    cells: float,
    most: float = math.inf,
    padding: float = math.inf,
) -> Iterator[list[int]]:
    """Batches of up to `most` indices, shortest first.

    Once padded, each fills at most `cells`, of which at most `padding` are padding. An index whose
    length is past `cells` has a batch to itself.
    """
    batch: list[int] = []
    used = 0
    for index in sorted(indices, key=lengths.__getitem__):
        used += lengths[index]
        filled = (len(batch) + 1) * lengths[index]
        if batch and (len(batch) >= most or filled > cells or filled - used > padding):
            yield batch
            batch, used = [], lengths[index]
        batch.append(index)
    if batch:
        yield batch
