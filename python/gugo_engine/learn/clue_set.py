"""A labeler's mined clues, as boards for the engine and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import learning
from ..clues import Clues, Scheme, Transition
from ..clues.board import Boards
from .features import Sequences, in_words
from .rows import Float32Array, Indices, Rows
from .tables import Chain, ClueTable
from .vocabulary import Vocabulary, extract
from .word_vectors import WordVectors

Fired = tuple[str, tuple[int, ...], float]  # A clue in words, its squares and its weight.


@dataclass(frozen=True)
class MinedClue:
    """`labels` at `offsets`, where the last of those fragments has `feature` if one is given.

    With one offset and several labels, any of them will do. A long-range clue has no offsets.
    """

    text: str
    labels: tuple[str, ...]
    offsets: tuple[int, ...]
    feature: str | None
    count: int
    chi_square: float
    weight: float


@dataclass(frozen=True, eq=False)
class ClueSet:
    labels: tuple[str, ...]
    unit: str
    scheme: str | None
    vocabulary: Vocabulary
    chain: Chain
    higher_order: tuple[ClueTable, ...] = ()
    vectors: WordVectors | None = None

    @property
    def tables(self) -> tuple[ClueTable, ...]:
        return (*self.chain.tables, *self.higher_order)

    @cached_property
    def shared(self) -> Clues:
        """The clues that are the same on every board."""
        items: list[Any] = [Scheme(self.scheme)] if self.scheme else []
        for table in (self.chain.pairs, *self.higher_order):
            if len(table):
                items.append(Transition(table.dense(len(self.labels)), offsets=table.offsets))
        return Clues(items, labels=self.labels)

    def boards(self, sequences: Sequences, log_priors: Float32Array | None) -> Boards:
        """`log_priors` (N, C) runs through all the sequences; None stands for flat priors."""
        starts = np.cumsum([0, *map(len, sequences)])
        return self.boards_of(self.rows(sequences), starts, log_priors)

    def rows(self, sequences: Sequences) -> Rows:
        rows = self.vocabulary.rows(sequences, self.unit)
        return rows._replace(vectors=self.vectors.rows(sequences)) if self.vectors else rows

    def scaled(self, factor: float) -> "ClueSet":
        """With every score multiplied by `factor`."""
        higher_order = tuple(table.weighted(factor * table.weights) for table in self.higher_order)
        return replace(self, chain=self.chain.scaled(factor), higher_order=higher_order)

    def boards_of(self, features: Rows, starts: Indices, log_priors: Float32Array | None) -> Boards:
        scores = emissions = self.chain.square_scores(features)
        priors = None
        if log_priors is not None:
            scores = self.chain.scale * log_priors.astype(np.float64) + emissions
            priors = np.exp(log_priors, dtype=np.float64)
            priors /= priors.sum(axis=1, keepdims=True)
        clues: Clues | list[Clues] = self.shared
        if len(self.chain.conditioned):
            clues = [self._with_edges(features, *each) for each in pairwise(starts.tolist())]
        return Boards(scores, starts.tolist(), clues, priors, emissions)

    def _with_edges(self, features: Rows, start: int, stop: int) -> Clues:
        if stop <= start + 1:
            return self.shared
        edges = self.chain.edge_scores(features.between(start + 1, stop))
        return self.shared + Transition(edges, offsets=(0, 1))

    def listed(self, limit: int | None = None) -> list[MinedClue]:
        """The clues of the tables, heaviest first."""
        weights = np.concatenate([table.weights for table in self.tables])
        seams = np.cumsum([0, *map(len, self.tables)])
        order = np.argsort(-np.abs(weights), kind="stable")[:limit]
        owners = np.searchsorted(seams, order, "right") - 1
        return [
            self._clue(self.tables[t], k - seams[t], self.vocabulary)
            for t, k in zip(owners, order, strict=True)
        ]

    def fired(self, sequence: Sequence[str], labels: Sequence[int]) -> Iterator[Fired]:
        """Every mined clue that `labels` triggers. The weights sum to what the clues score."""
        rows = self.rows([sequence]).compact()
        names = list(set().union(*extract(sequence, self.unit)))  # The model may withhold these.
        named = dict(zip(self.vocabulary.numbers(names).tolist(), names, strict=True))
        for last, label in enumerate(labels):
            if bias := float(self.chain.bias[label]):
                yield f"{self.labels[label]} anywhere", (last,), bias
            own = rows.between(last, last + 1)
            if (dense := self.chain.vector_weights) is not None:
                text = f"{self.labels[label]} by the vectors of this {self.unit} and its neighbours"
                yield text, (last,), learning.vector_scores(own.vectors, dense[[label]]).item()
            for table, keys in zip(self.tables, self._keys, strict=True):
                squares = tuple(last - table.offsets[-1] + offset for offset in table.offsets)
                if squares[0] < 0 or not len(table):
                    continue
                present = own.items if table.conditioned else np.zeros(1)
                cells = self._cells([labels[square] for square in squares])
                wanted = present.astype(np.int64)[:, None] << 32 | cells
                places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
                for item, cell in np.argwhere(keys[places] == wanted):
                    clue = self._clue(table, places[item, cell], named)
                    value = float(own.values[item]) if table.conditioned and len(own.values) else 1
                    text = clue.text if value == 1 else f"{clue.text}, at {value:g}"
                    yield text, squares, value * clue.weight

    def _cells(self, labels: list[int]) -> Indices:
        """The cells of a table that these labels on its offsets fall in."""
        c = len(self.labels)
        cells = [int(np.ravel_multi_index(labels, (c,) * len(labels)))]
        if len(labels) == 1:
            cells += [k for k, each in enumerate(self.chain.sets.values(), c) if labels[0] in each]
        return np.array(cells, np.int64)

    def _clue(self, table: ClueTable, place: int, names: Vocabulary | dict[int, str]) -> MinedClue:
        c, cell = len(self.labels), int(table.cells[place])
        if len(table.offsets) == 1 and cell >= c:
            text, members = self._sets[cell - c]
            labels = tuple(self.labels[label] for label in members)
        else:
            labels = tuple(
                self.labels[k] for k in np.unravel_index(cell, (c,) * len(table.offsets))
            )
            row = ["any label"] * (table.offsets[-1] + 1)
            for offset, label in zip(table.offsets, labels, strict=True):
                row[offset] = label
            text = ", then ".join(row)
        feature = names[table.features[place]] if table.conditioned else None
        text += "" if feature is None else f" where {in_words(feature)}"
        count, chi_square = int(table.counts[place]), abs(float(table.chi_squares[place]))
        weight = float(table.weights[place])
        return MinedClue(text, labels, table.offsets, feature or None, count, chi_square, weight)

    def compacted(self, withheld: NDArray[np.bool_]) -> "ClueSet":
        """Without the features that no clue reads, or the names of those that are `withheld`."""
        emissions, _, conditioned = self.chain.tables
        used = np.zeros(self.chain.feature_count, bool)
        used[emissions.features] = used[conditioned.features] = True
        numbers = (used.cumsum() - 1).astype(np.int32)
        chain = replace(
            self.chain,
            emissions=replace(emissions, features=numbers[emissions.features]),
            conditioned=replace(conditioned, features=numbers[conditioned.features]),
            feature_count=int(used.sum()),
        )
        return replace(self, vocabulary=self.vocabulary.select(used, withheld), chain=chain)

    @cached_property
    def _keys(self) -> list[Indices]:
        return [table.keys() for table in self.tables]

    @cached_property
    def _sets(self) -> list[tuple[str, list[int]]]:
        return list(self.chain.sets.items())
