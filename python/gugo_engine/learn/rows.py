"""A sparse matrix of squares by features, as the core takes it. Labeling needs no SciPy."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Float32Array = NDArray[np.float32]

NO_VALUES: Float32Array = np.empty(0, np.float32)


class VectorRows(NamedTuple):
    """Dense features: block k of square i is `table[rows[i, k], : sizes[k]]`."""

    table: NDArray[np.float32]
    sizes: NDArray[np.int32]
    rows: NDArray[np.int32]

    def take(self, squares: slice | NDArray[np.bool_]) -> "VectorRows":
        return self._replace(rows=self.rows[squares]) if len(self.sizes) else self


NO_VECTORS = VectorRows(np.empty((0, 0), np.float32), np.empty(0, np.int32), np.empty(0, np.int32))


class Rows(NamedTuple):
    """Row r is `items[starts[r]:starts[r + 1]]`. An item of -1 holds a place and means nothing."""

    starts: Indices
    items: NDArray[np.int32]
    values: Float32Array = NO_VALUES  # One for each item, or none where all are 1.
    vectors: VectorRows = NO_VECTORS
    # (squares, cases, k): what a row's first items, which read letter case, are in other cases.
    recased: NDArray[np.int32] = np.empty((0, 0, 0), np.int32)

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
        vectors, recased = self.vectors.take(slice(start, stop)), self.recased[start:stop]
        return Rows(starts, self.items[items], self.values[items], vectors, recased)

    def take(self, rows: NDArray[np.bool_]) -> "Rows":
        sizes = np.diff(self.starts)
        taken = self._with(np.append(0, sizes[rows].cumsum()), np.repeat(rows, sizes))
        recased = self.recased[rows] if len(self.recased) else self.recased
        return taken._replace(vectors=self.vectors.take(rows), recased=recased)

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
        values = self.values[kept] if len(self.values) else NO_VALUES
        return self._replace(starts=starts, items=self.items[kept], values=values)
