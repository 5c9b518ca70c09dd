"""A sparse matrix of squares by features, as the core takes it. Labeling needs no SciPy."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]

NO_VALUES: Floats = np.empty(0, np.float32)


class Rows(NamedTuple):
    """Row r is `items[starts[r]:starts[r + 1]]`. An item of -1 holds a place and means nothing."""

    starts: Indices
    items: NDArray[np.int32]
    values: Floats = NO_VALUES  # One for each item, or none where all are 1.

    @classmethod
    def of_table(cls, table: NDArray[np.int32]) -> "Rows":
        return cls(table.shape[1] * np.arange(len(table) + 1), table.ravel())

    @property
    def owners(self) -> Indices:
        """Each item's row."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def split(self) -> list[list[int]]:
        return [self.items[start:stop].tolist() for start, stop in pairwise(self.starts)]

    def between(self, start: int, stop: int) -> "Rows":
        items = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - self.starts[start]
        return Rows(starts, self.items[items], self.values[items])

    def take(self, rows: NDArray[np.bool_]) -> "Rows":
        sizes = np.diff(self.starts)
        return self._with(np.append(0, sizes[rows].cumsum()), np.repeat(rows, sizes))

    def compact(self, kept: NDArray[np.bool_] | bool = True) -> "Rows":
        """The same rows, with only the items that are `kept` and are not -1."""
        left = (self.items >= 0) & kept
        return self._with(np.append(0, left.cumsum())[self.starts], left)

    def beside(self, other: "Rows") -> "Rows":
        """Each row followed by the same row of `other`."""
        sizes = np.column_stack([np.diff(self.starts), np.diff(other.starts)])
        ours = np.repeat(np.tile([True, False], len(sizes)), sizes.ravel())
        items = np.empty(len(ours), np.int32)
        values = np.ones(len(ours) if len(self.values) + len(other.values) else 0, np.float32)
        for part, places in ((self, ours), (other, ~ours)):
            items[places] = part.items
            if len(part.values):
                values[places] = part.values
        return Rows(self.starts + other.starts, items, values)

    def _with(self, starts: Indices, kept: NDArray[np.bool_]) -> "Rows":
        return Rows(starts, self.items[kept], self.values[kept] if len(self.values) else NO_VALUES)
