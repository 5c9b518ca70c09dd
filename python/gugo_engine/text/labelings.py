"""The spans of many labelings at once, as arrays, and their F1 against gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .spans import SpanLabels


def f1(right: float, total: float) -> float:
    """`total` counts what was found and what gold has; `right`, those found that gold has too."""
    return float(2 * right / total) if total else 0.0


@dataclass(frozen=True)
class Match:
    """The two arguments of `f1`, for each row."""

    right: NDArray[np.float64]
    total: NDArray[np.float64]

    @property
    def errors(self) -> NDArray[np.float64]:
        return self.total - 2 * self.right

    def f1(self, weights: NDArray[np.float64] | float = 1.0) -> float:
        return f1((weights * self.right).sum(), (weights * self.total).sum())


def ramps(firsts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """`range(first, first + length)` for each first and length, end to end."""
    shifts = np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
    return np.asarray(np.arange(lengths.sum()) + shifts)


class Labelings:
    """Rows of label indices, end to end; -1 is unknown.

    `firsts`, `lengths`, `types` and `rows` have an entry for each span, in order.
    """

    def __init__(self, rows: Sequence[NDArray[Any]], meaning: SpanLabels) -> None:
        self.meaning = meaning
        self.labels = labels = np.concatenate([np.empty(0, np.int64), *rows])
        self.starts = np.cumsum([0, *map(len, rows)])
        inside = (meaning.types[labels] >= 0) & (labels >= 0)
        joined = np.zeros(len(labels) + 1, bool)
        joined[1:-1] = meaning.joins[labels[:-1], labels[1:]] & inside[:-1] & inside[1:]
        joined[self.starts] = False
        self.firsts = np.flatnonzero(inside & ~joined[:-1])
        self.lengths = np.flatnonzero(inside & ~joined[1:]) + 1 - self.firsts
        self.types = meaning.types[labels[self.firsts]].astype(np.int64)
        self.rows = np.searchsorted(self.starts, self.firsts, "right") - 1

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def span_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.rows, minlength=len(self))

    def match(self, gold: "Labelings", of: NDArray[np.int64] | None = None) -> Match:
        """Each row against row `of[row]` of `gold`, by spans.

        Plain labels are compared one by one, so that their F1 is their accuracy.
        """
        of = np.arange(len(self)) if of is None else of
        if self.meaning.marked:
            rows, (judged, right) = self.rows, self.compare(gold, of)
            wanted = np.bincount(gold.rows, gold.compare(gold)[0], len(gold))[of]
            total = np.bincount(rows, judged, len(self)) + wanted
        else:
            sizes = np.diff(self.starts)
            rows, truth = np.repeat(np.arange(len(self)), sizes), ramps(gold.starts[of], sizes)
            right = (self.labels == gold.labels[truth]) & (gold.labels[truth] >= 0)
            total = 2 * np.bincount(rows, gold.labels[truth] >= 0, len(self))
        return Match(np.bincount(rows, right, len(self)).astype(float), total.astype(float))

    def compare(
        self, gold: "Labelings", of: NDArray[np.int64] | None = None
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each span: whether gold is known in it and beside it, and whether it is right."""
        rows = self.rows if of is None else of[self.rows]
        firsts = self.firsts - self.starts[self.rows] + gold.starts[rows]
        before = np.maximum(firsts - 1, gold.starts[rows])
        beyond = np.minimum(firsts + self.lengths + 1, gold.starts[rows + 1])
        unknown = np.append(0, np.cumsum(gold.labels < 0))
        judged = unknown[beyond] == unknown[before]
        wanted = np.zeros((2, len(gold.labels)), np.int64)
        wanted[:, gold.firsts] = gold.lengths, gold.types
        return judged, judged & (wanted[:, firsts] == (self.lengths, self.types)).all(axis=0)
