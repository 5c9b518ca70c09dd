"""Clues about the spans of one sequence: repeats, exclusion, order, succession and implication.

Gold gives each event a surprise, the log of how rare it is, which is 0 or less. An event's weight
is its surprise times one number for its whole family. So few numbers can be fitted on a hundred
sequences; a further weight for each pair of types added 0.1 F1 on thousands.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ... import _core
from ...clues import Boundary, Clue, Transition
from ...clues.names import Names
from ...clues.relations import SpanRelations
from ...text.spans import SpanLabels
from .openings import Events, Floats, Labelings

Fired = tuple[str, tuple[int, ...], float]  # A clue in words, its squares and its weight.
Listed = tuple[str, tuple[str, ...], int, float]  # Its words, types, count in gold and weight.

TABLES = ("before", "follows", "without")
# Each family, and the table of `SpanRelations` that it adds to.
FAMILIES = {
    "repeats": "before",
    "exclusion": "before",
    "order": "before",
    "succession": "follows",
    "implication": "without",
    "absence": "without",
}
MOST_TYPES = 512  # The tables are dense.

_UNSEEN = 0.1  # The count that an event is given beyond what gold shows.
_LEAST_COST = 0.05  # Less seldom changes a label, and a usual event at 0 keeps the search short.


class Tally:
    """The number of gold sequences with each event; for succession, the number of times."""

    def __init__(self, gold: Labelings) -> None:
        events, size = Events(gold), len(gold.meaning.type_names)
        self.count = len(gold)
        self.present = np.bincount(events.present[1], minlength=size)
        rows, earlier, later = events.before
        cells = np.unique((rows * size + earlier) * size + later) % size**2
        self.before = np.bincount(cells, minlength=size**2).reshape(size, size)
        self.together, self.follows = (
            np.bincount(a * side + b, minlength=side**2).reshape(side, side)
            for (_, a, b), side in ((events.together, size), (events.follows, size + 1))
        )
        self.together += self.together.T
        self.without = np.vstack([self.present[:, None] - self.together, self.count - self.present])
        np.fill_diagonal(self.without, 0)

    @cached_property
    def surprises(self) -> dict[str, Floats]:
        """For each of `FAMILIES`, a table shaped as the one that it adds to."""
        present, follows, count = self.present, self.follows, max(self.count, 1)
        same, none = np.eye(len(present)), np.zeros((len(present), len(present)))
        by_chance = np.outer(follows.sum(axis=1), follows.sum(axis=0)) / max(follows.sum(), 1)
        implication = (1 - same) * _surprise(self.without[:-1], present[:, None])
        return {
            "repeats": same * _surprise(self.before.diagonal(), present),
            "exclusion": (1 - same) * _surprise(self.together, np.outer(present, present) / count),
            "order": (1 - same) * _surprise(self.before, self.together),
            "succession": _surprise(follows, by_chance),
            "implication": np.vstack([implication, none[0]]),
            "absence": np.vstack([none, _surprise(self.without[-1], count)]),
        }


def _surprise(seen: np.ndarray, expected: np.ndarray | int) -> Floats:
    return np.asarray(np.minimum(0.0, np.log((seen + _UNSEEN) / (expected + _UNSEEN))))


@dataclass(frozen=True, eq=False)
class Relations:
    """Fitted `weights` and gold's `counts`, for each of `TABLES`.

    All weights are costs, so alone they would make spans rarer. `opening`, added for each span,
    makes up for that.
    """

    meaning: SpanLabels
    families: tuple[str, ...]
    weights: Mapping[str, Floats]
    counts: Mapping[str, np.ndarray]
    opening: float

    @classmethod
    def of(
        cls, meaning: SpanLabels, tally: Tally, strengths: Mapping[str, float], opening: float
    ) -> "Relations":
        counts = {table: getattr(tally, table).astype(np.int32) for table in TABLES}
        weights = {table: np.zeros(counts[table].shape) for table in TABLES}
        for family, strength in strengths.items():
            weights[FAMILIES[family]] += strength * tally.surprises[family]
        for table in weights.values():
            table[table > -_LEAST_COST] = 0
        return cls(meaning, tuple(strengths), weights, counts, opening)

    @cached_property
    def clue(self) -> "LearnedRelations":
        tables = tuple(self.weights[table] for table in TABLES)
        return LearnedRelations(self.meaning.types, self.meaning.joins, tables, self.opening)

    def fired(self, labels: Sequence[int]) -> Iterator[Fired]:
        """The weights sum to what `clue` adds to `labels`."""
        for table, a, b, squares, weight in self.clue.costs.fired(labels):
            yield self._words(table, a, b), tuple(squares), weight
        if self.opening:
            for square in Labelings([np.asarray(labels, np.int64)], self.meaning).firsts.tolist():
                yield self._opening_words, (square,), self.opening

    def listed(self) -> Iterator[Listed]:
        names = self.meaning.type_names
        for table in TABLES:
            for a, b in np.argwhere(self.weights[table]).tolist():
                types = tuple(names[t] for t in (a, b) if t < len(names))
                count, weight = self.counts[table][a, b], self.weights[table][a, b]
                yield self._words(table, a, b), types, int(count), float(weight)
        if self.opening:
            yield self._opening_words, (), int(self.counts["follows"][:, :-1].sum()), self.opening

    @property
    def _opening_words(self) -> str:
        return f"any {'span' if self.meaning.marked else 'run'}, to offset the long-range costs"

    def _words(self, table: str, a: int, b: int) -> str:
        kind = "" if self.meaning.marked else "run of "
        names = [f"{kind}`{name}`" for name in self.meaning.type_names]
        edge = len(names)
        if table == "without":
            return f"no {names[b]}" if a == edge else f"{names[a]} without {names[b]}"
        if table == "before":
            return f"a second {names[a]}" if a == b else f"{names[b]} anywhere after {names[a]}"
        if a == edge:
            return "no span at all" if b == edge else f"{names[b]} comes first"
        return f"{names[a]} comes last" if b == edge else f"{names[b]} comes next after {names[a]}"


class LearnedRelations(Clue):
    """The costs and the bonus that offsets them, as one clue: `Clues.chain` drops both."""

    _fields = ("types", "joins", "tables", "opening")
    types: np.ndarray
    joins: np.ndarray
    tables: tuple[Floats, ...]
    opening: float
    costs: SpanRelations
    _compiled: tuple[_core.PlacedClue, ...]

    def __init__(
        self, types: np.ndarray, joins: np.ndarray, tables: tuple[Floats, ...], opening: float
    ) -> None:
        costs, opens = SpanRelations(types, joins, *tables), opening * (types >= 0)
        parts = costs, Transition(opens * ~joins), Boundary(start=opens)
        self._keep(types=types, joins=joins, tables=tables, opening=opening, costs=costs)
        self._keep(_compiled=tuple(placed for part in parts for placed in part._compile(None)))

    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]:
        return self._compiled

    def widened(self, added: int) -> "LearnedRelations":
        """For boards with `added` more labels, which stand outside these spans."""
        types = np.pad(self.types, (0, added), constant_values=-1)
        return LearnedRelations(types, np.pad(self.joins, (0, added)), self.tables, self.opening)
