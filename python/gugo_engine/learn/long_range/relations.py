"""Clues about the spans of one sequence: repeats, exclusion, order, succession and implication."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...clues import Boundary, Clue, Transition
from ...clues.names import Names
from ...clues.relations import SpanRelations
from ...text.labelings import Labelings
from ...text.spans import SpanLabels
from .events import TABLES

Fired = tuple[str, tuple[int, ...], float]  # A clue in words, its squares and its weight.
Listed = tuple[str, tuple[str, ...], int, float]  # Its words, types, count in gold and weight.

MOST_TYPES = 512  # The tables are dense.


@dataclass(frozen=True, eq=False)
class Relations:
    """Fitted `weights` and gold's `counts`, for each of `TABLES`.

    All weights are costs, so alone they would make spans rarer. `opening`, added for each span,
    makes up for that.
    """

    meaning: SpanLabels
    families: tuple[str, ...]
    weights: Mapping[str, NDArray[np.float64]]
    counts: Mapping[str, np.ndarray]
    opening: float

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
    def _unit(self) -> str:
        return "span" if self.meaning.marked else "run"

    @property
    def _opening_words(self) -> str:
        return f"any {self._unit}, to offset the long-range costs"

    def _words(self, table: str, a: int, b: int) -> str:
        kind = "" if self.meaning.marked else "run of "
        names = [f"{kind}`{name}`" for name in self.meaning.type_names]
        edge = len(names)
        if table == "without":
            return f"no {names[b]}" if a == edge else f"{names[a]} without {names[b]}"
        if table == "before":
            return f"a second {names[a]}" if a == b else f"{names[b]} anywhere after {names[a]}"
        if a == edge:
            return f"no {self._unit} at all" if b == edge else f"{names[b]} comes first"
        return f"{names[a]} comes last" if b == edge else f"{names[b]} comes next after {names[a]}"


class LearnedRelations(Clue):
    """The costs and the bonus that offsets them, as one clue: `Clues.chain` drops both."""

    _fields = ("types", "joins", "tables", "opening")
    types: np.ndarray
    joins: np.ndarray
    tables: tuple[NDArray[np.float64], ...]
    opening: float
    costs: SpanRelations
    _compiled: tuple[_core.PlacedClue, ...]

    def __init__(
        self,
        types: np.ndarray,
        joins: np.ndarray,
        tables: tuple[NDArray[np.float64], ...],
        opening: float,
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
