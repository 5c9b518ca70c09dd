"""Labeled sequences laid end to end, as the arrays that mining and fitting work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .rows import Floats, Indices, Rows


@dataclass(frozen=True)
class Squares:
    classes: int
    starts: Indices  # Sequence s is squares starts[s]..starts[s+1]-1.
    importance: Floats  # By sequence: how many times it counts.
    labels: NDArray[np.int32]  # (N,); -1 is unknown.
    features: Rows  # By square, with no -1.
    feature_count: int
    log_priors: Floats | None  # (N, C); None where they are flat.

    @cached_property
    def positions(self) -> Indices:
        """Each square's place in its sequence."""
        return np.arange(len(self.labels)) - np.repeat(self.starts[:-1], np.diff(self.starts))

    @cached_property
    def has(self) -> sparse.csr_array:
        """(N, F): 1 where a square has a feature."""
        starts, items, _ = self.features
        shape = (len(self.labels), self.feature_count)
        return sparse.csr_array((np.ones(len(items), np.int32), items, starts), shape=shape)

    @cached_property
    def largest_values(self) -> Floats:
        """(F,): the greatest size of each feature's values; 1 for a feature that has none."""
        largest = np.zeros(self.feature_count, np.float32)
        if len(self.features.values):
            np.maximum.at(largest, self.features.items, np.abs(self.features.values))
        return np.where(largest > 0, largest, np.float32(1))

    def placements(self, offsets: Sequence[int]) -> Indices:
        """(P, m): the squares under `offsets`, wherever all lie in one sequence and are known."""
        lasts = np.flatnonzero(self.positions >= offsets[-1])
        found = lasts[:, None] + np.array(offsets) - offsets[-1]
        return np.asarray(found[(self.labels[found] >= 0).all(axis=1)])

    def cells(self, placements: Indices) -> Indices:
        """The labels on each row of squares, as one index into a (C,) * m table."""
        powers = self.classes ** np.arange(placements.shape[1] - 1, -1, -1, dtype=np.int64)
        return np.asarray(self.labels[placements] @ powers)

    def take(self, sequences: NDArray[np.bool_]) -> "Squares":
        lengths = np.diff(self.starts)
        kept = np.repeat(sequences, lengths)
        return replace(
            self,
            starts=np.append(0, lengths[sequences].cumsum()),
            importance=self.importance[sequences],
            labels=self.labels[kept],
            features=self.features.take(kept),
            log_priors=None if self.log_priors is None else self.log_priors[kept],
        )
