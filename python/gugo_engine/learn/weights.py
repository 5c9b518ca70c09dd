"""Fits clue weights by regularised likelihood: exact on the chain, pseudo-likelihood beyond it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._core import learning
from .mining import ClueTable
from .squares import Squares

Vector = NDArray[np.float64]
Objective = Callable[[Vector], tuple[float, Vector]]
Step = Callable[[], None]

_MOST_STEPS = 300
_TOLERANCE = 3e-4
_BIAS_PENALTY, _PAIR_PENALTY, _FAR_PENALTY = 0.1, 1.0, 3.0
# On a handful of sequences, out-of-fold priors can be worse than chance by luck alone.
_LEAST_SCALE = 0.05


@dataclass(frozen=True)
class Chain:
    """A square's score is scale * log prior + bias, plus these clues."""

    scale: float
    bias: Vector
    emissions: ClueTable
    pairs: ClueTable
    conditioned: ClueTable

    @property
    def tables(self) -> tuple[ClueTable, ClueTable, ClueTable]:
        return self.emissions, self.pairs, self.conditioned


class ChainFit:
    """The likelihood of some squares under the clues of three tables, as `Chain` orders them.

    Weights lie in one vector, as in cpp/learning/chain_likelihood.hpp. A pair that was not mined
    has a place there, and its weight stays 0.
    """

    def __init__(self, data: Squares, tables: Sequence[ClueTable]) -> None:
        self._data = data
        self._tables = emissions, _, conditioned = tables
        c, features = data.classes, data.features.shape[1]
        self._seams = np.cumsum([1, c, len(emissions), c * c, len(conditioned)])
        rows = [table.by_feature(features, c) for table in (emissions, conditioned)]
        self._evaluate: Objective = learning.ChainLikelihood(
            labels=c,
            gold=(data.starts, data.labels),
            log_priors=np.empty(0) if data.log_priors is None else data.log_priors,
            features=(data.features.indptr, data.features.indices),
            emissions=(rows[0].indptr, rows[0].indices),
            transitions=(rows[1].indptr, rows[1].indices),
        ).evaluate

    def loss(self, chain: Chain) -> float:
        return self._evaluate(self._weights_of(chain))[0]

    def fit(self, penalty: float, start: Chain | None, step: Step) -> Chain:
        """Minimises the loss plus penalty * weight ** 2 / 2 for each clue that reads the text."""
        neutral = self._vector(1.0, 0.0, 0.0, 0.0, 0.0)
        labels = np.bincount(self._data.labels, minlength=self._data.classes)
        vector = _minimize(
            self._evaluate,
            start=neutral if start is None else self._weights_of(start),
            centre=neutral,
            penalty=self._vector(1.0, _BIAS_PENALTY, penalty, _PAIR_PENALTY, penalty),
            mass=self._vector(4 * labels.sum(), labels, *map(_mass, self._tables)),
            step=step,
        )
        scale, bias, *weights = np.split(vector, self._seams[:-1])
        weights[1] = weights[1][self._tables[1].cells]
        tables = map(ClueTable.weighted, self._tables, weights)
        return Chain(max(float(scale[0]), _LEAST_SCALE), bias.copy(), *tables)

    def _weights_of(self, chain: Chain) -> Vector:
        """The chain may hold other clues than ours; those that it lacks get 0."""
        c, parts = self._data.classes, []
        for ours, theirs in zip(self._tables, chain.tables, strict=True):
            _, here, there = np.intersect1d(ours.keys(c), theirs.keys(c), True, True)
            parts.append(np.zeros(len(ours)))
            parts[-1][here] = theirs.weights[there]
        return self._vector(chain.scale, chain.bias, *parts)

    def _vector(self, *parts: float | NDArray[Any]) -> Vector:
        vector = np.zeros(self._seams[-1])
        scale, bias, emissions, pairs, conditioned = np.split(vector, self._seams[:-1])
        scale[:], bias[:], emissions[:], pairs[self._tables[1].cells], conditioned[:] = parts
        return vector


def fit_far(
    data: Squares, chain: Chain, tables: Sequence[ClueTable], step: Step
) -> list[ClueTable]:
    """Weights for clues that no chain can hold. The chain's own weights stay as they are."""
    tables = [table for table in tables if len(table)]
    if not tables:
        return []
    mass = np.concatenate([_mass(table) for table in tables])
    zeros = np.zeros_like(mass)
    objective = pseudo_likelihood(data, chain, tables)
    weights = _minimize(objective, zeros, zeros, zeros + _FAR_PENALTY, mass, step)
    seams = np.cumsum([len(table) for table in tables])
    return list(map(ClueTable.weighted, tables, np.split(weights, seams[:-1])))


