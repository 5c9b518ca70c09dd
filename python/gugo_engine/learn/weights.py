"""Fits a chain's weights by its exact likelihood under an L2 penalty."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import learning
from .rows import NO_VALUES, Float32Array
from .squares import Squares
from .tables import Chain, ClueTable, LabelSets, set_rows

Step = Callable[[], None]

# These were chosen by mean span F1 on the dev sets of five corpora. Each is on a broad optimum.
_EPOCHS = 12
_LEAST_VISITS = 4000  # Sequences; a small corpus gets more epochs to make them up.
_MOST_EPOCHS = 60
_PACE = 0.12
_FIRST_RATE = 3.0
_DROPOUT = 0.2  # Of features, so that weak ones are trained too where a strong one would do.
_VECTOR_DROPOUT = 0.15
# The share of visits on which a sequence is in lower, upper or title case. Twice as many win back
# about 1 F1 on such text, and lose 0.2 on clean text.
_RECASING = 0.15
_MARGIN = 1.2  # By which a word's label must lead. A temperature then mends the probabilities.
_SHRINKS_AN_EPOCH = 2
_BIAS_PENALTY, _PAIR_PENALTY = 0.1, 0.3
# On a handful of sequences, out-of-fold priors can be worse than chance by luck alone.
_LEAST_SCALE = 0.05


class ChainFit:
    """The likelihood of some squares under the clues of three tables, as `Chain` orders them.

    `bans` (C, C) marks the pairs of labels that cannot occur. Weights lie in one vector, as in
    cpp/learning/chain_descent.hpp. A pair with no clue has a place there, and its weight stays 0.
    """

    def __init__(
        self, data: Squares, tables: Sequence[ClueTable], sets: LabelSets, bans: NDArray[np.bool_]
    ) -> None:
        self._data, self._sets = data, sets
        self._tables = emissions, _, conditioned = tables
        c, (starts, items, values, vectors, recased) = data.classes, data.features
        # Large features are scaled down, so that one pace suits them all.
        self._units = data.units
        values = values / self._units[items] if len(values) else values
        dense = (c + len(sets)) * int(vectors.sizes.sum())
        self._seams = np.cumsum(
            [1, c, c * c, len(emissions), len(conditioned), dense, learning.SPARE_WEIGHTS]
        )
        self._kernel = learning.ChainLikelihood(
            labels=c,
            gold=(data.starts, data.labels),
            importance=data.importance,
            log_priors=NO_VALUES if data.log_priors is None else data.log_priors,
            bans=np.where(bans, -np.inf, 0),
            features=(starts, items),
            values=values,
            recased=recased,
            vectors=vectors,
            emissions=emissions.by_feature(data.feature_count),
            sets=set_rows(sets),
            transitions=conditioned.by_feature(data.feature_count),
        )

    def loss(self, chain: Chain) -> float:
        """The negative log-likelihood. `chain` must hold the clues of our tables."""
        tables = (table.weights for table in chain.tables)
        dense = () if chain.vector_weights is None else chain.vector_weights.ravel()
        weights = self._vector(chain.scale, chain.bias, *tables, 0.0)
        weights[self._seams[4] :][: len(dense)] = dense  # The sets' weights are summed into these.
        weights *= self._scaling()
        return self._kernel.descend(np.arange(len(self._data.importance)), weights, 0 * weights)

    def fit(self, penalty: float, seed: int, step: Step, with_margin: bool = False) -> Chain:
        """Minimises the loss plus penalty * weight ** 2 / 2 for each clue that reads the text.

        The pace falls in a straight line to 0, which leaves as little noise as averaging would.
        After each part of an epoch, the penalty's share is applied to every weight at once, as a
        proximal step (Duchi and Singer 2009), so that a visit touches only its own features.
        """
        rng, count = np.random.default_rng(seed), len(self._data.importance)
        margin = _MARGIN * with_margin
        weights = self._vector(1.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        rates = self._vector(*[_FIRST_RATE] * 6)
        pulls = self._vector(0.0, _BIAS_PENALTY, penalty, _PAIR_PENALTY, penalty, penalty)
        epochs = int(np.clip(_LEAST_VISITS // max(1, count), _EPOCHS, _MOST_EPOCHS))
        paces = iter(np.linspace(_PACE, 0, epochs * _SHRINKS_AN_EPOCH, endpoint=False).tolist())
        for _ in range(epochs):
            for part in np.array_split(rng.permutation(count), _SHRINKS_AN_EPOCH):
                pace = next(paces)
                self._kernel.descend(
                    part,
                    weights,
                    rates,
                    pace,
                    _DROPOUT,
                    _VECTOR_DROPOUT,
                    _RECASING,
                    margin,
                    int(rng.integers(2**63)),
                )
                weights /= 1 + (pace / _SHRINKS_AN_EPOCH) * rates * pulls
            step()
        scale, bias, pairs, *read = np.split(weights / self._scaling(), self._seams[:-1])
        fitted = read[0], pairs[self._tables[1].cells], read[1]
        emissions, adjacent, conditioned = map(ClueTable.weighted, self._tables, fitted)
        return Chain(
            max(float(scale[0]), _LEAST_SCALE),
            bias.astype(np.float64),
            emissions,
            adjacent,
            conditioned,
            self._sets,
            self._data.feature_count,
            self._by_label(read[2]) if len(read[2]) else None,
        )

    def _by_label(self, weights: Float32Array) -> Float32Array:
        """Each label's vector weights, with those of its sets added."""
        c = self._data.classes
        columns = weights.reshape(c + len(self._sets), -1)
        summed = columns[:c].copy()
        for column, labels in zip(columns[c:], self._sets.values(), strict=True):
            summed[labels] += column
        return summed

    def _scaling(self) -> Float32Array:
        """Each weight in its feature's units, over the same in the caller's."""
        emissions, _, conditioned = self._tables
        scaling = np.ones(self._seams[-1], np.float32)
        read = np.concatenate([emissions.features, conditioned.features])
        scaling[self._seams[2] : self._seams[4]] = self._units[read]
        return scaling

    def _vector(self, *parts: float | NDArray[Any]) -> Float32Array:
        """From the scale, the bias, a part for each table, and one for the vectors."""
        vector = np.zeros(self._seams[-1], np.float32)
        scale, bias, pairs, emissions, conditioned, dense, _ = np.split(vector, self._seams[:-1])
        scale[:], bias[:], emissions[:], pairs[self._tables[1].cells], conditioned[:], dense[:] = (
            parts
        )
        return vector
