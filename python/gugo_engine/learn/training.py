"""From examples and their out-of-fold priors to a weighted set of clues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..clues.board import Boards
from ..text.spans import SpanLabels, bans, prefix_of, span_labels, type_of
from .clue_set import ClueSet
from .evidence import Evidence, Example
from .examples import Examples
from .features import CONDITIONS
from .folds import first_units
from .long_range.perceptron import link_fitter
from .long_range.ranking import relation_fitter
from .mining import mine, observe
from .openings import opening_fitter
from .rows import Float32Array, Indices, Rows
from .squares import Squares
from .stage import Stage
from .stages import learn_stages
from .tables import Chain, ClueTable, LabelSets
from .temperature import Temperature
from .vocabulary import Vocabulary
from .weights import ChainFit
from .word_vectors import WordVectors

Progress = Callable[[str, int, int], None]

# By unit and by whether there are priors. For words alone the best penalty is much the same on
# every corpus; for the rest, a search starts here.
_PENALTY = {("word", False): 0.7, ("word", True): 2.0, ("text", False): 3.0, ("text", True): 10.0}
_PENALTY_STEP, _MOST_PENALTY_STEPS = 3.0, 3
_LEAST_JUDGED = 100  # Squares; fewer say little about the penalty.
_LARGEST_SEARCHED = 100_000  # Squares; on more, the penalty matters little and each try is dear.
_FOLDS = 4
# The room for held-out boards, in squares and in table entries. Once it is full, no fold is fitted.
_MOST_HELD_SQUARES, _MOST_HELD_ENTRIES = 120_000, 20_000_000
# Of penalty times weight, which at the optimum is the error that a clue leaves unmended. Most clues
# of rare features fall short, and together they move F1 by a few hundredths.
_LEAST_PULL = 0.04
_HEAVIEST_PRUNED = 0.06  # Under a light penalty, even a large weight has a small pull.
_LEAST_OBSERVED = 3  # A probability observed on fewer cases is mostly chance.


@dataclass(frozen=True)
class Plan:
    unit: str
    scheme: str | None
    weights: str  # "fitted" or "observed"
    screen: bool
    long_range: bool
    links: bool  # Whether fragments are words, whose repeats may be linked.
    seed: int
    vectors: WordVectors | None = None


@dataclass(frozen=True)
class HeldOut:
    """Some pieces, and clues that were not fitted to them."""

    pieces: Indices
    squares: Squares
    clues: ClueSet

    def boards(self) -> Boards:
        squares = self.squares
        return self.clues.boards_of(squares.features, squares.starts, squares.log_priors)


def learn_clues(
    examples: Examples, log_priors: Float32Array | None, plan: Plan, progress: Progress
) -> tuple[ClueSet, tuple[Stage, ...]]:
    """The chain, and the stages on top of it.

    `log_priors` (N, C) must come from networks that did not train on those fragments.
    What comes after the chain must correct the errors that it makes on new text, so it learns
    from folds, each under a chain fitted to the others, and from a given dev.
    """
    progress("Mining clues", 0, 1)
    learner = _Learner(examples, log_priors, plan, progress)
    if plan.weights == "observed":
        clues = learner.observed()
        progress("Mining clues", 1, 1)
        return clues, ()
    progress("Mining clues", 1, 1)
    clues, held = learner.fitted()
    clues, stages = learner.pruned(clues).compacted(learner.private), learner.stages(held)
    if stages and isinstance(stages[0], Temperature):  # In the weights, it costs no time.
        clues, stages = clues.scaled(stages[0].factor), stages[1:]
    progress("Fitting weights", 100, 100)
    return clues, stages


class _Learner:
    def __init__(
        self, examples: Examples, log_priors: Float32Array | None, plan: Plan, progress: Progress
    ) -> None:
        self._examples, self._plan, self._progress = examples, plan, progress
        recased = log_priors is None and plan.weights == "fitted" and not plan.screen
        self._vocabulary, features = Vocabulary.of(examples.sequences, plan.unit, recased)
        owners = examples.owners.repeat(np.diff(examples.starts))
        self.private = _in_one_sequence(features, owners, len(self._vocabulary))
        self._words_alone = plan.unit == "word" and log_priors is None
        if plan.vectors:
            features = features._replace(vectors=plan.vectors.rows(examples.sequences))
        self._data = Squares(
            len(examples.classes),
            examples.starts,
            examples.importance,
            examples.labels,
            features,
            len(self._vocabulary),
            log_priors,
        )
        self._folds = examples.folds(_FOLDS, with_held_out=True)
        self._sets = {} if plan.screen else _label_sets(span_labels(examples.classes))
        self._bans = self._unbroken_bans()
        self._penalty = _PENALTY[plan.unit, log_priors is not None]
        self._steps = count(1)

    def observed(self) -> ClueSet:
        """The paper's clues and weights."""
        tables = self._mine(self._data.take(self._folds >= 0), _LEAST_OBSERVED)
        emissions, pairs, conditioned, *higher_order = (t.select(t.chi_squares > 0) for t in tables)
        bias, features = np.zeros(self._data.classes), len(self._vocabulary)
        clues = self._clue_set(Chain(1.0, bias, emissions, pairs, conditioned, {}, features))
        return replace(
            clues, higher_order=tuple(filter(len, higher_order)) * self._plan.long_range
        ).compacted(self.private)

    def fitted(self) -> tuple[ClueSet, list[HeldOut]]:
        folds = self._folds
        held: list[HeldOut] = []
        for fold in range(folds.max() + 1 if folds.max() > 0 else 0):
            fitter = self._fitter((folds >= 0) & (folds != fold))
            chain = self._fit(fitter, self._penalty)
            if fold == 0:
                self._penalty, chain = self._best_penalty(fitter, self._penalty, chain)
            held.append(self._held_out(folds == fold, chain))
            covered = np.diff(self._data.starts) @ ((folds >= 0) & (folds <= fold))
            if fold and covered >= self._most_held(chain):
                break
        chain = self._fit(self._fitter(folds >= 0), self._penalty)
        if (folds < 0).any():
            held.append(self._held_out(folds < 0, chain))
        return self._clue_set(chain), held

    def stages(self, held: Sequence[HeldOut]) -> tuple[Stage, ...]:
        examples, plan = self._examples, self._plan
        boards = {p: b for part in held for p, b in zip(part.pieces, part.boards(), strict=True)}
        columns = (
            examples.pieces(examples.sequences),
            np.split(examples.labels.astype(np.int64), examples.starts[1:-1]),
            examples.documents,
            examples.owners,
            examples.importance,
            np.bincount(examples.owners)[examples.owners] == 1,
        )
        held_out = (Example(boards[p], *(column[p] for column in columns)) for p in sorted(boards))
        # Links come first: relations beside them slow the search, and seldom add to them.
        long_range = [link_fitter, relation_fitter] if plan.links else [relation_fitter]
        stages, _ = learn_stages(
            Evidence.of(held_out, span_labels(examples.classes), plan.seed),
            [*long_range * plan.long_range, opening_fitter],
            lambda done, total: self._progress("Fitting weights", 70 + 30 * done // total, 100),
        )
        return stages

    def pruned(self, clues: ClueSet) -> ClueSet:
        """Without the emissions that add next to nothing.

        A feature with a clue in every column keeps them all, as such a row is the quickest to add.
        """
        table, width = clues.chain.emissions, self._data.classes + len(self._sets)
        sizes = np.abs(table.weights) * self._data.units[table.features]
        full = (np.bincount(table.features) == width)[table.features]
        least = min(_LEAST_PULL / self._penalty, _HEAVIEST_PRUNED)
        kept = table.select(full | (sizes >= least))
        return replace(clues, chain=replace(clues.chain, emissions=kept))

    def _best_penalty(self, fitter: ChainFit, first: float, chain: Chain) -> tuple[float, Chain]:
        """Walks from `first` for as long as the likelihood of fold 0 and of a given dev rises."""
        judged = self._data.take(self._folds <= 0)
        if (
            self._words_alone
            or len(judged.labels) < _LEAST_JUDGED
            or len(self._data.labels) > _LARGEST_SEARCHED
        ):
            return first, chain
        penalty, loss = first, ChainFit(judged, chain.tables, chain.sets, self._bans).loss
        for factor in (_PENALTY_STEP, 1 / _PENALTY_STEP):
            for _ in range(_MOST_PENALTY_STEPS):
                tried = self._fit(fitter, penalty * factor)
                if loss(tried) >= loss(chain):
                    break
                penalty, chain = penalty * factor, tried
            if penalty != first:
                break
        return penalty, chain

    def _mine(self, data: Squares, least_support: int = 1) -> list[ClueTable]:
        screen = np.random.default_rng(self._plan.seed) if self._plan.screen else None
        return mine(data, self._vocabulary.having(CONDITIONS), least_support, screen)

    def _fitter(self, pieces: NDArray[np.bool_]) -> ChainFit:
        data = self._data.take(pieces)
        tables = self._mine(data)[:3] if self._plan.screen else observe(data, self._sets)
        return ChainFit(data, tables, self._sets, self._bans)

    def _fit(self, fitter: ChainFit, penalty: float) -> Chain:
        def step() -> None:
            done = next(self._steps)  # Their number is not known ahead, so the bar slows down.
            self._progress("Fitting weights", 70 * done // (done + 15), 100)

        return fitter.fit(penalty, self._plan.seed, step, with_margin=self._words_alone)

    def _unbroken_bans(self) -> NDArray[np.bool_]:
        """The pairs that the scheme bans, but for any that the labels hold."""
        data, scheme = self._data, self._plan.scheme
        if scheme is None:
            return np.zeros((data.classes, data.classes), bool)
        banned = bans(span_labels(self._examples.classes).marks, scheme)[0]
        banned.flat[data.cells(data.placements((0, 1)))] = False
        return banned

    def _clue_set(self, chain: Chain) -> ClueSet:
        plan = self._plan
        vectors = None if chain.vector_weights is None else plan.vectors
        known = self._examples.classes, plan.unit, plan.scheme, self._vocabulary
        return ClueSet(*known, chain, vectors=vectors)

    def _most_held(self, chain: Chain) -> int:
        a_square = self._data.classes ** (2 if len(chain.conditioned) else 1)
        return min(_MOST_HELD_SQUARES, _MOST_HELD_ENTRIES // a_square)

    def _held_out(self, pieces: NDArray[np.bool_], chain: Chain) -> HeldOut:
        """Of a large fold, only its first documents, so that two folds fill the room."""
        units, sizes = self._examples.units, np.diff(self._data.starts)
        units = np.where(units < 0, self._examples.documents, units)  # A given dev is not dealt.
        pieces = first_units(np.where(pieces, units, -1), sizes, self._most_held(chain) / 2)
        return HeldOut(np.flatnonzero(pieces), self._data.take(pieces), self._clue_set(chain))


def _in_one_sequence(features: Rows, owners: Indices, count: int) -> NDArray[np.bool_]:
    """Whether each feature occurs in just one sequence. `owners` gives each square's."""
    own, some = (
        owners.astype(np.int32).repeat(np.diff(features.starts)),
        np.full(count, -1, np.int32),
    )
    some[features.items] = own
    private = some >= 0
    private[features.items[some[features.items] != own]] = False
    return private


def _label_sets(labels: SpanLabels) -> LabelSets:
    """The labels of each span type, and those with each prefix, named in words."""
    sets: LabelSets = {}
    for label, mark in enumerate(labels.marks if labels.marked else ()):
        if mark != "O":
            sets.setdefault(f"any part of {type_of(mark)}", []).append(label)
            sets.setdefault(f"any {prefix_of(mark)}- label", []).append(label)
    return {
        name if len(members) > 4 else " or ".join(labels.labels[k] for k in members): members
        for name, members in sets.items()
        if len(members) > 1
    }
