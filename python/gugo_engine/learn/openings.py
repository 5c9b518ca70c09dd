"""A bias for opening a span of each type, chosen for span F1 on text that the chain did not see.

The likeliest labeling of new text has too few spans where data is scarce, since a span's
probability is split among its boundaries and types while all-outside has only one spelling.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clues import Boundary, Clues, Transition
from ..clues.board import Board
from ..engine import Engine
from ..text.labelings import Labelings, f1
from ..text.spans import SpanLabels
from .tables import Chain

_TRIED = np.array([-1.0, 0.0, 0.7, 1.4, 2.1, 3.0])
_CHOICES = np.linspace(-1, 3, 41)
# A squared unit of bias must win this many spans: away from 0 for all types, and away from that
# for one. They keep a few lucky spans from moving it.
_SHARED_PENALTY, _OWN_PENALTY = 1.0, 3.0


def fit_openings(
    boards: Sequence[Board], gold: Sequence[NDArray[Any]], labels: SpanLabels
) -> NDArray[np.float64]:
    """A bias for each type. `gold` has a row for each board, with -1 for unknown.

    F1 is 2 right / (found + gold), so it rises with right - F1 * found / 2, which is a sum over
    types. One decoding for each bias tried therefore gives every type's curve, and a cubic
    through each smooths it.
    """
    count = len(labels.type_names)
    truth = Labelings(gold, labels)
    right, found = np.zeros((2, len(_TRIED), count))
    for row, bias in enumerate(_TRIED):
        opening = bias * (labels.types >= 0)
        results = Engine().label_batch(
            [board.scores for board in boards],
            Clues([Transition(opening * ~labels.joins), Boundary(opening)]),
            each=[board.clues for board in boards],
            logits=True,
        )
        spans = Labelings([result.labels for result in results], labels)
        found[row], right[row] = (np.bincount(spans.types, x, count) for x in spans.compare(truth))
    best = max(map(f1, right.sum(axis=1), found.sum(axis=1) + truth.compare(truth)[0].sum()))
    curves = np.vander(_CHOICES, 4) @ np.polyfit(_TRIED, right - best * found / 2, 3)
    shared = _CHOICES[np.argmax(curves.sum(axis=1) - _SHARED_PENALTY * _CHOICES**2)]
    own = curves - _OWN_PENALTY * (_CHOICES[:, None] - shared) ** 2
    return np.asarray(_CHOICES[own.argmax(axis=0)])


def with_openings(chain: Chain, biases: NDArray[np.float64], labels: SpanLabels) -> Chain:
    """Gives each label its type's bias, and takes it back where the label continues a span."""
    by_label = np.append(biases, 0)[labels.types]
    taken_back = (by_label * labels.joins).ravel()[chain.pairs.cells]
    pairs = chain.pairs.weighted(chain.pairs.weights - taken_back)
    return replace(chain, bias=chain.bias + by_label, pairs=pairs)
