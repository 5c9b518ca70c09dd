"""The spans of many labelings at once, as arrays, and how well they match gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...text.spans import SpanLabels

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def ramps(firsts: Ints, lengths: Ints) -> Ints:
    """`range(first, first + length)` for each first and length, end to end."""
    shifts = np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
    return np.asarray(np.arange(lengths.sum()) + shifts)


class Labelings:
    """Rows of label indices, end to end. The arrays about spans have an entry a span, in order."""

    def __init__(self, rows: Sequence[NDArray[Any]], meaning: SpanLabels) -> None:
        self.meaning = meaning
        self.labels = labels = np.concatenate([np.empty(0, np.int64), *rows])
        self.starts = np.cumsum([0, *map(len, rows)])
        joined = np.zeros(len(labels) + 1, bool)
        joined[1:-1] = meaning.joins[labels[:-1], labels[1:]]
        joined[self.starts] = False
        inside = meaning.types[labels] >= 0
        self.firsts = np.flatnonzero(inside & ~joined[:-1])
        self.lengths = np.flatnonzero(inside & ~joined[1:]) + 1 - self.firsts
        self.types = meaning.types[labels[self.firsts]].astype(np.int64)
        self.rows = np.searchsorted(self.starts, self.firsts, "right") - 1

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def span_counts(self) -> Ints:
        return np.bincount(self.rows, minlength=len(self))

    def match(self, gold: "Labelings", of: Ints | None = None) -> "Match":
        """Each row against row `of[row]` of `gold`: by spans, or by squares for plain labels."""
        of = np.arange(len(self)) if of is None else of
        shifts, sizes = gold.starts[of] - self.starts[:-1], np.diff(self.starts)
        if not self.meaning.marked:
            right = self.labels == gold.labels[ramps(gold.starts[of], sizes)]
            rows = np.repeat(np.arange(len(self)), sizes)
            return Match(self._twice(rows, right), 2.0 * sizes)
        wanted = np.zeros((2, len(gold.labels)), np.int64)
        wanted[:, gold.firsts] = gold.lengths, gold.types
        lengths, types = wanted[:, self.firsts + shifts[self.rows]]
        right = (lengths == self.lengths) & (types == self.types)
        total = self.span_counts + gold.span_counts[of]
        return Match(self._twice(self.rows, right), total.astype(np.float64))

    def _twice(self, rows: Ints, right: NDArray[np.bool_]) -> Floats:
        return np.asarray(2.0 * np.bincount(rows, right, len(self)), np.float64)


@dataclass(frozen=True)
class Match:
    """For each row: the spans that it has and that gold has, and how many of those are shared."""

    shared: Floats
    total: Floats

    @property
    def errors(self) -> Floats:
        return self.total - self.shared

    def f1(self, weights: Floats | float = 1.0) -> float:
        return float((weights * self.shared).sum() / max((weights * self.total).sum(), 1e-9))
