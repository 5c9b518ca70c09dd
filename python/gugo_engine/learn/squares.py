"""Labeled sequences laid end to end, as the arrays that mining and fitting work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Squares:
    classes: int
    starts: Indices  # Sequence s is squares starts[s]..starts[s+1]-1.
    labels: NDArray[np.int32]  # (N,)
    features: sparse.csr_array  # (N, F)
    log_priors: NDArray[np.float32] | None  # (N, C); None where they are flat.

    @cached_property
    def positions(self) -> Indices:
        """Each square's place in its sequence."""
        return np.arange(len(self.labels)) - np.repeat(self.starts[:-1], np.diff(self.starts))

    def placements(self, offsets: Sequence[int]) -> Indices:
        """(P, m): the squares under `offsets`, wherever all lie in one sequence."""
        lasts = np.flatnonzero(self.positions >= offsets[-1])
        return np.asarray(lasts[:, None] + np.array(offsets) - offsets[-1])

    def cells(self, placements: Indices) -> Indices:
        """The labels on each row of squares, as one index into a (C,) * m table."""
        powers = self.classes ** np.arange(placements.shape[1] - 1, -1, -1, dtype=np.int64)
        return np.asarray(self.labels[placements] @ powers)

    def take(self, sequences: NDArray[Any]) -> "Squares":
        """The sequences for which a mask is true."""
        lengths = np.diff(self.starts)
        kept = np.flatnonzero(np.repeat(sequences, lengths))
        return Squares(
            self.classes,
            np.concatenate([[0], np.cumsum(lengths[sequences])]),
            self.labels[kept],
            self.features[kept],
            None if self.log_priors is None else self.log_priors[kept],
        )