def pseudo_likelihood(data: Squares, chain: Chain, tables: Sequence[ClueTable]) -> Objective:
    """The sum of -log p(a square's label | all other labels), given the weights of `tables`.

    A context is one place under a table's offsets, with labels for its other places.
    `fires[i, k]` is 1 if square i stands in context k, and `clue_of[k, b]` is the clue that
    label b then triggers, or one past the last clue for none.
    """
    from scipy.special import log_softmax

    c, squares, total = data.classes, len(data.labels), sum(map(len, tables))
    blocks, clue_rows, first = [], [], 0
    for table in tables:
        placements, m = data.placements(table.offsets), len(table.offsets)
        clue_at = np.full(c**m, total)
        clue_at[table.cells] = first + np.arange(len(table))
        first += len(table)
        for place in range(m):
            contexts = data.cells(np.delete(placements, place, axis=1))
            entries = (np.ones(len(contexts)), (placements[:, place], contexts))
            blocks.append(sparse.csr_array(entries, shape=(squares, c ** (m - 1))))
            clue_rows.append(np.moveaxis(clue_at.reshape((c,) * m), place, -1).reshape(-1, c))
    fires, clue_of = sparse.hstack(blocks, format="csr"), np.concatenate(clue_rows)
    field, gold = _chain_field(data, chain), (np.arange(squares), data.labels)

    def objective(weights: Vector) -> tuple[float, Vector]:
        log_p = log_softmax(field + fires @ np.append(weights, 0.0)[clue_of], axis=1)
        excess = np.exp(log_p)
        excess[gold] -= 1
        gradient = np.bincount(clue_of.ravel(), (fires.T @ excess).ravel(), total + 1)
        return -float(log_p[gold].sum()), np.asarray(gradient[:total], np.float64)

    return objective


def _chain_field(data: Squares, chain: Chain) -> Vector:
    """(N, C): what the chain gives each label of a square whose neighbours keep theirs."""
    c, features = data.classes, data.features.shape[1]
    field: Vector = (data.features @ chain.emissions.by_feature(features, c)).toarray() + chain.bias
    if data.log_priors is not None:
        field += chain.scale * data.log_priors
    left, right = data.placements((0, 1)).T
    pairs, clues = chain.pairs.dense(c), chain.conditioned
    field[right] += pairs[data.labels[left]]
    field[left] += pairs.T[data.labels[right]]
    used, clue_features = np.unique(clues.features, return_inverse=True)
    fired, size = data.features[right][:, used].tocoo(), len(used) * c
    earlier, later = np.divmod(clues.cells, c)
    for open_, kept, open_label, kept_label in (
        (right, left, later, earlier),
        (left, right, earlier, later),
    ):
        premises = (fired.row, fired.col * c + data.labels[kept][fired.row])
        holds = sparse.csr_array((fired.data, premises), shape=(len(right), size))
        cells = (clue_features * c + kept_label, open_label)
        field[open_] += holds @ sparse.csr_array((clues.weights, cells), shape=(size, c)).toarray()
    return field


def _mass(table: ClueTable) -> Vector:
    """About how many squares leave each clue's weight in doubt."""
    rarer_side = np.minimum(table.counts, table.supports - table.counts)
    return np.asarray(rarer_side + 0.1 * np.sqrt(table.supports), np.float64)


def _minimize(
    objective: Objective, start: Vector, centre: Vector, penalty: Vector, mass: Vector, step: Step
) -> Vector:
    """L-BFGS on `objective` plus a ridge around `centre`. A weight with no penalty is fixed.

    Counts span five orders of magnitude, and so does the curvature. Measuring each weight in
    units of a guess at it, from `mass`, cuts the steps needed several times over.
    """
    from scipy import optimize  # Slow to import, and labeling never needs it.

    free = np.flatnonzero(penalty)
    unit = 1 / np.sqrt(penalty + 0.01 * mass + 1e-9)[free]

    def unscaled(scaled: Vector) -> Vector:
        weights = start.copy()
        weights[free] += unit * scaled
        return weights

    def penalised(scaled: Vector) -> tuple[float, Vector]:
        weights = unscaled(scaled)
        loss, gradient = objective(weights)
        pull = penalty * (weights - centre)
        return loss + 0.5 * float(pull @ (weights - centre)), unit * (gradient + pull)[free]

    result = optimize.minimize(
        penalised,
        np.zeros_like(unit),
        jac=True,
        method="L-BFGS-B",
        callback=lambda _: step(),
        options={"maxiter": _MOST_STEPS, "ftol": _TOLERANCE, "maxcor": 6},
    )
    return unscaled(result.x)
