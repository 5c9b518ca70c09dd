"""Fits a linear map of a model's scores, and a table of neighbours, by the chain's likelihood.

A temperature and a bias for each label mend a model's confidence. The rest of the matrix moves
one label's evidence to another, on its own square or beside it, as a new domain or another way of
labeling needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...clues import Clues, Transition
from ...clues.board import Board, Boards
from ...clues.opening_bias import unbiased
from ...engine.likelihood import log_likelihood
from ...learn.evidence import Evidence, Fitter
from ...learn.optimizer import minimize
from ...text.batches import by_length
from ..score_map import ScoreMap, readings

_UNKNOWN = -100
_BATCH_SCORES = 1 << 18  # Of a batch: its padded scores, or its tables of neighbours.
# Each weight costs its penalty times its square, halved. The bias is nearly free, so that a type
# which the model gives often and gold never does is switched off.
_TEMPERATURE_PENALTY, _BIAS_PENALTY, _MATRIX_PENALTY, _PAIR_PENALTY = 10.0, 0.1, 150.0, 3.0
_LEAST_SCALE = 0.05  # A map may flatten the scores, but never turn them over.
_MOST_STEPS = 100
_LEAST_PASSAGES = 4  # A type that was right half of the time would seldom miss so often.
_COST_OF_AN_UNUSED_TYPE = 20.0  # More than a network is ever sure by, yet a hard rule prevails.


@dataclass(frozen=True)
class _Batch:
    mask: np.ndarray  # (B, n)
    tags: NDArray[np.int64]  # (B, n)
    scores: NDArray[np.float64]  # (B, n, C)
    readings: NDArray[np.float64]  # (B, n, 3 C + 1)
    each: list[Clues]

    @classmethod
    def of(cls, boards: Sequence[Board], gold: Sequence[NDArray[np.int64]]) -> "_Batch":
        lengths = np.array([len(row) for row in gold])
        mask = np.arange(lengths.max()) < lengths[:, None]

        def padded(rows: np.ndarray) -> np.ndarray:
            array = np.zeros(mask.shape + rows.shape[1:], rows.dtype)
            array[mask] = rows
            return array

        tags, scores = np.concatenate(gold), [board.scores for board in boards]
        return cls(
            mask,
            padded(np.where(tags < 0, _UNKNOWN, tags)),
            padded(np.concatenate(scores, dtype=np.float64)),
            padded(readings(Boards.of(boards))),
            [unbiased(board.clues).chain() for board in boards],
        )


def without_unused_types(labels: tuple[str, ...], evidence: Evidence) -> ScoreMap | None:
    """Switches off each type that the model finds in several passages, and gold never has.

    That only removes errors, so it needs no cross-validation, whose noise would hide its gain.
    """
    meaning, gold, found, c = evidence.meaning, evidence.gold, evidence.outcome.labels, len(labels)
    judged = found.compare(gold)[0]
    pairs = np.unique([found.types[judged], evidence.owners[found.rows[judged]]], axis=1)
    often = np.flatnonzero(np.bincount(pairs[0]) >= _LEAST_PASSAGES)
    if not (unused := np.isin(meaning.types, np.setdiff1d(often, gold.types))).any():
        return None
    matrix = np.zeros((3 * c + 1, c))
    matrix[-1, unused] = -_COST_OF_AN_UNUSED_TYPE
    return ScoreMap(labels, matrix, np.zeros((c, c)))


def map_fitter(labels: tuple[str, ...], evidence: Evidence) -> Fitter:
    boards = evidence.boards

    def fit(left_out: int | None) -> ScoreMap:
        kept = np.flatnonzero(evidence.folds != left_out)
        gold = [evidence.examples[k].gold for k in kept]
        return ScoreMap(labels, *_fit_map([boards[k] for k in kept], gold))

    return fit


def _fit_map(
    boards: Sequence[Board], gold: Sequence[NDArray[np.int64]]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The `matrix` and `pairs` of a `ScoreMap`. `gold` must break no ban; -1 in it is unknown."""
    c, lengths = boards[0].scores.shape[1], [len(row) for row in gold]
    labeled = [i for i, row in enumerate(gold) if (row >= 0).any()]
    batches = [
        _Batch.of([boards[i] for i in members], [gold[i] for i in members])
        for members in by_length(labeled, lengths, _BATCH_SCORES // c, _BATCH_SCORES // c**2 + 1)
    ]
    sizes = (1, 3 * c * c, c, c * c)
    penalty = np.repeat(
        (_TEMPERATURE_PENALTY, _MATRIX_PENALTY, _BIAS_PENALTY, _PAIR_PENALTY), sizes
    )
    unit = 1 / np.sqrt(penalty + len(labeled) * np.repeat((1.0, 0.2, 0.02, 0.01), sizes))

    def tables(weights: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        matrix, pairs = np.split(weights[1:], [(3 * c + 1) * c])
        return matrix.reshape(-1, c) + weights[0] * np.eye(3 * c + 1, c), pairs.reshape(c, c)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        matrix, pairs = tables(weights)
        value, of_matrix, of_pairs = 0.0, np.zeros_like(matrix), np.zeros_like(pairs)
        for batch in batches:
            found = log_likelihood(
                batch.scores + batch.readings @ matrix,
                Transition(pairs),
                tags=batch.tags,
                mask=batch.mask,
                each=batch.each,
            )
            value += float(found.values.sum())
            of_matrix += batch.readings[batch.mask].T @ found.scores[batch.mask]
            of_pairs += found.pairs.sum(axis=0)
        gradient = np.concatenate([[of_matrix.trace()], of_matrix.ravel(), of_pairs.ravel()])
        pull = penalty * weights
        return float(pull @ weights) / 2 - value, pull - gradient

    lowest = np.full(len(unit), -np.inf)
    lowest[0] = _LEAST_SCALE - 1
    return tables(minimize(loss, 0 * unit, unit=unit, lowest=lowest, steps=_MOST_STEPS)[0])
