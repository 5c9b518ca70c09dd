"""Clues as sorted arrays, and the chain that three such tables make."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import learning
from .rows import Indices, Rows

MOST_LABELS = 4096  # Pair tables are dense, so memory grows with the square of this.
# With the most labels for which each is mined. Past 8, runs of four slow the search fiftyfold.
HIGHER_ORDER_OFFSETS = {(0, 2): 256, (0, 3): 256, (0, 1, 2): 40, (0, 1, 2, 3): 8}
# Conditioned transitions give the engine a dense table for every square.
LARGEST_TABLE_A_SQUARE = 1 << 11

# Named sets of labels, such as those of one span type, that an emission clue may score as one.
LabelSets = dict[str, list[int]]


@dataclass(frozen=True)
class ClueTable:
    """The clues on one set of offsets, sorted by feature and then by cell."""

    offsets: tuple[int, ...]
    conditioned: bool  # On a feature of the last square; if not, every feature here is 0.
    features: NDArray[np.int32]
    # The labels, as an index into a (C,) * m table. An emission's C + s is the chain's set s.
    cells: NDArray[np.int32]
    counts: NDArray[np.int32]  # Of the premise with the label.
    supports: NDArray[np.int32]  # Of the premise.
    chi_squares: NDArray[np.float32]  # Negated where the premise makes the label rarer.
    weights: NDArray[np.float32]

    COLUMNS = ("features", "cells", "counts", "supports", "chi_squares", "weights")

    def __len__(self) -> int:
        return len(self.cells)

    def keys(self) -> Indices:
        """Feature and cell as one number, which rises through the table."""
        return np.asarray(self.features.astype(np.int64) << 32 | self.cells)

    def select(self, kept: NDArray[Any]) -> "ClueTable":
        return replace(self, **{name: getattr(self, name)[kept] for name in self.COLUMNS})

    def weighted(self, weights: NDArray[Any]) -> "ClueTable":
        return replace(self, weights=weights.astype(np.float32))

    def dense(self, classes: int) -> NDArray[np.float64]:
        """The (C,) * m weights of an unconditioned table."""
        table = np.zeros(classes ** len(self.offsets))
        table[self.cells] = self.weights
        return table.reshape((classes,) * len(self.offsets))

    def by_feature(self, features: int) -> tuple[Indices, NDArray[np.int32]]:
        """The starts and cells of each feature's clues."""
        return np.append(0, np.bincount(self.features, minlength=features).cumsum()), self.cells


@dataclass(frozen=True)
class Chain:
    """A square's score is scale * log prior + bias, plus these clues."""

    scale: float
    bias: NDArray[np.float64]
    emissions: ClueTable
    pairs: ClueTable
    conditioned: ClueTable
    sets: LabelSets
    feature_count: int
    vector_weights: NDArray[np.float32] | None = None  # (C, dense features)

    @property
    def tables(self) -> tuple[ClueTable, ClueTable, ClueTable]:
        return self.emissions, self.pairs, self.conditioned

    def square_scores(self, features: Rows) -> NDArray[np.float64]:
        """(N, C): the bias, the emission clues and the share of any vectors."""
        scores = self.compiled[0].scores(features[:2], features.values)
        scores += self.bias
        if self.vector_weights is not None:
            scores += learning.vector_scores(features.vectors, self.vector_weights)
        return scores

    def scaled(self, factor: float) -> "Chain":
        """With every score multiplied by `factor`."""
        emissions, pairs, conditioned = (t.weighted(factor * t.weights) for t in self.tables)
        dense = None if self.vector_weights is None else np.float32(factor) * self.vector_weights
        tables = emissions, pairs, conditioned, self.sets, self.feature_count
        return Chain(factor * self.scale, factor * self.bias, *tables, dense)

    def edge_scores(self, features: Rows) -> NDArray[np.float64]:
        """(N, C, C): the conditioned clues on each square and the one before it."""
        c = len(self.bias)
        return self.compiled[1].scores(features[:2], features.values).reshape(-1, c, c)

    @cached_property
    def compiled(self) -> list[learning.FeatureWeights]:
        """The emissions and, if there are any, the conditioned clues."""
        c = len(self.bias)
        parts = [(c, self.emissions, self.sets)]
        if len(self.conditioned):
            parts.append((c * c, self.conditioned, {}))
        return [
            learning.FeatureWeights(
                width, table.by_feature(self.feature_count), set_rows(sets), table.weights
            )
            for width, table, sets in parts
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "compiled"}


def set_rows(sets: LabelSets) -> tuple[Indices, NDArray[np.int32]]:
    members = [label for labels in sets.values() for label in labels]
    return np.cumsum([0, *map(len, sets.values())]), np.array(members, np.int32)
