"""Finds the clues that the training labels bear out, by a chi-square test.

A candidate says that a premise makes a label more, or less, likely. The premise is a feature of
the text, some earlier labels, or both. Each is tested against the premise one part shorter, so
"A, B, then C" is kept only if A tells something about C that B alone does not.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .squares import Indices, Squares

CRITICAL_VALUE = 3.841458820694124  # Of chi-square with one degree of freedom, at 0.05.
SCREEN_SHARE = 0.1

# With the most labels for which each is mined. Past 8, runs of four slow the search fiftyfold.
FAR_OFFSETS = {(0, 2): 256, (0, 3): 256, (0, 1, 2): 40, (0, 1, 2, 3): 8}
# Conditioned transitions give the engine a dense table for every square.
LARGEST_TABLE_A_SQUARE = 1 << 11
_TESTED_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class ClueTable:
    """The clues on one set of offsets, sorted by feature and then by cell."""

    offsets: tuple[int, ...]
    conditioned: bool  # On a feature of the last square; if not, every feature here is 0.
    features: NDArray[np.int32]
    cells: NDArray[np.int32]  # The labels, as an index into a (C,) * m table.
    counts: NDArray[np.int32]  # Of the premise with the label.
    supports: NDArray[np.int32]  # Of the premise.
    chi_squares: NDArray[np.float32]  # Negated where the premise makes the label rarer.
    weights: NDArray[np.float32]

    COLUMNS = ("features", "cells", "counts", "supports", "chi_squares", "weights")

    def __len__(self) -> int:
        return len(self.cells)

    def keys(self, classes: int) -> Indices:
        """Feature and cell as one number, which rises through the table."""
        size: int = classes ** len(self.offsets)
        return self.features.astype(np.int64) * size + self.cells

    def select(self, kept: NDArray[Any]) -> "ClueTable":
        return replace(self, **{name: getattr(self, name)[kept] for name in self.COLUMNS})

    def weighted(self, weights: NDArray[Any]) -> "ClueTable":
        return replace(self, weights=weights.astype(np.float32))

    def dense(self, classes: int) -> NDArray[np.float64]:
        """The (C,) * m weights of an unconditioned table."""
        shape = (classes,) * len(self.offsets)
        table = np.zeros(classes ** len(self.offsets))
        table[self.cells] = self.weights
        return table.reshape(shape)

    def by_feature(self, features: int, classes: int) -> sparse.csr_array:
        """The (F, C ** m) weights of a conditioned table."""
        starts = np.searchsorted(self.features, np.arange(features + 1))
        shape = (features, classes ** len(self.offsets))
        return sparse.csr_array((self.weights, self.cells, starts), shape=shape)


def mine(
    data: Squares,
    conditions: NDArray[np.bool_],
    least_support: int = 1,
    screen: np.random.Generator | None = None,
) -> list[ClueTable]:
    """Tables of emissions, adjacent pairs, conditioned pairs, and then of each far set of offsets.

    `conditions` marks the features on which a pair may be conditioned. With `screen`, a clue is
    tested on all the data only if it passes on a random tenth of the sequences. The weights are
    the paper's: the observed probability of the label, given the premise.
    """
    sample = None
    if screen is not None:
        count = len(data.starts) - 1
        sample = data.take(screen.permutation(count) < max(1, round(SCREEN_SHARE * count)))
    if data.classes**2 > LARGEST_TABLE_A_SQUARE:
        conditions = np.zeros_like(conditions)
    kinds = [
        ((0,), np.ones_like(conditions), least_support),
        ((0, 1), None, least_support),
        ((0, 1), conditions, max(least_support, 3)),
        *(
            (offsets, None, max(least_support, 3))
            for offsets, most_labels in FAR_OFFSETS.items()
            if data.classes <= most_labels
        ),
    ]
    return [
        _test(data, *kind, among=None if sample is None else _test(sample, *kind)) for kind in kinds
    ]


def _test(
    data: Squares,
    offsets: tuple[int, ...],
    conditions: NDArray[np.bool_] | None,
    least_support: int,
    among: ClueTable | None = None,
) -> ClueTable:
    """Candidates go by their `ClueTable.keys`; a key // C is the premise."""
    c, size = data.classes, data.classes ** len(offsets)
    placements = data.placements(offsets)
    events = data.cells(placements)
    background = np.bincount(events, minlength=size).reshape(-1, c)
    if conditions is None:
        background = background.reshape(c, -1, c).sum(axis=0)
    else:
        fired = data.features[placements[:, -1]].tocoo()
        chosen = conditions[fired.col]
        events = fired.col[chosen].astype(np.int64) * size + events[fired.row[chosen]]
    screened = None if among is None else among.keys(c)
    if screened is not None:
        events = events[np.isin(events // c, screened // c)]
    keys, counts = np.unique(events, return_counts=True)
    premises, rows = np.unique(keys // c, return_inverse=True)
    observed = sparse.csr_array((counts, (rows, keys % c)), shape=(len(premises), c))

    found = []
    step = max(1, _TESTED_AT_ONCE // c)
    for first in range(0, max(1, len(premises)), step):
        block, ids = observed[first : first + step].toarray(), premises[first : first + step]
        supports = block.sum(axis=1)
        statistic = chi_square(block, background[ids % len(background)])
        passed = (np.abs(statistic) > CRITICAL_VALUE) & (supports >= least_support)[:, None]
        row, label = np.nonzero(passed)
        found.append((ids[row] * c + label, block[passed], supports[row], statistic[passed]))
    keys, counts, supports, statistic = map(np.concatenate, zip(*found, strict=True))
    table = ClueTable(
        offsets,
        conditioned=conditions is not None,
        features=(keys // size).astype(np.int32),
        cells=(keys % size).astype(np.int32),
        counts=counts.astype(np.int32),
        supports=supports.astype(np.int32),
        chi_squares=statistic.astype(np.float32),
        weights=(counts / supports).astype(np.float32),
    )
    return table if screened is None else table.select(np.isin(keys, screened))


def chi_square(observed: Indices, background: Indices) -> NDArray[np.float64]:
    """Pearson's statistic of premise against label, signed, for each cell of `observed` (R, C).

    Row r counts the labels under a premise; row r of `background`, under the shorter premise.
    """
    support = observed.sum(axis=1, keepdims=True).astype(np.float64)
    total = background.sum(axis=1, keepdims=True).astype(np.float64)
    excess = total * observed - support * background
    margins = support * (total - support) * background * (total - background)
    statistic: NDArray[np.float64] = total * excess * np.abs(excess) / np.maximum(margins, 1)
    return statistic
