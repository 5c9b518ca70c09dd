"""Clues about the spans of one sequence: repeats, exclusion, order, succession and implication."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...clues import Clue, Clues
from ...clues.board import Boards
from ...clues.collection import Compiled
from ...clues.names import Names
from ...clues.opening_bias import OpeningBias
from ...clues.relations import SpanRelations
from ...files.storage import Arrays
from ...text.labelings import Labelings
from ...text.spans import SpanLabels, span_labels
from ..stage import Config, Fired, Listed, Stage, require, saved_array, saved_texts
from .events import FAMILIES, TABLES, shapes_of

MOST_TYPES = 512  # The tables are dense.


@dataclass(frozen=True, eq=False)
class Relations(Stage):
    """Fitted `weights` and gold's `counts`, for each of `TABLES`.

    All weights are costs, so alone they would make spans rarer. `opening` makes up for that: it has
    what a span of each type gains.
    """

    meaning: SpanLabels
    kept: tuple[str, ...]  # Of `FAMILIES`.
    weights: Mapping[str, NDArray[np.float64]]
    counts: Mapping[str, np.ndarray]
    opening: NDArray[np.float64]
    kind = "relations"
    fits_chain = False

    @property
    def families(self) -> tuple[str, ...]:
        return self.kept

    @cached_property
    def clue(self) -> "LearnedRelations":
        tables = tuple(self.weights[table] for table in TABLES)
        return LearnedRelations(self.meaning.types, self.meaning.joins, tables, self.opening)

    @cached_property
    def _clues(self) -> Clues:
        return Clues(self.clue)

    def boards(self, boards: Boards) -> Boards:
        return boards.with_clues(self._clues)

    def fired(self, labels: Sequence[int]) -> Iterator[Fired]:
        for table, a, b, squares, weight in self.clue.costs.fired(labels):
            yield self._words(table, a, b), tuple(squares), weight
        spans = Labelings([np.asarray(labels, np.int64)], self.meaning)
        for square, kind in zip(spans.firsts.tolist(), spans.types.tolist(), strict=True):
            if self.opening[kind]:
                yield self._opening_words(kind), (square,), float(self.opening[kind])

    def listed(self) -> Iterator[Listed]:
        names = self.meaning.type_names
        for table in TABLES:
            for a, b in np.argwhere(self.weights[table]).tolist():
                types = tuple(names[t] for t in (a, b) if t < len(names))
                count, weight = self.counts[table][a, b], self.weights[table][a, b]
                yield self._words(table, a, b), types, int(count), float(weight)
        for kind in np.flatnonzero(self.opening).tolist():
            count, weight = self.counts["follows"][:, kind].sum(), self.opening[kind]
            yield self._opening_words(kind), (names[kind],), int(count), float(weight)

    def shrunk(self, share: float) -> Self:
        weights = {table: share * weights for table, weights in self.weights.items()}
        return replace(self, weights=weights, opening=share * self.opening)

    def pack(self) -> tuple[Config, Arrays]:
        arrays = {"opening": self.opening}
        for table in TABLES:
            arrays[f"{table}.weights"] = self.weights[table]
            arrays[f"{table}.counts"] = self.counts[table]
        return {"span_labels": list(self.meaning.labels), "families": list(self.families)}, arrays

    @classmethod
    def unpack(cls, labels: Sequence[str], config: Config, arrays: Arrays) -> Self:
        meaning = span_labels(saved_texts(config, "span_labels", len(labels)))
        families, size = saved_texts(config, "families"), len(meaning.type_names)
        require(bool(families) and set(families) <= FAMILIES.keys(), "families")
        require(0 < size <= MOST_TYPES, "span_labels")
        weights, counts = {}, {}
        for table, shape in shapes_of(size).items():
            weights[table] = saved_array(arrays, f"{table}.weights", np.float64, *shape)
            counts[table] = saved_array(arrays, f"{table}.counts", np.int32, *shape)
            require(weights[table].max() <= 0, f"{table}.weights")
        shared = arrays["opening"].size == 1  # One for all types.
        opening = saved_array(arrays, "opening", np.float64, 1 if shared else size)
        return cls(meaning, families, weights, counts, np.resize(opening, size))

    @property
    def _unit(self) -> str:
        return "span" if self.meaning.marked else "run"

    def _opening_words(self, kind: int) -> str:
        name = self.meaning.type_names[kind]
        return f"any `{name}` {self._unit}, to offset the long-range costs"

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
    opening: NDArray[np.float64]
    costs: SpanRelations
    _compiled: Compiled

    def __init__(
        self,
        types: np.ndarray,
        joins: np.ndarray,
        tables: tuple[NDArray[np.float64], ...],
        opening: NDArray[np.float64],
    ) -> None:
        costs = SpanRelations(types, joins, *tables)
        parts = Clues([costs, OpeningBias(np.append(opening, 0.0)[types], joins)])
        self._keep(types=types, joins=joins, tables=tables, opening=opening, costs=costs)
        self._keep(_compiled=parts._compiled)

    def _compile(self, names: Names) -> Compiled:
        return self._compiled

    def widened(self, added: int) -> "LearnedRelations":
        """For boards with `added` more labels, which stand outside these spans."""
        types = np.pad(self.types, (0, added), constant_values=-1)
        return LearnedRelations(types, np.pad(self.joins, (0, added)), self.tables, self.opening)
