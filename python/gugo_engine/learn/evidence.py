"""What stages are learned from and judged on: gold, with boards of a model that did not see it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import Board, Boards
from ..clues.opening_bias import unbiased
from ..engine import Engine
from ..text.batches import in_batches
from ..text.labelings import Labelings, Match
from ..text.spans import SpanLabels
from .stage import Stage

FOLDS = 4
# Ample for clues worth keeping; those that need more would make every prediction slow.
ENGINE = Engine(simulations=200)

_MOST_FRAGMENTS = 200_000  # The stages have few weights, and more data would only slow the fit.
_MOST_SCORES = 4_000_000  # Fragments times labels.
_LONGEST_PASSAGE = 600  # Fragments.
_LEAST_PASSAGES = 3 * FOLDS  # Where documents are fewer, they are cut shorter.
_KNOWN = 1e3  # A bonus that outweighs any score, yet yields to a ban that gold itself breaks.

# Gives a stage that was fitted without one fold, or with all of them for None.
Fitter = Callable[[int | None], Stage]


class Example(NamedTuple):
    """One of the caller's sequences, numbered `source`, or a piece of it if it is not `whole`.

    `gold` holds -1 for an unknown label.
    """

    board: Board
    fragments: list[str]
    gold: NDArray[np.int64]
    document: Hashable
    source: int
    weight: float = 1.0
    whole: bool = True


@dataclass(frozen=True, eq=False)
class Passage:
    """The examples of one document, or of a stretch of a long one, under the stages so far."""

    examples: Sequence[Example]
    fold: int
    boards: Boards
    links: Clues = field(default_factory=Clues)

    @property
    def fragments(self) -> list[str]:
        return [text for example in self.examples for text in example.fragments]

    @cached_property
    def board(self) -> Board:
        """All the examples on one."""
        return self.boards.merged([len(self.boards)]).with_clues([self.links])[0]

    def completed(self) -> list[NDArray[np.int64]]:
        """Gold, with each unknown label set to its board's own choice, given the known ones.

        A guess agrees with the board, so it can only make a new clue look less useful than it is.
        """
        rows = [example.gold for example in self.examples]
        for k, gold in enumerate(rows):
            if not (known := gold >= 0).all():
                board = self.boards[k]
                scores = board.scores.astype(np.float64)
                scores[known, gold[known]] += _KNOWN
                guess = ENGINE.label(scores, board.clues, logits=True).labels
                rows[k] = np.where(known, gold, guess)
        return rows


class Outcome(NamedTuple):
    """The labels that the engine finds, and the share of boards on which it proves them best."""

    labels: Labelings
    proved: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """Passages in random order, dealt into `FOLDS`. `meaning` reads spans from their labels."""

    meaning: SpanLabels
    passages: list[Passage]

    @classmethod
    def of(cls, examples: Iterable[Example], meaning: SpanLabels, seed: int = 0) -> "Evidence":
        usable = [e for e in examples if e.weight > 0 and (e.gold >= 0).any()]
        documents = defaultdict(list)
        for example in usable:
            documents[example.document].append(example)
        longest = min(_LONGEST_PASSAGE, size(usable) // _LEAST_PASSAGES)
        runs = [
            run
            for members in documents.values()
            for run in in_batches(members, (len(e.gold) for e in members), longest)
        ]
        runs = [runs[k] for k in np.random.default_rng(seed).permutation(len(runs))]
        most = min(_MOST_FRAGMENTS, _MOST_SCORES // len(meaning.labels))
        chosen = enumerate(next(in_batches(runs, map(size, runs), most), []))
        return cls(
            meaning, [Passage(r, k % FOLDS, Boards.of(e.board for e in r)) for k, r in chosen]
        )

    @cached_property
    def examples(self) -> list[Example]:
        return [example for passage in self.passages for example in passage.examples]

    @property
    def boards(self) -> list[Board]:
        """Each example's, as the stages so far have left it."""
        return [board for passage in self.passages for board in passage.boards]

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """Each example's passage."""
        return np.repeat(np.arange(len(self.passages)), [len(p.examples) for p in self.passages])

    @property
    def folds(self) -> NDArray[np.int64]:
        return self.owners % FOLDS

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """Each example's, scaled to a mean of 1."""
        weights = np.array([example.weight for example in self.examples], np.float64)
        return weights / float(weights.mean())

    @cached_property
    def gold(self) -> Labelings:
        return Labelings([example.gold for example in self.examples], self.meaning)

    def under(self, stages: Sequence[Stage]) -> "Evidence":
        """With a stage for each fold applied to that fold."""
        passages = []
        for passage in self.passages:
            stage = stages[passage.fold]
            boards, links = stage.boards(passage.boards), passage.links
            if stage.has_links:
                links += stage.links([passage.fragments], boards)[0]
            passages.append(replace(passage, boards=boards, links=links))
        return Evidence(self.meaning, passages)

    @cached_property
    def outcome(self) -> Outcome:
        boards = [b for p in self.passages for b in ([p.board] if p.links.items else p.boards)]
        scores, clues = [board.scores for board in boards], [board.clues for board in boards]
        results = ENGINE.label_batch(scores, each=clues, logits=True)
        rows = np.split(np.concatenate([r.labels for r in results]), self.gold.starts[1:-1])
        return Outcome(Labelings(rows, self.meaning), float(np.mean([r.optimal for r in results])))

    @cached_property
    def match(self) -> Match:
        return self.outcome.labels.match(self.gold)

    def gain_over(self, before: "Evidence") -> tuple[float, float]:
        """The rise in F1, and its standard error.

        To first order, F1 rises by the sum over passages of the change in 2 right - F1 * total,
        over the sum of total. Those changes are independent, so their squares give its variance.
        """
        new, old, weights = self.match, before.match, self.weights
        f1 = old.f1(weights)
        changes = weights * (2 * (new.right - old.right) - f1 * (new.total - old.total))
        spread = np.linalg.norm(np.bincount(self.owners, changes))
        return new.f1(weights) - f1, float(spread) / max(float(weights @ new.total), 1)

    @cached_property
    def chains(self) -> list[Clues]:
        """Each board's chain, without any bias that was chosen for F1."""
        made = {clues: unbiased(clues).chain() for clues in {board.clues for board in self.boards}}
        return [made[board.clues] for board in self.boards]

    @cached_property
    def _likelihoods(self) -> NDArray[np.float64]:
        """The log-probability of each example's known labels, on its chain."""
        boards, each = self.boards, self.chains
        known = [
            np.where((gold < 0) | (gold == np.arange(board.scores.shape[1])), board.scores, -_KNOWN)
            for board, gold in zip(boards, (e.gold[:, None] for e in self.examples), strict=True)
        ]
        part, whole = (
            [
                found.log_partition
                for found in ENGINE.marginals_batch(scores, each=each, logits=True)
            ]
            for scores in (known, [board.scores for board in boards])
        )
        return np.subtract(np.array(part, np.float64), np.array(whole, np.float64))

    def likelihood_gain_over(self, before: "Evidence") -> tuple[float, float]:
        """The rise in gold's log-probability, and its standard error."""
        changes = np.bincount(self.owners, self.weights * (self._likelihoods - before._likelihoods))
        return float(changes.sum()), float(changes.std() * np.sqrt(len(changes)))


def size(examples: Iterable[Example]) -> int:
    """In fragments."""
    return sum(len(example.gold) for example in examples)
