"""Weights for transitions with a gap or of a higher order, by pseudo-likelihood (Besag 1975)."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .squares import Squares
from .tables import Chain, ClueTable

Vector = NDArray[np.float64]
Objective = Callable[[Vector], tuple[float, Vector]]

_PENALTY = 3.0
_MOST_STEPS, _TOLERANCE = 40, 1e-3
_EDGES_AT_ONCE = 2048


def fit_far(data: Squares, chain: Chain, tables: Sequence[ClueTable]) -> list[ClueTable]:
    """The tables that hold any clue, weighted. The chain's own weights stay as they are."""
    from scipy import optimize  # Slow to import.

    tables = [table for table in tables if len(table)]
    if not tables:
        return []
    objective = pseudo_likelihood(data, chain, tables)
    # Counts span five orders of magnitude, and so does the curvature. Measuring each weight in
    # units of a guess at it cuts the steps needed several times over.
    in_doubt = [np.minimum(t.counts, t.supports - t.counts) + 0.1 * t.supports**0.5 for t in tables]
    unit = 1 / np.sqrt(_PENALTY + 0.01 * np.concatenate(in_doubt))

    def penalised(scaled: Vector) -> tuple[float, Vector]:
        weights = unit * scaled
        loss, gradient = objective(weights)
        return loss + _PENALTY * float(weights @ weights) / 2, unit * (
            gradient + _PENALTY * weights
        )

    options = {"maxiter": _MOST_STEPS, "ftol": _TOLERANCE, "maxcor": 6}
    found = optimize.minimize(penalised, 0 * unit, jac=True, method="L-BFGS-B", options=options)
    seams = np.cumsum([len(table) for table in tables])
    return list(map(ClueTable.weighted, tables, np.split(unit * found.x, seams[:-1])))


def pseudo_likelihood(data: Squares, chain: Chain, tables: Sequence[ClueTable]) -> Objective:
    """The sum of -log p(a known label | the other known ones), given the weights of `tables`.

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
    known = np.flatnonzero(data.labels >= 0)
    fires, clue_of = sparse.hstack(blocks, format="csr")[known], np.concatenate(clue_rows)
    field, gold = _chain_field(data, chain)[known], (np.arange(len(known)), data.labels[known])

    def objective(weights: Vector) -> tuple[float, Vector]:
        log_p = log_softmax(field + fires @ np.append(weights, 0.0)[clue_of], axis=1)
        excess = np.exp(log_p)
        excess[gold] -= 1
        gradient = np.bincount(clue_of.ravel(), (fires.T @ excess).ravel(), total + 1)
        return -float(log_p[gold].sum()), np.asarray(gradient[:total], np.float64)

    return objective


def _chain_field(data: Squares, chain: Chain) -> Vector:
    """(N, C): what the chain gives each label of a square whose neighbours keep theirs."""
    field = chain.square_scores(data.features)
    if data.log_priors is not None:
        field += chain.scale * data.log_priors
    lefts, rights = data.placements((0, 1)).T
    pairs = chain.pairs.dense(data.classes)
    field[rights] += pairs[data.labels[lefts]]
    field[lefts] += pairs.T[data.labels[rights]]
    for first in range(0, len(rights) if len(chain.conditioned) else 0, _EDGES_AT_ONCE):
        right = rights[first : first + _EDGES_AT_ONCE]
        edges = chain.edge_scores(data.features.between(right[0], right[-1] + 1))
        field[right] += edges[right - right[0], data.labels[right - 1]]
        field[right - 1] += edges[right - right[0], :, data.labels[right]]
    return field
