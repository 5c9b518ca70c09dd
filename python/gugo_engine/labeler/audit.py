"""Likely labeling mistakes, found by models that did not train on the labels that they judge.

Wherever a model's labels differ from the given ones, either the model errs or the labels do. By
Bayes' rule, with every other given label taken to be right, the odds that the labels err are

    P(suggested | text) / P(given | text)  *  rate ** slips / ways

where `slips` counts the spans that would have been mislabeled, `rate` is the share of spans that
are, and `ways` counts the slips of that kind that could have been made. A span can be overlooked
in one way, but mistyped in as many as there are types, so a wrong type needs more evidence.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..clues.board import Board
from ..engine import score
from ..errors import InputError
from ..learn.folds import deal, folds_of
from ..tagger import Tagger
from ..tagger.outcomes import checked_labels, document_numbers
from ..text.sequences import Fragments, Groups, as_sequences
from ..text.spans import SpanLabels

FOLDS = 5
_WRONG_EXTENTS = 10  # About how many other starts and stops a person might give a span.
_USUAL_RATE, _RATE_WEIGHT = 0.01, 100  # The rate's prior, and how many spans that counts for.

Row = list[str | None]
Fit = Callable[[list[list[str]], list[Row], Groups], Tagger]


@dataclass(frozen=True)
class Mistake:
    """Fragments `start` to `stop - 1` of a sequence have the labels `given`, and a model that did
    not see them prefers `suggested`. `probability` estimates that the model is the one to be right.
    """

    sequence: int
    start: int
    stop: int
    given: Row
    suggested: list[str]
    probability: float


class _Dispute(NamedTuple):
    mistake: Mistake  # With no probability yet.
    gain: float  # log P(suggested) / P(given); inf if the model cannot give those labels at all.


def find_mistakes(
    fit: Fit,
    fragments: Fragments,
    labels: Iterable[Sequence[str | None]],
    groups: Groups,
    seed: int,
    progress: Callable[[str, int, int], None],
) -> list[Mistake]:
    """`Labeler.audit`, where `fit` trains a new model each time."""
    sequences = as_sequences(fragments)
    rows, owners = checked_labels(labels, sequences), document_numbers(groups, len(sequences))
    labeled = np.flatnonzero([any(name is not None for name in row) for row in rows])
    if len(labeled) < FOLDS:
        raise InputError(
            f"an audit judges each sequence by the others, so it needs {FOLDS} or more that are "
            f"labeled, and there are {len(labeled)}"
        )
    sizes, folds = [len(rows[index]) for index in labeled], np.full(len(rows), -1)
    units = deal(np.array(owners)[labeled], sizes, np.random.default_rng(seed))
    folds[labeled] = folds_of(units, FOLDS)
    disputes: list[_Dispute] = []
    for fold in range(FOLDS):
        progress("Training and judging folds", fold, FOLDS)
        # Hiding labels keeps every index, so that a message of `fit` names the right sequence.
        hidden = [[None if folds[i] == fold else x for x in row] for i, row in enumerate(rows)]
        model = fit(sequences, hidden, groups if groups is None else owners)
        held = np.flatnonzero(folds == fold).tolist()
        boards = model.boards([sequences[i] for i in held], [owners[i] for i in held])
        answers = model.decode(boards)
        for board in boards:
            own = [(held[i], rows[held[i]], answers[i]) for i in board.document.indices]
            disputes += _disputes(board, own)
    progress("Training and judging folds", FOLDS, FOLDS)
    return _ranked(disputes, rows)


def _disputes(board: Board, own: list[tuple[int, Row, list[str]]]) -> Iterator[_Dispute]:
    """`own` has the index, the given labels and the model's for each sequence of the board."""
    number = {name: index for index, name in enumerate(board.clues.labels or ())}
    reader = SpanLabels({*number, *(name for _, row, _ in own for name in row if name is not None)})
    best = np.array([number[name] for _, _, answer in own for name in answer], np.int64)
    places, first = [], 0
    for index, row, answer in own:
        filled = [guess if name is None else name for name, guess in zip(row, answer, strict=True)]
        for start, stop in _differences(filled, answer, reader):
            mistake = Mistake(index, start, stop, row[start:stop], answer[start:stop], math.nan)
            given = np.array([number.get(name, -1) for name in filled[start:stop]])
            places.append((mistake, slice(first + start, first + stop), given))
        first += len(row)

    def scored(labels: NDArray[np.int64], where: slice, patch: NDArray[np.int64]) -> float:
        if patch.min() < 0:
            return -math.inf
        patched = labels.copy()
        patched[where] = patch
        return score(board.scores, board.clues, patched, logits=True)

    context = best.copy()  # The given labels, as far as the model allows them.
    for _, where, given in places:
        if scored(context, where, given) > -math.inf:
            context[where] = given
    for mistake, where, given in places:
        if (theirs := scored(context, where, given)) == -math.inf:
            yield _Dispute(mistake, math.inf)
        elif (gain := scored(context, where, best[where]) - theirs) > 0:
            yield _Dispute(mistake, gain)


def _differences(one: list[str], other: list[str], reader: SpanLabels) -> list[tuple[int, int]]:
    """The stretches in which two labelings differ, each widened to whole spans of both.

    The labelings agree on both sides of each, so either may be put into the other under any scheme.
    """
    if one == other:
        return []
    differs = np.array([a != b for a, b in zip(one, other, strict=True)])
    joined = np.append(False, differs[:-1] & differs[1:])  # To the fragment before.
    for start, stop, _ in reader.spans(one) + reader.spans(other) if reader.marked else ():
        joined[start + 1 : stop] = True
    starts = np.flatnonzero(~joined).tolist()
    stretches = zip(starts, [*starts[1:], len(one)], strict=True)
    return [(start, stop) for start, stop in stretches if differs[start:stop].any()]


def _ranked(disputes: list[_Dispute], rows: list[Row]) -> list[Mistake]:
    """The rate of slips is the one that the probabilities themselves imply, found by EM."""
    from scipy.special import expit  # Slow to import, and tagging does without it.

    names = {name for dispute in disputes for name in dispute.mistake.suggested}.union(*rows)
    reader = SpanLabels(name for name in names if name is not None)
    count = sum(len(reader.spans(row) if reader.marked else row) for row in rows)
    slips, ways = np.reshape([_slips(each.mistake, reader) for each in disputes], (-1, 2)).T
    gains = np.array([each.gain for each in disputes])
    gains[np.isinf(gains)] = math.log(count + 1)  # What was never seen has about that chance.
    rate = _USUAL_RATE
    for _ in range(20):
        log_odds = gains + slips * math.log(rate) - ways
        found = expit(log_odds) @ slips + _USUAL_RATE * _RATE_WEIGHT
        rate = min(found / (count + _RATE_WEIGHT), 0.5)
    return [
        replace(disputes[index].mistake, probability=float(expit(log_odds[index])))
        for index in np.argsort(-log_odds, kind="stable")
    ]


def _slips(mistake: Mistake, reader: SpanLabels) -> tuple[int, float]:
    """How many slips turn the suggested labels into the given, and the log of their `ways`."""
    given, suggested = set(reader.spans(mistake.given)), set(reader.spans(mistake.suggested))
    wrong, true = given - suggested, suggested - given
    new_types = sum(span[2] not in {kind for _, _, kind in true} for span in wrong)
    new_extents = sum(span[:2] not in {each[:2] for each in true} for span in wrong)
    ways = len(reader.type_names) ** new_types * _WRONG_EXTENTS**new_extents
    return max(len(wrong), len(true), 1), math.log(ways)
