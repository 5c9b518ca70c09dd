"""The one way that data is held out: by whole documents, drawn at random.

`deal` gives each sequence the number of its unit, which is what stays together. The other
functions cut the units into folds, or take the first of them. A unit of -1 is never chosen.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_LEAST_DOCUMENTS = 10
_LARGEST_SHARE = 1 / 3  # A document with more of the fragments would be a fold by itself.


def deal(documents: ArrayLike, sizes: ArrayLike, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each sequence's unit, numbered from 0 in random order, given its document and its length.

    A unit is a document, or a sequence where documents are too few or too uneven to hold out.
    """
    units = np.unique(np.asarray(documents), return_inverse=True)[1]
    totals = np.bincount(units, sizes)
    if len(totals) < _LEAST_DOCUMENTS or totals.max() > _LARGEST_SHARE * totals.sum():
        units = np.arange(len(units))
    return rng.permutation(int(units.max()) + 1)[units]


def folds_of(units: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """Each sequence's fold, from 0 and below `count` with none empty, or -1 for a unit of -1."""
    ranks = np.searchsorted(np.unique(units[units >= 0]), units)
    return np.where(units >= 0, ranks % count, -1)


def first_units(units: NDArray[np.int64], sizes: ArrayLike, most: float) -> NDArray[np.bool_]:
    """Marks the sequences of the first units: as many as fit in `most` fragments, at least one."""
    dealt = units >= 0
    ends = np.bincount(units[dealt], np.asarray(sizes)[dealt]).cumsum()
    return np.asarray(
        dealt & (units < max(np.searchsorted(ends, most, "right"), units[dealt].min() + 1))
    )
