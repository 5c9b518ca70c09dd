"""Weighs `Relations` so that the right one of a board's best labelings wins.

With s(y) a labeling's score on its board and r(y) what the relations add, this maximises

    sum over boards of  log sum[y in best] exp(s(y) + r(y)) - log sum[y] exp(s(y) + r(y))

where y runs over the board's `top_k`, and `best` are those with the fewest errors (Charniak and
Johnson 2005). Gold is never added to a list that lacks it: its low score would inflate r.

An event's weight is its surprise times a strength for its whole family, plus a correction of its
own under a heavy penalty, and 0 if that is positive. So a hundred sequences fit the few strengths,
and thousands the corrections too. Only the families that earn it are kept, and only the types that
earn it are recalled: no weight asks whether one of the others came before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ...clues.board import Board
from ...clues.opening_bias import unbiased
from ...text.labelings import Labelings
from ...text.spans import SpanLabels
from ..evidence import ENGINE, FOLDS, Evidence, Fitter, size
from ..optimizer import minimize
from .events import (
    FAMILIES,
    TABLES,
    TRAITS,
    Tables,
    Tally,
    cells_of,
    event_weights,
    events_of,
    shapes_of,
    table_counts,
)
from .relations import MOST_TYPES, Relations

_LEAST_SEQUENCES = 20
_LEAST_WHOLE = 0.9  # With a smaller share of the fragments, whole sequences are not typical.
_CANDIDATES = 50  # 10 lose 0.2 F1, and 100 add 0.05.
_WIDEST_GAP = 15.0  # No fitted weights lift a labeling from further below the best.
_MOST_RANKED = 40_000  # Fragments.
_STRENGTH_PENALTY, _CORRECTION_PENALTY = 1.0, 20.0
_STRENGTH_UNIT = 0.03  # Makes a strength about as stiff as a correction, which saves steps.
_LEAST_WORTH = 2.0  # The log-likelihood that a family must add; by chance it adds 0.5 or less.
# The same for recalling a type, times the spans of a sequence: each may meet twice the states.
_LEAST_WORTH_OF_A_TYPE = 0.8
_LEAST_COST = 0.05  # Less seldom changes a label, and a usual event at 0 keeps the search short.
_MOST_STEPS = 40

_Cells = dict[str, NDArray[np.bool_]]


class _Lists:
    """The best labelings of one fold's boards, side by side, each as it differs from the first.

    `tally` must not count the fold's own gold, or nothing in that would ever be a surprise.
    """

    def __init__(
        self, boards: Sequence[Board], gold: Labelings, weights: NDArray[np.float64], tally: Tally
    ) -> None:
        lists = []
        for board in boards:
            found = ENGINE.top_k(board.scores, unbiased(board.clues), k=_CANDIDATES, logits=True)
            lists.append([each for each in found if each.score > found[0].score - _WIDEST_GAP])
        sizes = np.array([len(each) for each in lists])
        self._firsts, self._owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
        self._weights = weights
        self._scores = np.array([result.score for each in lists for result in each])
        rows = Labelings([result.labels for each in lists for result in each], gold.meaning)
        errors = rows.match(gold, self._owners).errors
        self._best = errors == np.minimum.reduceat(errors, self._firsts)[self._owners]
        events, tops = events_of(rows), self._firsts[self._owners]
        self.events = events - events[tops]
        traits = np.stack([np.bincount(rows.rows, t[rows.types], len(rows)) for t in tally.traits])
        self.traits = traits - traits[:, tops]
        self.tally = tally

    @cached_property
    def surprises(self) -> dict[str, NDArray[np.float64]]:
        """Each labeling's, in each family."""
        zeros = {table: np.zeros_like(counts) for table, counts in self.tally.counts.items()}
        return {
            family: self.events @ event_weights(zeros | {FAMILIES[family]: table})
            for family, table in self.tally.surprises.items()
        }

    def loss(self, added: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        """And its gradient, given what is added to each labeling."""
        scores = self._scores + added
        of_all, p = self._log_sums(scores)
        of_best, q = self._log_sums(np.where(self._best, scores, -np.inf))
        return float(self._weights @ (of_all - of_best)), self._weights[self._owners] * (p - q)

    def _log_sums(
        self, scores: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        tops = np.maximum.reduceat(scores, self._firsts)
        shares = np.exp(scores - tops[self._owners])
        sums = np.add.reduceat(shares, self._firsts)
        return tops + np.log(sums), shares / sums[self._owners]


@dataclass(frozen=True)
class _Strengths:
    families: tuple[str, ...]
    values: NDArray[np.float64]  # One for each family, and then for each of `Tally.traits`.
    loss: float


def relation_fitter(evidence: Evidence) -> Fitter | None:
    """None if no family makes gold likelier. A piece of a longer sequence teaches nothing."""
    meaning, examples, folds = evidence.meaning, evidence.examples, evidence.folds
    whole = np.array([example.whole for example in examples])
    typical = size(e for e in examples if e.whole) >= _LEAST_WHOLE * size(examples)
    if not (
        typical and whole.sum() >= _LEAST_SEQUENCES and 0 < len(meaning.type_names) <= MOST_TYPES
    ):
        return None
    boards, rows = evidence.boards, [row for p in evidence.passages for row in p.completed()]
    ranked = whole & (evidence.gold.starts[:-1] < _MOST_RANKED)

    def gold(kept: NDArray[np.bool_]) -> Labelings:
        return Labelings([rows[k] for k in np.flatnonzero(kept)], meaning)

    tallies = {fold: Tally(gold(whole & (folds != fold))) for fold in (*range(FOLDS), None)}
    lists = {
        fold: _Lists(list(compress(boards, own)), gold(own), evidence.weights[own], tallies[fold])
        for fold in range(FOLDS)
        if (own := ranked & (folds == fold)).any()
    }
    strengths = _useful(list(lists.values()))
    used = _used(strengths.families, _recalled(list(lists.values()), strengths, tallies[None]))

    def fit(left_out: int | None) -> Relations:
        others = [each for fold, each in lists.items() if fold != left_out]
        return _fit(others, strengths, used, tallies[left_out], meaning)

    return fit if any(cells.any() for cells in used.values()) else None


def _useful(lists: Sequence[_Lists]) -> _Strengths:
    """Drops each family that the others can do without, those dearest to search first."""
    kept = _fit_strengths(lists, tuple(FAMILIES), np.zeros(len(FAMILIES) + TRAITS))
    for family in reversed(FAMILIES):
        others = tuple(name for name in kept.families if name != family)
        start = np.delete(kept.values, kept.families.index(family))
        if (without := _fit_strengths(lists, others, start)).loss < kept.loss + _LEAST_WORTH:
            kept = without
    return kept


def _recalled(lists: Sequence[_Lists], strengths: _Strengths, tally: Tally) -> NDArray[np.bool_]:
    """Forgets each type that the others can do without, the rarest first."""
    families, values = strengths.families, strengths.values
    tables = [_weighted(each.tally, families, values) for each in lists]

    def loss(recalled: NDArray[np.bool_]) -> float:
        used, total = _used(families, recalled), 0.0
        for each, own in zip(lists, tables, strict=True):
            weights = event_weights({table: own[table] * used[table] for table in TABLES})
            total += each.loss(each.events @ weights + values[-TRAITS:] @ each.traits)[0]
        return total

    recalled = np.ones(len(tally.spans), bool)
    least = loss(recalled)
    for kind in np.argsort(tally.spans, kind="stable"):
        others = recalled & (np.arange(len(recalled)) != kind)
        if (without := loss(others)) < least + _LEAST_WORTH_OF_A_TYPE * tally.spans_a_sequence:
            recalled, least = others, without
    return recalled


def _used(families: Sequence[str], recalled: NDArray[np.bool_]) -> _Cells:
    """The cells of each table that these families fill, and that ask of no other types."""
    cells = cells_of(len(recalled))
    used = {table: np.zeros(shape, bool) for table, shape in shapes_of(len(recalled)).items()}
    for family in families:
        used[FAMILIES[family]] |= cells[family]
    used["before"] &= recalled[:, None]
    used["without"] &= np.outer(np.append(recalled, True), recalled)
    return used


def _weighted(tally: Tally, families: Sequence[str], values: NDArray[np.float64]) -> Tables:
    found = {table: np.zeros_like(counts) for table, counts in tally.counts.items()}
    for family, strength in zip(families, values, strict=False):
        found[FAMILIES[family]] += strength * tally.surprises[family]
    return found


def _fit_strengths(
    lists: Sequence[_Lists], families: tuple[str, ...], start: NDArray[np.float64]
) -> _Strengths:
    """With no corrections: a few dense features, quick enough to try each family out."""
    features = [
        np.stack([*map(each.surprises.__getitem__, families), *each.traits]) for each in lists
    ]

    def objective(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        total, gradient = _STRENGTH_PENALTY * (values @ values) / 2, _STRENGTH_PENALTY * values
        for each, own in zip(lists, features, strict=True):
            loss, slopes = each.loss(values @ own)
            total, gradient = total + loss, gradient + own @ slopes
        return float(total), gradient

    lowest = np.append(np.zeros(len(families)), [-np.inf] * TRAITS)
    best = minimize(objective, start, unit=_STRENGTH_UNIT, lowest=lowest, steps=_MOST_STEPS)
    return _Strengths(families, *best)


def _fit(
    lists: Sequence[_Lists], strengths: _Strengths, used: _Cells, tally: Tally, meaning: SpanLabels
) -> Relations:
    """One vector holds the strengths, those of the traits, and the corrections of each table."""
    families, types = strengths.families, len(meaning.type_names)
    shapes = [tally.counts[table].shape for table in TABLES]
    seams = np.cumsum([len(families) + TRAITS, *(a * b for a, b in shapes)])
    needed = tally.surprises["implication"] + tally.surprises["absence"] < 0
    used = used | {"without": used["without"] & needed}

    def tables(vector: NDArray[np.float64], source: Tally) -> dict[str, NDArray[np.float64]]:
        values, *corrections = np.split(vector, seams[:-1])
        shared = _weighted(source, families, values)
        return {
            table: used[table] * (shared[table] + own.reshape(shape))
            for table, own, shape in zip(TABLES, corrections, shapes, strict=True)
        }

    penalty = np.where(np.arange(seams[-1]) < seams[0], _STRENGTH_PENALTY, _CORRECTION_PENALTY)

    def objective(vector: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        total, gradient = (penalty * vector) @ vector / 2, penalty * vector
        for each in lists:
            raw = tables(vector, each.tally)
            weights = event_weights({table: np.minimum(raw[table], 0) for table in TABLES})
            loss, slopes = each.loss(
                each.events @ weights + vector[len(families) : seams[0]] @ each.traits
            )
            counts = table_counts(slopes @ each.events, types)
            pulls = {t: counts[t] * (raw[t] <= 0) * used[t] for t in TABLES}
            shared = [np.vdot(pulls[FAMILIES[f]], each.tally.surprises[f]) for f in families]
            total += loss
            gradient += np.concatenate(
                [shared, each.traits @ slopes, *map(np.ravel, pulls.values())]
            )
        return float(total), gradient

    start = np.concatenate([strengths.values, np.zeros(seams[-1] - seams[0])])
    unit = np.where(np.arange(seams[-1]) < seams[0], _STRENGTH_UNIT, _CORRECTION_PENALTY**-0.5)
    vector = minimize(objective, start, unit=unit, steps=_MOST_STEPS)[0]
    weights = {t: np.where(w < -_LEAST_COST, w, 0.0) for t, w in tables(vector, tally).items()}
    counts = {table: counts.astype(np.int32) for table, counts in tally.counts.items()}
    kept = tuple(f for f in families if (used[FAMILIES[f]] & cells_of(types)[f]).any())
    opening = vector[len(families) : seams[0]] @ tally.traits
    return Relations(meaning, kept or families, weights, counts, opening)
