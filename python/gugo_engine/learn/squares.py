"""Labeled sequences laid end to end, as the arrays that mining and fitting work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .rows import Float32Array, Indices, Rows


@dataclass(frozen=True)
class Squares:
    classes: int
    starts: Indices  # Sequence s is squares starts[s]..starts[s+1]-1.
    importance: Float32Array  # By sequence: how many times it counts.
    labels: NDArray[np.int32]  # (N,); -1 is unknown.
    features: Rows  # By square, with no -1.
    feature_count: int
    log_priors: Float32Array | None  # (N, C); None where they are flat.

    @cached_property
    def positions(self) -> Indices:
        """Each square's place in its sequence."""
        return np.arange(len(self.labels)) - np.repeat(self.starts[:-1], np.diff(self.starts))

    @cached_property
    def has(self) -> sparse.csr_array:
        """(N, F): 1 where a square has a feature."""
        starts, items = self.features[:2]
        shape = (len(self.labels), self.feature_count)
        return sparse.csr_array((np.ones(len(items), np.int32), items, starts), shape=shape)

    @cached_property
    def units(self) -> Float32Array:
        """(F,): the root mean square of each feature's values, or 1 if that is more."""
        items, values = self.features.items, self.features.values
        if not len(values):
            return np.ones(self.feature_count, np.float32)
        counts = np.bincount(items, minlength=self.feature_count)
        squares = np.bincount(items, np.square(values, dtype=np.float64), self.feature_count)
        return np.asarray(np.sqrt(squares / counts.clip(1)).clip(1), np.float32)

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
