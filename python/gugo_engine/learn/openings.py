"""A bias for opening a span of each type, chosen for span F1 on text that the model did not see.

The likeliest labeling of new text has too few spans where data is scarce, since a span's
probability is split among its boundaries and types while all-outside has only one spelling.
The bias only chooses labels. It says nothing of how likely they are, so probabilities leave it out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import Boards
from ..clues.opening_bias import OpeningBias
from ..files.storage import Arrays
from ..text.labelings import Labelings, f1
from ..text.spans import SpanLabels, span_labels
from .evidence import FOLDS, Evidence, Fitter
from .stage import Config, Fired, Listed, Stage, saved_array, saved_texts

_TRIED = (-1.0, 0.0, 0.8, 1.6, 2.6)
_CHOICES = np.linspace(-1, 2.6, 37)
# A squared unit of bias must win this many spans: away from 0 for all types, and away from that
# for one. They keep a few lucky spans from moving it.
_SHARED_PENALTY, _OWN_PENALTY = 1.0, 3.0


@dataclass(frozen=True, eq=False)
class Openings(Stage):
    """`biases` and gold's `counts` of spans, for each type."""

    meaning: SpanLabels
    biases: NDArray[np.float64]
    counts: NDArray[np.int32]
    kind = "openings"

    @cached_property
    def _clues(self) -> Clues:
        return Clues(OpeningBias(np.append(self.biases, 0)[self.meaning.types], self.meaning.joins))

    def boards(self, boards: Boards) -> Boards:
        return boards.with_clues(self._clues)

    def fired(self, labels: Sequence[int]) -> Iterator[Fired]:
        spans = Labelings([np.asarray(labels, np.int64)], self.meaning)
        for square, kind in zip(spans.firsts.tolist(), spans.types.tolist(), strict=True):
            if self.biases[kind]:
                yield self._words(kind), (square,), float(self.biases[kind])

    def listed(self) -> Iterator[Listed]:
        for kind in np.flatnonzero(self.biases).tolist():
            types = (self.meaning.type_names[kind],)
            yield self._words(kind), types, int(self.counts[kind]), float(self.biases[kind])

    def _words(self, kind: int) -> str:
        return f"any `{self.meaning.type_names[kind]}`, to balance precision and recall"

    def shrunk(self, share: float) -> Self:
        return replace(self, biases=share * self.biases)

    def pack(self) -> tuple[Config, Arrays]:
        config = {"span_labels": list(self.meaning.labels)}
        return config, {"biases": self.biases, "counts": self.counts}

    @classmethod
    def unpack(cls, labels: Sequence[str], config: Config, arrays: Arrays) -> Self:
        meaning = span_labels(saved_texts(config, "span_labels", len(labels)))
        size = len(meaning.type_names)
        biases = saved_array(arrays, "biases", np.float64, size)
        return cls(meaning, biases, saved_array(arrays, "counts", np.int32, size))


def opening_fitter(evidence: Evidence) -> Fitter | None:
    """F1 is 2 right / (found + gold), so it rises with right - F1 * found / 2, which is a sum over
    types and folds. One decoding for each bias tried therefore gives every type's curve in every
    fold, and a cubic through each smooths it.
    """
    meaning, gold, size = evidence.meaning, evidence.gold, len(evidence.meaning.type_names)
    if not meaning.marked:
        return None
    counts = np.bincount(gold.types, minlength=size).astype(np.int32)
    found, right = np.zeros((2, len(_TRIED), FOLDS, size))
    for row, bias in enumerate(_TRIED):
        stages = [Openings(meaning, np.full(size, bias), counts)] * FOLDS
        spans = (evidence.under(stages) if bias else evidence).outcome.labels
        for table, flags in zip((found, right), spans.compare(gold), strict=True):
            cells = evidence.folds[spans.rows], spans.types
            np.add.at(table[row], cells, flags * evidence.weights[spans.rows])
    wanted = gold.compare(gold)[0] @ evidence.weights[gold.rows]
    best = max(map(f1, right.sum(axis=(1, 2)), found.sum(axis=(1, 2)) + wanted))

    def fit(left_out: int | None) -> Openings:
        worth = (right - best * found / 2)[:, np.arange(FOLDS) != left_out].sum(axis=1)
        curves = np.vander(_CHOICES, 4) @ np.polyfit(_TRIED, worth, 3)
        shared = _CHOICES[np.argmax(curves.sum(axis=1) - _SHARED_PENALTY * _CHOICES**2)]
        own = curves - _OWN_PENALTY * (_CHOICES[:, None] - shared) ** 2
        return Openings(meaning, _CHOICES[own.argmax(axis=0)].round(1), counts)

    return fit
