"""A labeler's mined clues, as boards for the engine and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..clues import Clues, Emission, Scheme, Transition
from ..clues.board import SequenceBoard
from .features import Sequences, extract, feature_matrix, in_words
from .mining import ClueTable
from .squares import Indices
from .weights import Chain

Fired = tuple[str, tuple[int, ...], float]  # A clue in words, its squares and its weight.

_EXPANDED_AT_ONCE = 4096  # Squares whose transition tables are made dense in one step.


@dataclass(frozen=True)
class MinedClue:
    """`labels` at `offsets`, where the last of those fragments has `feature` if one is given."""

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
    features: tuple[str, ...]
    chain: Chain
    far: tuple[ClueTable, ...]

    @property
    def tables(self) -> tuple[ClueTable, ...]:
        return (*self.chain.tables, *self.far)

    @cached_property
    def shared(self) -> Clues:
        """The clues that are the same on every board."""
        items: list[Any] = [Scheme(self.scheme)] if self.scheme else []
        for table in (self.chain.pairs, *self.far):
            if len(table):
                items.append(Transition(table.dense(len(self.labels)), offsets=table.offsets))
        return Clues(items, labels=self.labels)

    def boards(
        self, sequences: Sequences, log_priors: NDArray[np.float32] | None
    ) -> list[SequenceBoard]:
        """`log_priors` (N, C) runs through all the sequences; None stands for flat priors."""
        starts = np.cumsum([0, *map(len, sequences)])
        return self.boards_of(feature_matrix(sequences, self.unit, self._index), starts, log_priors)

    def boards_of(
        self, features: sparse.csr_array, starts: Indices, log_priors: NDArray[np.float32] | None
    ) -> list[SequenceBoard]:
        c = len(self.labels)
        logs = np.zeros((starts[-1], c)) if log_priors is None else log_priors.astype(np.float64)
        priors = np.exp(logs)
        priors /= priors.sum(axis=1, keepdims=True)
        scores = self.chain.scale * logs
        emissions = (features @ self._emissions).toarray() + self.chain.bias
        boards = []
        for (start, stop), pairs in zip(
            pairwise(starts), self._pairs(features, starts), strict=True
        ):
            own: list[Any] = [Emission(emissions[start:stop])] if stop > start else []
            if pairs is not None:
                own.append(Transition(pairs, offsets=(0, 1)))
            boards.append(SequenceBoard(scores[start:stop], self.shared + own, priors[start:stop]))
        return boards

    def _pairs(
        self, features: sparse.csr_array, starts: Indices
    ) -> Iterator[NDArray[np.float32] | None]:
        """For each sequence, the (n - 1, C, C) sums of its conditioned pairs; None for none."""
        c, first, block = len(self.labels), 0, np.empty(0, np.float32)
        for start, stop in pairwise(starts):
            if stop - start < 2 or not len(self.chain.conditioned):
                yield None
                continue
            if stop > first + len(block):
                first, last = start, min(starts[-1], max(stop, start + _EXPANDED_AT_ONCE))
                used, table = self._conditioned
                block = (features[first:last][:, used] @ table).reshape(-1, c, c)
            yield block[start + 1 - first : stop - first]

    def listed(self, limit: int | None = None) -> list[MinedClue]:
        """The clues, heaviest first."""
        weights = np.concatenate([table.weights for table in self.tables])
        seams = np.cumsum([0, *map(len, self.tables)])
        order = np.argsort(-np.abs(weights), kind="stable")[:limit]
        owners = np.searchsorted(seams, order, "right") - 1
        return [
            self._clue(self.tables[t], k - seams[t]) for t, k in zip(owners, order, strict=True)
        ]

    def fired(self, sequence: Sequence[str], labels: Sequence[int]) -> Iterator[Fired]:
        """Every mined clue that `labels` triggers. The weights sum to what the clues score."""
        c = len(self.labels)
        for last, names in enumerate(extract(sequence, self.unit)):
            if bias := float(self.chain.bias[labels[last]]):
                yield f"{self.labels[labels[last]]} anywhere", (last,), bias
            present = np.array([self._index[n] for n in names if n in self._index], np.int64)
            for table, keys in zip(self.tables, self._keys, strict=True):
                squares = tuple(last - table.offsets[-1] + offset for offset in table.offsets)
                if squares[0] < 0 or not len(table):
                    continue
                wanted = present if table.conditioned else np.zeros(1, np.int64)
                for square in squares:
                    wanted = wanted * c + labels[square]
                places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
                for place in places[keys[places] == wanted]:
                    clue = self._clue(table, place)
                    yield clue.text, squares, clue.weight

    def _clue(self, table: ClueTable, place: int) -> MinedClue:
        cell = np.unravel_index(table.cells[place], (len(self.labels),) * len(table.offsets))
        labels = tuple(self.labels[label] for label in cell)
        row = ["any label"] * (table.offsets[-1] + 1)
        for offset, label in zip(table.offsets, labels, strict=True):
            row[offset] = label
        feature = self.features[table.features[place]] if table.conditioned else None
        text = ", then ".join(row) + ("" if feature is None else f" where {in_words(feature)}")
        count, chi_square = int(table.counts[place]), abs(float(table.chi_squares[place]))
        weight = float(table.weights[place])
        return MinedClue(text, labels, table.offsets, feature, count, chi_square, weight)

    def compacted(self) -> "ClueSet":
        """Without the features that no clue reads."""
        emissions, _, conditioned = self.chain.tables
        used = np.union1d(emissions.features, conditioned.features)
        emissions, conditioned = (
            replace(table, features=np.searchsorted(used, table.features).astype(np.int32))
            for table in (emissions, conditioned)
        )
        chain = replace(self.chain, emissions=emissions, conditioned=conditioned)
        return replace(self, features=tuple(self.features[k] for k in used), chain=chain)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.features)}

    @cached_property
    def _keys(self) -> list[Indices]:
        return [table.keys(len(self.labels)) for table in self.tables]

    @cached_property
    def _emissions(self) -> sparse.csr_array:
        return self.chain.emissions.by_feature(len(self.features), len(self.labels))

    @cached_property
    def _conditioned(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The features that condition a pair, and a dense row of C * C weights for each."""
        table, used = self.chain.conditioned, np.unique(self.chain.conditioned.features)
        return used, table.by_feature(len(self.features), len(self.labels))[used].toarray()
