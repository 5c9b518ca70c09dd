"""A bias for opening a span of each type, chosen for span F1 on text that the chain did not see.

The likeliest labeling of new text has too few spans where data is scarce, since a span's
probability is split among its boundaries and types while all-outside has only one spelling.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..clues import Boundary, Clues, Transition
from ..clues.board import SequenceBoard
from ..engine import Engine
from ..text.spans import SpanLabels
from .rows import Indices
from .tables import Chain

Vector = NDArray[np.float64]

_TRIED = np.array([-1.0, 0.0, 0.7, 1.4, 2.1, 3.0])
_CHOICES = np.linspace(-1, 3, 41)
# A squared unit of bias must win this many spans: away from 0 for all types, and away from that
# for one. They keep a few lucky spans from moving it.
_SHARED_PENALTY, _OWN_PENALTY = 1.0, 3.0


def fit_openings(
    boards: Sequence[SequenceBoard], gold: NDArray[np.int32], labels: SpanLabels
) -> Vector:
    """A bias for each type. `gold` runs through all the boards, with -1 for unknown.

    F1 is 2 right / (found + gold), so it rises with right - F1 * found / 2, which is a sum over
    types. One decoding for each bias tried therefore gives every type's curve, and a cubic
    through each smooths it.
    """
    count = len(labels.type_names)
    first = np.zeros(len(gold), bool)
    first[np.cumsum([0, *(len(board.scores) for board in boards[:-1])])] = True
    wanted = _spans(gold, gold, first, labels)
    right, found = np.zeros((2, len(_TRIED), count))
    for row, bias in enumerate(_TRIED):
        opening = bias * (labels.types >= 0)
        results = Engine().label_batch(
            [board.scores for board in boards],
            Clues([Transition(opening * ~labels.joins), Boundary(opening)]),
            each=[board.clues for board in boards],
            logits=True,
        )
        spans = _spans(np.concatenate([result.labels for result in results]), gold, first, labels)
        found[row] = np.bincount(spans % count, minlength=count)
        right[row] = np.bincount(spans[np.isin(spans, wanted)] % count, minlength=count)
    f1 = (2 * right.sum(axis=1) / (found.sum(axis=1) + len(wanted) + 1)).max()
    curves = np.vander(_CHOICES, 4) @ np.polyfit(_TRIED, right - f1 * found / 2, 3)
    shared = _CHOICES[np.argmax(curves.sum(axis=1) - _SHARED_PENALTY * _CHOICES**2)]
    own = curves - _OWN_PENALTY * (_CHOICES[:, None] - shared) ** 2
    return np.asarray(_CHOICES[own.argmax(axis=0)])


def with_openings(chain: Chain, biases: Vector, labels: SpanLabels) -> Chain:
    """Gives each label its type's bias, and takes it back where the label continues a span."""
    by_label = np.append(biases, 0)[labels.types]
    taken_back = (by_label * labels.joins).ravel()[chain.pairs.cells]
    pairs = chain.pairs.weighted(chain.pairs.weights - taken_back)
    return replace(chain, bias=chain.bias + by_label, pairs=pairs)


def _spans(
    found: NDArray[np.integer],
    gold: NDArray[np.int32],
    first: NDArray[np.bool_],
    labels: SpanLabels,
) -> Indices:
    """Each span as one number, type last, but for those in or beside which gold is unknown."""
    inside = (labels.types[found] >= 0) & (found >= 0)
    joined = np.append(False, labels.joins[found[:-1], found[1:]] & inside[:-1]) & inside & ~first
    starts = np.flatnonzero(inside & ~joined)
    stops = np.flatnonzero(inside & ~np.append(joined[1:], False)) + 1
    unknown = np.append(0, np.cumsum(gold < 0))  # Before each square.
    beyond = stops + ~np.append(first, True)[stops]
    judged = unknown[beyond] == unknown[starts - ~first[starts]]
    keys = (starts * (len(gold) + 1) + stops) * len(labels.type_names) + labels.types[found[starts]]
    return np.asarray(keys[judged])
