"""What `SpanRelations` weighs in many labelings at once, and how surprising gold finds each event.

Events are the columns of a sparse matrix, in three blocks of (earlier type, later type):

    before    T x T              a span, and each type that opened before it
    follows   (T + 1) x (T + 1)  a span and the one before; index T is the start, or the end
    together  T x T              two types by their first spans; the diagonal is one being present

`without` would have T entries for each type present. It is linear in `together`, which has few.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...text.labelings import Labelings, ramps

if TYPE_CHECKING:
    from scipy import sparse

Tables = Mapping[str, NDArray[np.float64]]

TABLES = ("before", "follows", "without")
TRAITS = 2  # The rows of `Tally.traits`.
# Each family, and the table of `SpanRelations` that it adds to.
FAMILIES = {
    "repeats": "before",
    "exclusion": "before",
    "order": "before",
    "succession": "follows",
    "implication": "without",
    "absence": "without",
}

# A type is needed only where gold lacks it in under 5% of cases. Slighter needs are so many that
# every labeling pays for some, and then the chain bounds neither a search nor a sum well.
_LEAST_NEED = np.log(20)
_UNSEEN = 0.1  # The count that an event is given beyond what gold shows.


def shapes_of(size: int) -> dict[str, tuple[int, int]]:
    """Of each of `TABLES`, for so many types."""
    return dict(zip(TABLES, [(size, size), (size + 1, size + 1), (size + 1, size)], strict=True))


def events_of(labelings: Labelings) -> "sparse.csr_array":
    """How often each row has each event."""
    from scipy import sparse  # Slow to import, and labeling never needs it.

    rows, types, counts = labelings.rows, labelings.types, labelings.span_counts
    size, ends = len(labelings.meaning.type_names), counts.cumsum()
    # Each type's first span, with itself and every later span of its row.
    first = np.sort(np.unique(rows * size + types, return_index=True)[1])
    lengths = ends[rows[first]] - first
    earlier, later = np.repeat(first, lengths), ramps(first, lengths)
    is_first = np.zeros(len(rows), bool)
    is_first[first] = True
    owners, cells = rows[earlier], types[earlier] * size + types[later]

    previous = np.where(np.diff(rows, prepend=-1) > 0, size, np.roll(types, 1))
    last = np.full(len(labelings), size)
    last[counts > 0] = types[ends[counts > 0] - 1]
    follows, together = size**2, size**2 + (size + 1) ** 2
    blocks = (
        (owners[earlier != later], cells[earlier != later]),
        (rows, follows + previous * (size + 1) + types),
        (np.arange(len(labelings)), follows + last * (size + 1) + size),
        (owners[is_first[later]], together + cells[is_first[later]]),
    )
    places = tuple(map(np.concatenate, zip(*blocks, strict=True)))
    shape = len(labelings), together + size**2
    return sparse.csr_array((np.ones(len(places[0])), places), shape=shape)


def event_weights(tables: Tables) -> NDArray[np.float64]:
    """A weight for each event, such that labelings score as under `tables`, but for a constant.

    A type that is present pays for every other as if absent, and each pair present takes that back.
    """
    without = tables["without"]
    together = -(without[:-1] + without[:-1].T)
    np.fill_diagonal(together, without[:-1].sum(axis=1) - without.diagonal() - without[-1])
    return np.concatenate([tables["before"].ravel(), tables["follows"].ravel(), together.ravel()])


def table_counts(
    totals: NDArray[np.float64], size: int, rows: float = 0
) -> dict[str, NDArray[np.float64]]:
    """The transpose of `event_weights`: from the events of some `rows`, each table's counts."""
    before, follows, together = np.split(totals, [size**2, size**2 + (size + 1) ** 2])
    ordered = together.reshape(size, size)
    present = ordered.diagonal()
    without = np.vstack([present[:, None] - ordered - ordered.T, rows - present])
    np.fill_diagonal(without, 0)
    tables = before.reshape(size, size), follows.reshape(size + 1, size + 1), without
    return dict(zip(TABLES, tables, strict=True))


class Tally:
    """How often some gold sequences have each event."""

    def __init__(self, gold: Labelings) -> None:
        self._events, self._size = events_of(gold), len(gold.meaning.type_names)
        self.counts = table_counts(self._events.sum(axis=0), self._size, len(gold))
        self.spans = self.counts["follows"][:-1].sum(axis=1)  # Of each type.
        self.spans_a_sequence = float(self.spans.sum() / max(len(gold), 1))

    @cached_property
    def traits(self) -> NDArray[np.float64]:
        """What a type's bonus for opening may depend on: a row of ones, and how rare it is.

        The chain's penalty shrinks what it knows of a rare type most, so it finds too few of those.
        """
        logs = np.log1p(self.spans)
        return np.stack([np.ones(self._size), self.spans @ logs / max(self.spans.sum(), 1) - logs])

    @cached_property
    def surprises(self) -> dict[str, NDArray[np.float64]]:
        """For each of `FAMILIES`, a table of how much rarer than expected each event is, as a log.

        Two types together, or one next after another, are expected as often as by chance. A
        repeat, an order or an absence is expected wherever it could be.
        """
        size, count = self._size, self._events.shape[0]
        follows, without = self.counts["follows"], self.counts["without"]
        before = table_counts(self._events.sign().sum(axis=0), size)["before"]
        present = count - without[-1]
        together = present[:, None] - without[:-1]
        by_chance = np.outer(follows.sum(axis=1), follows.sum(axis=0)) / max(follows.sum(), 1)
        found = {
            "repeats": _surprise(before, present),
            "exclusion": _surprise(together, np.outer(present, present) / max(count, 1)),
            "order": _surprise(before, together),
            "succession": _surprise(follows, by_chance),
            "implication": _surprise(without, np.append(present, 0)[:, None]),
            "absence": _surprise(without, count),
        }
        for family in ("implication", "absence"):
            found[family] *= found[family] < -_LEAST_NEED
        return {family: cells * found[family] for family, cells in cells_of(size).items()}


def cells_of(size: int) -> dict[str, NDArray[np.bool_]]:
    """Which cells of its table each of `FAMILIES` speaks of."""
    same, always = np.eye(size + 1, size, dtype=bool), np.zeros((size + 1, size), bool)
    always[-1] = True
    everywhere = np.ones((size + 1, size + 1), bool)
    cells = same[:-1], ~same[:-1], ~same[:-1], everywhere, ~same & ~always, always
    return dict(zip(FAMILIES, cells, strict=True))


def _surprise(seen: NDArray[np.float64], expected: NDArray[Any] | int) -> NDArray[np.float64]:
    return np.asarray(np.minimum(0.0, np.log((seen + _UNSEEN) / (expected + _UNSEEN))))
